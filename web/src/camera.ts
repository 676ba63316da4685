// An orbit camera. Its state is the page's `azimuth`, `elevation`, `distance` and `pan`.

import { PerspectiveCamera, Raycaster, Vector2, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { clamp, DEGREE } from "./numbers";
import type { Change, Settings } from "./settings";

const FIELD_OF_VIEW = 32 * DEGREE;
const STEEPEST = 89;

export class Camera {
  readonly lens = new PerspectiveCamera();
  /** The point of the world at the scene's origin, which keeps a GPU's short floats exact. */
  readonly subject = new Vector3();
  readonly #controls: OrbitControls;

  constructor(
    readonly canvas: HTMLCanvasElement,
    readonly settings: Settings,
    robotHeight: number,
    readonly change: Change,
  ) {
    this.lens.up.set(0, 0, 1);
    this.#controls = Object.assign(new OrbitControls(this.lens, canvas), {
      minDistance: 0.1 * robotHeight,
      maxDistance: 100 * robotHeight,
      rotateSpeed: 0.7,
    });
    this.#controls.addEventListener("change", () => {
      const { target } = this.#controls;
      const eye = this.lens.position.clone().sub(target);
      const [azimuth, elevation] = [Math.atan2(eye.y, eye.x) / DEGREE, Math.asin(eye.z / eye.length()) / DEGREE];
      change({ azimuth, elevation, distance: eye.length(), pan: target.toArray() });
    });
  }

  /** By degrees. */
  orbit(round: number, up: number): void {
    const { azimuth, elevation } = this.settings;
    this.change({ azimuth: (azimuth + round) % 360, elevation: clamp(elevation + up, -STEEPEST, STEEPEST) });
  }

  zoom(factor: number): void {
    const { minDistance, maxDistance } = this.#controls;
    this.change({ distance: clamp(this.settings.distance * factor, minDistance, maxDistance) });
  }

  /** `depth` is how far past the focus anything is drawn. */
  aimAt(subject: Vector3, depth: number): void {
    const { lens, canvas, settings } = this;
    const [azimuth, elevation] = [settings.azimuth * DEGREE, clamp(settings.elevation, -STEEPEST, STEEPEST) * DEGREE];
    const focus = this.#controls.target.fromArray(settings.pan);
    this.subject.copy(subject);
    lens.position
      .set(Math.cos(azimuth), Math.sin(azimuth), Math.tan(elevation))
      .setLength(settings.distance)
      .add(focus);
    lens.lookAt(focus);
    lens.aspect = canvas.clientWidth / canvas.clientHeight || 1;
    // On an upright screen it is the width that must hold the robot.
    lens.fov = (2 * Math.atan(Math.tan(FIELD_OF_VIEW / 2) / Math.min(1, 1.1 * lens.aspect))) / DEGREE;
    [lens.near, lens.far] = [0.03 * settings.distance, settings.distance + depth];
    lens.updateProjectionMatrix();
    lens.updateMatrixWorld();
  }

  /** In the world. */
  get eye(): Vector3 {
    return this.lens.position.clone().add(this.subject);
  }

  /** A point's place on the canvas, in CSS pixels; null if it is behind the camera. */
  project(point: Vector3): [number, number] | null {
    const seen = point.clone().sub(this.subject).applyMatrix4(this.lens.matrixWorldInverse);
    if (seen.z >= 0) return null;
    const { x, y } = seen.applyMatrix4(this.lens.projectionMatrix);
    return [((1 + x) * this.canvas.clientWidth) / 2, ((1 - y) * this.canvas.clientHeight) / 2];
  }

  /** Through a place on the canvas, in the scene's coordinates. */
  cast(x: number, y: number): Raycaster {
    const [caster, { clientWidth, clientHeight }] = [new Raycaster(), this.canvas];
    caster.setFromCamera(new Vector2((2 * x) / clientWidth - 1, 1 - (2 * y) / clientHeight), this.lens);
    return caster;
  }
}
