// Turns the terrain's slabs (see relief.rs) into surfaces: smooth where neighbours continue each
// other, with an upright face where they do not.

/** A cell's neighbours, anticlockwise. Side i runs from corner i to corner i + 1. */
const CELL_SIDES = [[0, -1], [1, 0], [0, 1], [-1, 0]];
const CELL_CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];
const LOW_GROUND = rgb("#566478");
const HIGH_GROUND = rgb("#94968f");

const cellKey = (x, y) => x * 2 ** 24 + y;

class Relief {
  constructor({ cell, origin, columns }) {
    const [xs, ys, tops, depths] = columns.map(unpack);
    Object.assign(this, { cell, origin, stacks: new Map() });
    this.slabs = Array.from(xs, (x, i) => ({ x, y: ys[i], top: tops[i], bottom: tops[i] - depths[i] }));
    for (const slab of this.slabs) {
      const key = cellKey(slab.x, slab.y);
      if (!this.stacks.has(key)) this.stacks.set(key, []);
      this.stacks.get(key).push(slab);
    }
    for (const slab of this.slabs) slab.sides = CELL_SIDES.map(([x, y]) => this.continuation(slab, x, y));
    this.corners = this.#straightenedEdges();
  }

  /** The slabs of a cell, lowest first. */
  stack(x, y) {
    return this.stacks.get(cellKey(x, y)) ?? [];
  }

  /** The slab, `x` and `y` cells away, that is part of the same surface. */
  continuation(slab, x, y) {
    const rise = 1.25 * this.cell * Math.hypot(x, y);
    return this.stack(slab.x + x, slab.y + y).find((other) => Math.abs(other.top - slab.top) <= rise);
  }

  /** Slides the grid's corners along each edge, so that one that crosses the grid is not a saw. */
  #straightenedEdges() {
    const corners = new Map();
    const corner = (slab, i) => {
      const [x, y] = [slab.x + CELL_CORNERS[i % 4][0], slab.y + CELL_CORNERS[i % 4][1]];
      if (!corners.has(cellKey(x, y))) corners.set(cellKey(x, y), { home: [x, y], at: [x, y], next: new Set() });
      return corners.get(cellKey(x, y));
    };
    for (const slab of this.slabs) {
      slab.sides.forEach((neighbour, i) => {
        if (neighbour) return;
        corner(slab, i).next.add(corner(slab, i + 1));
        corner(slab, i + 1).next.add(corner(slab, i));
      });
    }
    const free = [...corners.values()].filter(({ next }) => next.size === 2);
    for (let pass = 0; pass < 5; pass++) {
      const moved = free.map(({ at, next: [a, b] }) => mix(at, mix(a.at, b.at, 0.5), 0.6));
      for (const [i, one] of free.entries()) {
        one.at = one.home.map((home, axis) => clamp(moved[i][axis], home - 0.5, home + 0.5));
      }
    }
    return corners;
  }

  /** The slabs of one surface that meet at a slab's corner. */
  slabsAtCorner(slab, i) {
    const [first, second] = [slab.sides[i], slab.sides[(i + 3) % 4]];
    return [slab, first, second, first?.sides[(i + 3) % 4] ?? second?.sides[i]].filter(Boolean);
  }

  /** Relative to `origin`. */
  cornerPosition(slab, i) {
    const home = [slab.x + CELL_CORNERS[i][0], slab.y + CELL_CORNERS[i][1]];
    const [x, y] = this.corners.get(cellKey(...home))?.at ?? home;
    const slabs = this.slabsAtCorner(slab, i);
    return [x * this.cell, y * this.cell, slabs.reduce((sum, { top }) => sum + top, 0) / slabs.length];
  }

  /** Taken over several cells, because the slope between two is mostly the sensor's noise. */
  normal(slab) {
    const reach = (side) => {
      let [end, cells] = [slab, 0];
      while (cells < 3 && end.sides[side]) [end, cells] = [end.sides[side], cells + 1];
      return [end.top, cells];
    };
    const slope = ([from, back], [to, on]) => (back + on < 3 ? 0 : (to - from) / ((back + on) * this.cell));
    return unit([-slope(reach(3), reach(1)), -slope(reach(0), reach(2)), 1]);
  }

  /** Dark at the foot of a riser and light along a nosing, which is what makes steps legible. */
  shade(slab) {
    let shade = 1;
    CELL_SIDES.forEach(([x, y], side) => {
      let [end, cells] = [slab, 0];
      while (cells < 4 && end.sides[side]) [end, cells] = [end.sides[side], cells + 1];
      if (cells === 4) return;
      const beyond = this.stack(end.x + x, end.y + y)[0];
      if (beyond?.top > end.top) shade *= 0.78 + 0.055 * cells;
      else if (beyond && cells === 0) shade = Math.max(shade, 1.14);
    });
    return shade;
  }

  /**
   * How far down the face on an open side goes. Sensors miss most upright faces, so it is taken to
   * reach the ground beside it, up to `tallest` below, unless other ground was seen underneath.
   */
  faceBottom(slab, side, tallest, floor) {
    const own = Math.min(slab.bottom, slab.top - 0.6 * this.cell);
    const inward = (side + 2) % 4;
    const isLowest = (one) => one && this.stack(one.x, one.y)[0] === one;
    const beside = this.stack(slab.x + CELL_SIDES[side][0], slab.y + CELL_SIDES[side][1]);
    const below = beside.findLast(({ top }) => top < slab.top);
    if (below) {
      const along = [slab, slab.sides[(side + 1) % 4], slab.sides[(side + 3) % 4]];
      return along.some(isLowest) && own - below.top < tallest ? below.top - this.cell : own;
    }
    // The rim of wide ground goes down to the backdrop, so that it looks solid.
    const isRim = isLowest(slab) && slab.sides[inward]?.sides[inward] && slab.top < slab.walked + tallest;
    return isRim ? Math.min(floor, own) : own;
  }
}

/** For a slab, the height of the nearest ground that the robot walks on. */
function walkedHeights(relief, recording) {
  const path = range(400).map((i) => subtract(recording.groundAt((recording.duration * i) / 399), relief.origin));
  const tiles = new Map();
  return (slab) => {
    const key = cellKey(slab.x >> 3, slab.y >> 3);
    if (!tiles.has(key)) {
      const distance = ([x, y]) => (x - slab.x * relief.cell) ** 2 + (y - slab.y * relief.cell) ** 2;
      const nearest = path.reduce((best, point) => (distance(point) < distance(best) ? point : best));
      tiles.set(key, nearest[2]);
    }
    return tiles.get(key);
  };
}

/** The terrain as a `solid` mesh, an `overhead` one to draw faintly, and the height of its `floor`. */
function terrainMeshes(recording) {
  const relief = new Relief(recording.terrain);
  const walked = walkedHeights(relief, recording);
  for (const slab of relief.slabs) slab.walked = walked(slab);
  // Whatever is more than chest high could hide the robot.
  const cutaway = (slab) => slab.walked + 0.7 * recording.robot.height;
  const [solid, overhead] = [new Mesh(), new Mesh()];
  const heights = Float64Array.from(relief.slabs.filter((slab) => slab.top < cutaway(slab)), ({ top }) => top).sort();
  const [low = 0, high = 0] = [0.002, 0.99].map((share) => heights[Math.floor(share * heights.length)]);
  const floor = low - relief.cell;
  const span = Math.max(high - low, 0.6 * recording.robot.height);
  for (const slab of relief.slabs) {
    slab.normal = relief.normal(slab);
    slab.colour = scale(mix(LOW_GROUND, HIGH_GROUND, clamp((slab.top - low) / span, 0, 1)), relief.shade(slab));
    slab.vertices = [];
  }
  for (const slab of relief.slabs) {
    const cut = cutaway(slab);
    const corners = range(4).map((i) => relief.cornerPosition(slab, i));
    if (slab.top > cut) overhead.quad(...corners.map((corner) => overhead.vertex(corner, UP, HIGH_GROUND)));
    if (slab.bottom > cut) continue;
    for (const corner of corners) corner[2] = Math.min(corner[2], cut);
    solid.quad(...corners.map((corner, i) => topVertex(solid, relief, slab, i, corner)));
    slab.sides.forEach((neighbour, i) => {
      if (neighbour && neighbour.bottom < slab.bottom + 2 * relief.cell) return;
      const bottom = neighbour ? slab.bottom : relief.faceBottom(slab, i, 0.35 * recording.robot.height, floor);
      addFace(solid, corners[i], corners[(i + 1) % 4], bottom, slab.colour);
    });
  }
  return { solid, overhead, toWorld: placed(relief.origin), floor: relief.origin[2] + floor };
}

/** The vertex at a slab's corner, which the four slabs in the middle of a surface share. */
function topVertex(mesh, relief, slab, i, position) {
  if (slab.vertices[i] !== undefined) return slab.vertices[i];
  const slabs = relief.slabsAtCorner(slab, i);
  const mean = (field) => scale(slabs.map((one) => one[field]).reduce(add), 1 / slabs.length);
  const vertex = mesh.vertex(position, mean("normal"), mean("colour"));
  if (slabs.length === 4) for (const [n, turn] of [0, 3, 1, 2].entries()) slabs[n].vertices[(i + turn) % 4] ??= vertex;
  return vertex;
}

function addFace(mesh, from, to, bottom, colour) {
  const normal = unit(cross(subtract(to, from), UP));
  const foot = ([x, y, z]) => mesh.vertex([x, y, Math.min(z, bottom)], normal, scale(colour, 0.8));
  mesh.quad(foot(from), foot(to), mesh.vertex(to, normal, colour), mesh.vertex(from, normal, colour));
}
