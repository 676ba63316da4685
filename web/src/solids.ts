// A robot's shapes as geometry.

import { BufferAttribute, BufferGeometry, Color, LatheGeometry, SRGBColorSpace, Vector2 } from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { mergeGeometries, toCreasedNormals } from "three/addons/utils/BufferGeometryUtils.js";
import type { Robot, Shape, Solid } from "./data";
import { DEGREE, fromBase64 } from "./numbers";
import { matrix } from "./run";

/** Faces that meet at more than this have an edge between them. */
const CREASE = 35 * DEGREE;

function geometryOf(solid: Solid, meshes: Robot["meshes"]): BufferGeometry {
  if (solid.kind === "cylinder") {
    const { radius, half_length: half } = solid;
    const bevel = 0.15 * Math.min(radius, half);
    const top = [new Vector2(radius, half - bevel), new Vector2(radius - bevel, half), new Vector2(0, half)];
    const bottom = top.map(({ x, y }) => new Vector2(x, -y)).reverse();
    return toCreasedNormals(new LatheGeometry([...bottom, ...top], 28).rotateX(Math.PI / 2), CREASE);
  }
  const [x, y, z] = solid.half_size;
  if (solid.kind === "box") {
    const segments = solid.radius > 0.04 ? 6 : 3;
    const box = new RoundedBoxGeometry(2 * x, 2 * y, 2 * z, segments, solid.radius);
    const corners = box.getAttribute("position");
    for (let i = 0; i < corners.count; i++) {
      if (corners.getZ(i) > 0) corners.setXY(i, corners.getX(i) * solid.taper, corners.getY(i) * solid.taper);
    }
    return box;
  }
  const { vertices, triangles } = meshes[solid.index];
  const shares = new Int16Array(fromBase64(vertices).buffer);
  const positions = Float32Array.from(shares, (share, i) => (share / 32767) * solid.half_size[i % 3]);
  const indices = new (shares.length / 3 < 2 ** 16 ? Uint16Array : Uint32Array)(fromBase64(triangles).buffer);
  const mesh = new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3));
  return toCreasedNormals(mesh.setIndex(new BufferAttribute(indices, 1)), CREASE);
}

/** One geometry, with its colours, for each link that has shapes. */
export function byLink(shapes: Shape[], meshes: Robot["meshes"]): [number, BufferGeometry][] {
  const parts = new Map<number, BufferGeometry[]>();
  for (const { link, pose, solid, colour } of shapes) {
    const geometry = geometryOf(solid, meshes).deleteAttribute("uv").applyMatrix4(matrix(pose));
    const paint = new Color().setRGB(...colour, SRGBColorSpace);
    const colours = new Float32Array(3 * geometry.getAttribute("position").count);
    for (let i = 0; i < colours.length; i += 3) paint.toArray(colours, i);
    parts.set(link, [...(parts.get(link) ?? []), geometry.setAttribute("color", new BufferAttribute(colours, 3))]);
  }
  return [...parts].map(([link, geometries]) => [link, mergeGeometries(geometries)]);
}
