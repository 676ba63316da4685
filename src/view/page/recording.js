// The embedded recording, and what it says about any moment.

/** The inverse of `pack` in column.rs. */
function unpack({ step, data }) {
  const values = [];
  let [value, slope, code, weight] = [0, 0, 0, 1];
  for (const character of atob(data)) {
    const byte = character.charCodeAt(0);
    code += (byte & 127) * weight;
    weight *= 128;
    if (byte < 128) {
      slope += code % 2 ? -(code + 1) / 2 : code / 2;
      value += slope;
      values.push(value * step);
      [code, weight] = [0, 1];
    }
  }
  return Float64Array.from(values);
}

/** Rows of numbers over time. */
class Track {
  constructor(packed) {
    this.times = unpack(packed.times);
    this.columns = packed.columns.map(unpack);
  }

  indexAt(time) {
    return Math.max(0, lastAtOrBefore(this.times.length, (i) => this.times[i], time));
  }

  /** The rows either side of `time`, and how far it lies from the first to the second. */
  around(time) {
    const before = this.indexAt(time);
    const after = Math.min(before + 1, this.times.length - 1);
    const share = clamp((time - this.times[before]) / (this.times[after] - this.times[before] || 1), 0, 1);
    return [this.columns.map((column) => column[before]), this.columns.map((column) => column[after]), share];
  }

  /** Null for a track with no rows. */
  at(time) {
    return this.times.length ? mix(...this.around(time)) : null;
  }
}

const indexAt = (timed, time) => lastAtOrBefore(timed.length, (i) => timed[i].time, time);

class Recording {
  constructor(data) {
    Object.assign(this, data);
    for (const name of ["positions", "root", "source", "look", "aim", "left", "right", "gait", "contacts"]) {
      this[name] = new Track(data[name]);
    }
    this.footsteps = this.#unpackFootsteps(data.footsteps.map(unpack));
  }

  #unpackFootsteps([times = [], ...columns]) {
    return Array.from(times, (time, i) => {
      const [number, side, ...rest] = columns.map((column) => column[i]);
      const [pose, size] = [rest.splice(0, 7), rest.splice(0, 2)];
      const points = range(rest.length / 3).map((point) => rest.slice(3 * point, 3 * point + 3));
      const trace = points.splice(0, 2);
      return { time, number, side: Math.round(side), soleToWorld: fromPose(pose), size, trace, path: points };
    });
  }

  /** Every link's pose in the world. The first link is the base: x forward, z up. */
  linksAt(time) {
    const { links, joints, root } = this.robot;
    const positions = this.positions.at(time);
    const toBase = [IDENTITY];
    for (const link of links.slice(1)) {
      let toParent = fromPose(link.pose);
      if (link.joint !== null) {
        const [{ axis, slides }, position] = [joints[link.joint], positions[link.joint]];
        toParent = multiply(toParent, slides ? placed(scale(axis, position)) : fromAxisAngle(axis, position));
      }
      toBase.push(multiply(toBase[link.parent], toParent));
    }
    const baseToWorld = multiply(this.rootAt(time), invertRigid(toBase[root]));
    return toBase.map((linkToBase) => multiply(baseToWorld, linkToBase));
  }

  rootAt(time) {
    const pose = this.root.at(time);
    return pose ? fromPose(pose) : IDENTITY;
  }

  /** The point below the robot that it stands on. */
  groundAt(time) {
    const walked = this.robot.walks && this.gait.at(time);
    if (walked) return walked.slice(0, 3);
    const base = originOf(this.linksAt(time)[0]);
    return add(base, [0, 0, this.robot.bottom]);
  }

  /** The points of the animation that the robot plays; null if the page has none. */
  sourceAt(time) {
    const row = this.source.at(time);
    return row && range(row.length / 3).map((point) => row.slice(3 * point, 3 * point + 3));
  }

  speedAt(time) {
    return this.gait.at(time)?.[3] ?? 0;
  }

  /** The "look" or "aim" ray, or the "left" or "right" hand; or null while it has no target. */
  rayAt(kind, time) {
    if (!this[kind].times.length) return null;
    const [before, after, share] = this[kind].around(time);
    if (before[0] < 0.5) return null;
    // A new target is a jump, and the points on the way to it never were targets.
    const jumps = after[0] < 0.5 || norm(subtract(after.slice(1), before.slice(1))) > 0.2 * this.robot.height;
    const row = jumps ? before : mix(before, after, share);
    return { target: row.slice(1, 4), origin: row.slice(4, 7), direction: unit(row.slice(7, 10)), error: row[10] };
  }

  stateAt(time) {
    return this.states[Math.max(0, indexAt(this.states, time))];
  }

  /** The latest revision, as of `time`, of each of the last `count` steps, newest first. */
  footstepsAt(time, count) {
    const steps = [];
    for (let i = indexAt(this.footsteps, time); i >= 0 && steps.length < count; i--) {
      if (this.footsteps[i].number !== steps.at(-1)?.number) steps.push(this.footsteps[i]);
    }
    return steps;
  }
}
