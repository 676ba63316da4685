// Targets, rays, footsteps and hits. They are laid out anew for each picture, in meshes that are kept.

import {
  type BufferGeometry,
  ConeGeometry,
  CylinderGeometry,
  Group,
  Mesh,
  MeshBasicMaterial,
  SphereGeometry,
  TorusGeometry,
  Vector3,
} from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { type Footstep, type Hit, SIDES, type Target } from "./data";
import { THEME } from "./dom";
import { DEGREE, range } from "./numbers";
import { type Ray, vector } from "./run";

/** Seconds for which a hit is shown. */
export const HIT_SECONDS = 0.9;

/** Each is of size 1, along z. */
const BALL = new SphereGeometry(1, 16, 12);
const ROD = new CylinderGeometry(1, 1, 1, 8).rotateX(Math.PI / 2);
const CONE = new ConeGeometry(1, 1, 16).rotateX(Math.PI / 2);
const RING = new TorusGeometry(1, 0.06, 8, 32);
const PLATE = new RoundedBoxGeometry(1, 1, 1, 1, 0.15);
const Z = new Vector3(0, 0, 1);

export interface Label {
  text: string;
  point: Vector3;
  colour: string;
}

export class Markers {
  readonly group = new Group();
  labels: Label[] = [];
  readonly #meshes: Mesh<BufferGeometry, MeshBasicMaterial>[] = [];
  #used = 0;
  #eye = new Vector3();

  /** Sizes are shares of `size`, the robot's height. */
  constructor(readonly size: number) {}

  /** Rings turn to face `eye`. */
  clear(eye: Vector3): void {
    [this.#used, this.labels, this.#eye] = [0, [], eye];
    for (const mesh of this.#meshes) mesh.visible = false;
  }

  #add(geometry: BufferGeometry, centre: Vector3, axis: Vector3, radius: number, colour: string, opacity = 1): Mesh {
    if (this.#used === this.#meshes.length) {
      this.#meshes.push(new Mesh(geometry, new MeshBasicMaterial({ transparent: true, depthWrite: false })));
      this.group.add(this.#meshes[this.#used]);
    }
    const mesh = Object.assign(this.#meshes[this.#used++], { geometry, visible: true });
    Object.assign(mesh.material, { opacity }).color.set(colour);
    mesh.position.copy(centre);
    mesh.quaternion.setFromUnitVectors(Z, axis.clone().normalize());
    mesh.scale.setScalar(radius * this.size);
    return mesh;
  }

  #between(shape: BufferGeometry, from: Vector3, to: Vector3, radius: number, colour: string, opacity = 1): void {
    const axis = to.clone().sub(from);
    this.#add(shape, from.clone().lerp(to, 0.5), axis, radius, colour, opacity).scale.z = axis.length();
  }

  #dashes(from: Vector3, to: Vector3, count: number, radius: number, colour: string, opacity: number): void {
    const at = (i: number) => from.clone().lerp(to, i / count);
    for (const i of range(count)) this.#between(ROD, at(i), at(i + 0.55), radius, colour, opacity);
  }

  /** The ray goes where the robot points; a dashed line joins its end to a target that it misses. */
  ray(kind: Target, { target, origin, direction, error }: Ray, isLabelled: boolean): void {
    const colour = THEME[kind];
    const end = origin.clone().addScaledVector(direction, target.distanceTo(origin));
    this.#between(ROD, origin, end, 0.0021, colour, 0.85);
    this.#add(BALL, target, Z, 0.014, colour);
    this.#add(RING, target, this.#eye.clone().sub(target), kind === "look" ? 0.03 : 0.042, colour);
    if (error > 2 * DEGREE) this.#dashes(end, target, 12, 0.001, colour, 0.4);
    if (isLabelled) this.labels.push({ text: kind, point: target, colour });
  }

  /** A dashed line joins the hand to a target that it misses. */
  hand(side: Target, { target, origin, error }: Ray): void {
    this.#add(RING, target, this.#eye.clone().sub(target), 0.025, THEME[side]);
    if (error > 0.01 * this.size) this.#dashes(origin, target, 12, 0.001, THEME[side], 0.6);
  }

  /** An animation's skeleton. Each of `sticks` joins two of its `points`. */
  figure(points: Vector3[], sticks: number[][]): void {
    for (const [from, to] of sticks.map((ends) => ends.map((end) => points[end]))) {
      this.#between(ROD, from, to, 0.009, THEME.aim);
      this.#add(BALL, to, Z, 0.014, THEME.aim);
    }
  }

  /** Newest first. The newest `detailed` of them get their swing path and down-trace. */
  footsteps(steps: Footstep[], detailed: number): void {
    steps.forEach(({ side, pose, size, trace, path }, age) => {
      const colour = THEME[SIDES[side]];
      const plate = this.#add(PLATE, vector(pose), Z, 1, colour, Math.max(0.55 - 0.04 * age, 0.22));
      plate.quaternion.fromArray(pose, 3).normalize();
      plate.translateZ(0.002 * this.size).scale.set(1.08 * size[0], 1.16 * size[1], 0.006 * this.size);
      if (age >= detailed) return;
      const opacity = 0.95 - (0.6 * age) / detailed;
      for (const i of range(path.length - 1))
        this.#between(ROD, vector(path[i]), vector(path[i + 1]), 0.0018, colour, opacity);
      if (age === 0) this.#dashes(vector(trace[0]), vector(trace[1]), 10, 0.0012, THEME.text, 0.8);
    });
  }

  /** An arrow from the blow's source to `struck`, and a ripple there. `age` is in seconds. */
  hit({ source, side, strength }: Hit, struck: Vector3, age: number): void {
    const share = age / HIT_SECONDS;
    const toSource = vector(source).sub(struck).normalize();
    const along = (distance: number) => struck.clone().addScaledVector(toSource, distance * this.size);
    this.#between(CONE, along(0.19), along(0.11), 0.028, THEME.hit, 1 - share ** 3);
    this.#between(ROD, along(0.42), along(0.19), 0.009, THEME.hit, 1 - share ** 3);
    this.#add(RING, along(0.1), toSource, 0.04 + 0.12 * Math.sqrt(share), THEME.hit, 1 - share);
    this.labels.push({ text: `${side} hit, ${strength.toFixed(0)} N·s`, point: along(0.42), colour: THEME.hit });
  }
}
