// Joins the terrain's slabs (see relief.rs) into surfaces: smooth where neighbours continue each other.

import { Vector3 } from "three";
import type { Terrain } from "./data";
import { clamp, mix } from "./numbers";
import { unpack } from "./track";

/** A cell's neighbours, anticlockwise. Side i runs from corner i to corner i + 1. */
const SIDE_X = [0, 1, 0, -1];
const SIDE_Y = [-1, 0, 1, 0];
const CORNER_X = [0, 1, 1, 0];
const CORNER_Y = [0, 0, 1, 1];

export const cellKey = (x: number, y: number): number => x * 2 ** 24 + y;

export interface Slab {
  x: number;
  y: number;
  top: number;
  bottom: number;
  /** The slabs that continue it. */
  sides: (Slab | undefined)[];
}

interface Corner {
  home: number[];
  at: number[];
  next: Set<Corner>;
}

/** Its lengths are from the terrain's origin. */
export class Relief {
  readonly cell: number;
  readonly slabs: Slab[];
  readonly #stacks = new Map<number, Slab[]>();
  readonly #corners = new Map<number, Corner>();

  constructor({ cell, columns }: Terrain) {
    const [xs, ys, tops, depths] = columns.map(unpack);
    this.cell = cell;
    this.slabs = xs.map((x, i) => ({ x, y: ys[i], top: tops[i], bottom: tops[i] - depths[i], sides: [] }));
    for (const slab of this.slabs) this.#stacks.set(cellKey(slab.x, slab.y), [...this.#stack(slab.x, slab.y), slab]);
    for (const slab of this.slabs) {
      const continues = (other: Slab) => Math.abs(other.top - slab.top) <= 1.25 * cell;
      slab.sides = SIDE_X.map((_, side) => this.#beside(slab, side).find(continues));
    }
    this.#straightenEdges();
  }

  /** The slabs of a cell, lowest first. */
  #stack(x: number, y: number): Slab[] {
    return this.#stacks.get(cellKey(x, y)) ?? [];
  }

  #beside(slab: Slab, side: number): Slab[] {
    return this.#stack(slab.x + SIDE_X[side], slab.y + SIDE_Y[side]);
  }

  /** The last slab of the surface that way, up to `most` cells off, and how many that is. */
  #reach(slab: Slab, side: number, most: number): [Slab, number] {
    let [end, cells] = [slab, 0];
    for (let next = end.sides[side]; next && cells < most; next = end.sides[side]) [end, cells] = [next, cells + 1];
    return [end, cells];
  }

  /** Slides the grid's corners along each edge, so that one that crosses the grid is not a saw. */
  #straightenEdges(): void {
    const corner = (slab: Slab, i: number) => {
      const [x, y] = [slab.x + CORNER_X[i % 4], slab.y + CORNER_Y[i % 4]];
      const found = this.#corners.get(cellKey(x, y)) ?? { home: [x, y], at: [x, y], next: new Set<Corner>() };
      this.#corners.set(cellKey(x, y), found);
      return found;
    };
    for (const slab of this.slabs) {
      slab.sides.forEach((neighbour, i) => {
        if (neighbour) return;
        corner(slab, i).next.add(corner(slab, i + 1));
        corner(slab, i + 1).next.add(corner(slab, i));
      });
    }
    const free = [...this.#corners.values()].filter(({ next }) => next.size === 2);
    for (let pass = 0; pass < 5; pass++) {
      const moved = free.map(({ at, next: [a, b] }) => mix(at, mix(a.at, b.at, 0.5), 0.6));
      for (const [i, one] of free.entries()) {
        one.at = one.home.map((home, axis) => clamp(moved[i][axis], home - 0.5, home + 0.5));
      }
    }
  }

  /** The slabs of one surface that meet at a slab's corner. */
  slabsAtCorner(slab: Slab, i: number): Slab[] {
    const [first, second] = [slab.sides[i], slab.sides[(i + 3) % 4]];
    return [slab, first, second, first?.sides[(i + 3) % 4] ?? second?.sides[i]].filter((it) => it !== undefined);
  }

  cornerPosition(slab: Slab, i: number): Vector3 {
    const home = [slab.x + CORNER_X[i], slab.y + CORNER_Y[i]];
    const [x, y] = this.#corners.get(cellKey(home[0], home[1]))?.at ?? home;
    const slabs = this.slabsAtCorner(slab, i);
    return new Vector3(x * this.cell, y * this.cell, slabs.reduce((sum, { top }) => sum + top, 0) / slabs.length);
  }

  /** Taken over several cells, because the slope between two is mostly the sensor's noise. */
  normal(slab: Slab): Vector3 {
    const slope = (backwards: number, onwards: number) => {
      const [[from, back], [to, on]] = [this.#reach(slab, backwards, 3), this.#reach(slab, onwards, 3)];
      return back + on < 3 ? 0 : (to.top - from.top) / ((back + on) * this.cell);
    };
    return new Vector3(-slope(3, 1), -slope(0, 2), 1).normalize();
  }

  /** Dark at the foot of a riser and light along a nosing, which is what makes steps legible. */
  shade(slab: Slab): number {
    let shade = 1;
    for (let side = 0; side < 4; side++) {
      const [end, cells] = this.#reach(slab, side, 4);
      const beyond = cells < 4 && this.#beside(end, side)[0];
      if (beyond && beyond.top > end.top) shade *= 0.78 + 0.055 * cells;
      else if (beyond && cells === 0) shade = Math.max(shade, 1.14);
    }
    return shade;
  }

  /**
   * How far down the face on an open side goes. Sensors miss most upright faces, so it is taken to
   * reach the ground beside it, up to `tallest` below, unless other ground was seen underneath.
   */
  faceBottom(slab: Slab, side: number, tallest: number, walked: number, floor: number): number {
    const own = Math.min(slab.bottom, slab.top - 0.6 * this.cell);
    const isLowest = (one?: Slab) => one && this.#stack(one.x, one.y)[0] === one;
    const below = this.#beside(slab, side).findLast(({ top }) => top < slab.top);
    if (below) {
      const along = [slab, slab.sides[(side + 1) % 4], slab.sides[(side + 3) % 4]];
      return along.some(isLowest) && own - below.top < tallest ? below.top - this.cell : own;
    }
    // The rim of wide ground goes down to the backdrop, so that it looks solid.
    const isRim = isLowest(slab) && this.#reach(slab, (side + 2) % 4, 2)[1] === 2 && slab.top < walked + tallest;
    return isRim ? Math.min(floor, own) : own;
  }
}
