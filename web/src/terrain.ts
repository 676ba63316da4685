// The terrain's triangles: the tops of its surfaces, and an upright face where they end.

import { BufferGeometry, Color, Float32BufferAttribute, Vector3 } from "three";
import type { Terrain } from "./data";
import { clamp, range } from "./numbers";
import { cellKey, Relief, type Slab } from "./relief";
import { type Run, vector } from "./run";

const LOW_GROUND = new Color("#566478");
export const HIGH_GROUND = new Color("#94968f");
const UP = new Vector3(0, 0, 1);
/** Turns a shade as it is seen into a share of light. */
const GAMMA = 2.2;

class Quads {
  readonly #attributes = { position: [] as number[], normal: [] as number[], color: [] as number[] };
  readonly #indices: number[] = [];

  /** Returns its index. */
  vertex(position: Vector3, normal: Vector3, colour: Color): number {
    this.#attributes.normal.push(normal.x, normal.y, normal.z);
    this.#attributes.color.push(colour.r, colour.g, colour.b);
    return this.#attributes.position.push(position.x, position.y, position.z) / 3 - 1;
  }

  /** Corners run anticlockwise as seen from outside. */
  quad([a, b, c, d]: number[]): void {
    this.#indices.push(a, b, c, a, c, d);
  }

  face(from: Vector3, to: Vector3, bottom: number, colour: Color): void {
    const [normal, dark] = [to.clone().sub(from).cross(UP).normalize(), colour.clone().multiplyScalar(0.8 ** GAMMA)];
    const foot = (top: Vector3) => this.vertex(top.clone().setZ(Math.min(top.z, bottom)), normal, dark);
    this.quad([foot(from), foot(to), this.vertex(to, normal, colour), this.vertex(from, normal, colour)]);
  }

  geometry(): BufferGeometry {
    const geometry = new BufferGeometry().setIndex(this.#indices);
    for (const [name, list] of Object.entries(this.#attributes)) {
      geometry.setAttribute(name, new Float32BufferAttribute(list, 3));
    }
    return geometry;
  }
}

/** For a slab, the height of the nearest ground on `path`. */
function walkedHeights(cell: number, path: Vector3[]): (slab: Slab) => number {
  const tiles = new Map<number, number>();
  return (slab) => {
    const key = cellKey(slab.x >> 3, slab.y >> 3);
    const distance = ({ x, y }: Vector3) => (x - slab.x * cell) ** 2 + (y - slab.y * cell) ** 2;
    const height = tiles.get(key) ?? path.reduce((best, it) => (distance(it) < distance(best) ? it : best)).z;
    tiles.set(key, height);
    return height;
  };
}

/** What is `solid`, what is `overhead` and drawn faintly, and the height of its `floor`; all from its origin. */
export function terrainGeometry(
  terrain: Terrain,
  run: Run,
): { solid: BufferGeometry; overhead: BufferGeometry; floor: number } {
  const [relief, { height }] = [new Relief(terrain), run.robot];
  const walked = walkedHeights(
    relief.cell,
    run.path(400).map((point) => point.sub(vector(terrain.origin))),
  );
  // Whatever is more than chest high could hide the robot.
  const cutaway = (slab: Slab) => walked(slab) + 0.7 * height;
  const heights = Float64Array.from(
    relief.slabs.filter((slab) => slab.top < cutaway(slab)),
    ({ top }) => top,
  ).sort();
  const [low = 0, high = 0] = [0.002, 0.99].map((share) => heights[Math.floor(share * heights.length)]);
  const [floor, span] = [low - relief.cell, Math.max(high - low, 0.6 * height)];

  const looks = new Map<Slab, { normal: Vector3; colour: Color; vertices: number[] }>();
  const look = (slab: Slab) => {
    const known = looks.get(slab);
    if (known) return known;
    const colour = LOW_GROUND.clone().lerp(HIGH_GROUND, clamp((slab.top - low) / span, 0, 1));
    const made = {
      normal: relief.normal(slab),
      colour: colour.multiplyScalar(relief.shade(slab) ** GAMMA),
      vertices: [],
    };
    looks.set(slab, made);
    return made;
  };
  const [solid, overhead] = [new Quads(), new Quads()];
  /** The four slabs in the middle of a surface share it. */
  const topVertex = (slab: Slab, i: number, position: Vector3) => {
    const [around, normal, colour] = [relief.slabsAtCorner(slab, i).map(look), new Vector3(), new Color(0)];
    for (const one of around) {
      normal.add(one.normal);
      colour.add(one.colour);
    }
    const vertex = solid.vertex(position, normal.normalize(), colour.multiplyScalar(1 / around.length));
    if (around.length === 4)
      for (const [n, turn] of [0, 3, 1, 2].entries()) around[n].vertices[(i + turn) % 4] ??= vertex;
    return vertex;
  };
  for (const slab of relief.slabs) {
    const [cut, corners] = [cutaway(slab), range(4).map((i) => relief.cornerPosition(slab, i))];
    if (slab.top > cut) overhead.quad(corners.map((corner) => overhead.vertex(corner, UP, HIGH_GROUND)));
    if (slab.bottom > cut) continue;
    for (const corner of corners) corner.z = Math.min(corner.z, cut);
    solid.quad(corners.map((corner, i) => look(slab).vertices[i] ?? topVertex(slab, i, corner)));
    slab.sides.forEach((neighbour, i) => {
      if (neighbour && neighbour.bottom < slab.bottom + 2 * relief.cell) return;
      const bottom = neighbour ? slab.bottom : relief.faceBottom(slab, i, 0.35 * height, walked(slab), floor);
      solid.face(corners[i], corners[(i + 1) % 4], bottom, look(slab).colour);
    });
  }
  return { solid: solid.geometry(), overhead: overhead.geometry(), floor };
}
