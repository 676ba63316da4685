// Targets, rays, footsteps and hits, as draws for the renderer and labels for the page.

/** Seconds for which a hit is shown. */
const HIT_SECONDS = 0.9;
const FOOTHOLDS_SHOWN = 80;

class Markers {
  draws = [];
  labels = [];

  /** Sizes are shares of `size`, the robot's height; rings turn to face `eye`. */
  constructor(meshes, size, eye) {
    Object.assign(this, { meshes, size, eye });
  }

  #add(solid, toWorld, colour, opacity = 1) {
    this.draws.push({ mesh: this.meshes[solid], toWorld, finish: FINISH.glow, tint: rgb(colour), opacity });
  }

  #between(solid, from, to, radius, colour, opacity) {
    const [axis, width] = [subtract(to, from), radius * this.size];
    const stretch = placed([0, 0, 0], width, width, norm(axis) / 2);
    this.#add(solid, multiply(frameAlong(mix(from, to, 0.5), axis), stretch), colour, opacity);
  }

  #ring(centre, axis, radius, colour, opacity) {
    this.#add("ring", multiply(frameAlong(centre, axis), placed([0, 0, 0], radius * this.size)), colour, opacity);
  }

  #dashes(from, to, count, radius, colour, opacity) {
    for (const i of range(count)) {
      this.#between("rod", mix(from, to, i / count), mix(from, to, (i + 0.55) / count), radius, colour, opacity);
    }
  }

  /** The ray goes where the robot points; a dashed line joins its end to a target that it misses. */
  ray(kind, { target, origin, direction, error }, labelled) {
    const colour = THEME[kind];
    const end = add(origin, scale(direction, norm(subtract(target, origin))));
    this.#between("rod", origin, end, 0.0021, colour, 0.85);
    this.#add("ball", placed(target, 0.014 * this.size), colour);
    this.#ring(target, subtract(this.eye, target), kind === "look" ? 0.03 : 0.042, colour);
    if (error > 2 * DEGREE) this.#dashes(end, target, 12, 0.001, colour, 0.4);
    if (labelled) this.labels.push({ text: kind, point: target, colour });
  }

  /** A dashed line joins the hand to a target that it misses. */
  hand(side, { target, origin, error }) {
    this.#ring(target, subtract(this.eye, target), 0.025, THEME[side]);
    if (error > 0.01 * this.size) this.#dashes(origin, target, 12, 0.001, THEME[side], 0.6);
  }

  /** An animation's skeleton. Each of `sticks` joins two of its `points`. */
  figure(points, sticks) {
    for (const [from, to] of sticks.map((ends) => ends.map((end) => points[end]))) {
      if (norm(subtract(to, from)) > 1e-3 * this.size) this.#between("rod", from, to, 0.009, THEME.aim);
      this.#add("ball", placed(to, 0.014 * this.size), THEME.aim);
    }
  }

  /** Newest first. The newest `detailed` of them get their swing path and down-trace. */
  footsteps(steps, detailed) {
    steps.forEach(({ side, soleToWorld, size, trace, path }, age) => {
      const colour = THEME[SIDES[side]];
      const plate = placed([0, 0, 0.002 * this.size], 0.54 * size[0], 0.58 * size[1], 0.003 * this.size);
      this.#add("plate", multiply(soleToWorld, plate), colour, Math.max(0.55 - 0.04 * age, 0.22));
      if (age >= detailed) return;
      const opacity = 0.95 - (0.6 * age) / detailed;
      for (const [i, point] of path.slice(1).entries()) this.#between("rod", path[i], point, 0.0018, colour, opacity);
      if (age === 0) this.#dashes(trace[0], trace[1], 10, 0.0012, THEME.text, 0.8);
    });
  }

  /** An arrow from the blow's source to `struck`, and a ripple there. `age` is in seconds. */
  hit({ source, side, strength }, struck, age) {
    const share = age / HIT_SECONDS;
    const toSource = unit(subtract(source, struck));
    const along = (distance) => add(struck, scale(toSource, distance * this.size));
    const opacity = 1 - share ** 3;
    this.#between("cone", along(0.19), along(0.11), 0.028, THEME.hit, opacity);
    this.#between("rod", along(0.42), along(0.19), 0.009, THEME.hit, opacity);
    this.#ring(along(0.1), toSource, 0.04 + 0.12 * Math.sqrt(share), THEME.hit, 1 - share);
    this.labels.push({ text: `${side} hit, ${strength.toFixed(0)} N·s`, point: along(0.42), colour: THEME.hit });
  }
}
