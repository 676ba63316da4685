// The finish of terrain and floor: it has a grid, fades into the sky, and never hides the robot.

import { Color, DoubleSide, MeshLambertMaterial, type MeshLambertMaterialParameters, Vector3, Vector4 } from "three";
import { THEME } from "./dom";

/** In the scene's coordinates. */
export const groundUniforms = {
  /** Its offset (xy) and spacing (z). */
  grid: { value: new Vector3() },
  /** The focus (xy), and the distance from it at which the ground is gone (z). */
  haze: { value: new Vector3() },
  /** Its middle (xyz) and height (w). */
  robot: { value: new Vector4() },
  sky: { value: new Color(THEME.sky).convertLinearToSRGB() },
};

const FUNCTIONS = `
  varying vec3 point;
  varying float level;
  uniform vec3 grid, haze, sky;
  uniform vec4 robot;

  float gridLine() {
    vec2 cells = (point.xy + grid.xy) / grid.z;
    vec2 width = max(fwidth(cells), 1e-6);
    vec2 pixels = abs(fract(cells - 0.5) - 0.5) / width;
    return (1.0 - min(min(pixels.x, pixels.y), 1.0)) * (1.0 - smoothstep(0.02, 0.15, max(width.x, width.y)));
  }

  // Whether this is ground above the knees that stands between the camera and the robot.
  bool hidesRobot() {
    vec3 sight = robot.xyz - cameraPosition, here = point - cameraPosition;
    float along = dot(here, sight) / dot(sight, sight);
    bool inFront = along < 1.0 - 0.2 * robot.w / length(sight);
    return inFront && point.z > robot.z - 0.2 * robot.w && length(here - along * sight) < 0.6 * robot.w * along;
  }
`;
const PLACE = "point = (modelMatrix * vec4(position, 1.0)).xyz; level = smoothstep(0.5, 0.8, normal.z);";
const PAINT = `
  diffuseColor.rgb *= 1.0 + 0.45 * gridLine() * level;
  if (hidesRobot() && any(notEqual(ivec2(gl_FragCoord.xy) % 2, ivec2(0)))) discard;
`;
const FADE =
  "gl_FragColor.rgb = mix(gl_FragColor.rgb, sky, smoothstep(0.15, 1.0, distance(point.xy, haze.xy) / haze.z));";

export function groundMaterial(parameters: MeshLambertMaterialParameters): MeshLambertMaterial {
  const material = new MeshLambertMaterial({ side: DoubleSide, ...parameters });
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, groundUniforms);
    const vertex = shader.vertexShader.replace("#include <fog_vertex>", PLACE);
    shader.vertexShader = `varying vec3 point;\nvarying float level;\n${vertex}`;
    shader.fragmentShader =
      FUNCTIONS +
      shader.fragmentShader
        .replace("#include <color_fragment>", `$&\n${PAINT}`)
        .replace("#include <fog_fragment>", FADE);
  };
  return material;
}
