// What the robot did over a span of time: all of a recording, or the last of a live run.

import { Matrix4, Quaternion, Vector3 } from "three";
import type {
  Cue,
  Footstep,
  Hit,
  Joint,
  Place,
  Pose,
  Recorded,
  Robot,
  State,
  Target,
  Terrain,
  Timed,
  TrackName,
} from "./data";
import { TRACKS } from "./data";
import { lastAtOrBefore, mix, range } from "./numbers";
import { Track, unpack } from "./track";

export const vector = (numbers: number[], from = 0): Vector3 => new Vector3().fromArray(numbers, from);
export const matrix = (pose: Pose): Matrix4 =>
  new Matrix4().makeRotationFromQuaternion(new Quaternion().fromArray(pose, 3).normalize()).setPosition(vector(pose));
export const indexAt = (timed: { time: number }[], time: number): number =>
  lastAtOrBefore(timed, (it) => it.time, time);
const points = (row: number[]): number[][] => range(row.length / 3).map((i) => row.slice(3 * i, 3 * i + 3));

export interface Ray {
  target: Vector3;
  origin: Vector3;
  direction: Vector3;
  error: number;
}

export class Run {
  start = 0;
  end = 0;
  readonly tracks = Object.fromEntries(TRACKS.map((name) => [name, new Track()])) as Record<TrackName, Track>;
  states: Timed<State>[] = [];
  hits: Hit[] = [];
  cues: Cue[] = [];
  /** Each revision of each step. */
  footsteps: Timed<Footstep>[] = [];
  terrain: Terrain | null = null;
  /** Each joins two points of the source. */
  sticks: number[][] = [];
  /** A run to compare this one with, and the name of its bag. */
  other?: Run;
  name = "";
  readonly #linksToParent: Matrix4[];

  constructor(readonly robot: Robot) {
    this.#linksToParent = robot.links.map(({ pose }) => matrix(pose));
  }

  static of(data: Recorded): Run {
    const { states, hits, cues, terrain, sticks } = data;
    const run = Object.assign(new Run(data.robot), { end: data.duration, states, hits, cues, terrain, sticks });
    [run.name, run.other] = [data.bag_name, data.other ? Run.of(data.other) : undefined];
    run.end = Math.max(run.end, run.other?.end ?? 0);
    for (const name of TRACKS) run.tracks[name] = new Track(data[name]);
    const [times = [], ...columns] = data.footsteps.map(unpack);
    run.footsteps = times.map((time, i) => {
      const [number, side, ...rest] = columns.map((column) => column[i]);
      const [pose, size, trace] = [rest.splice(0, 7), rest.splice(0, 2), points(rest.splice(0, 6))];
      return { time, number, side: Math.round(side), pose, size, trace, path: points(rest) };
    });
    return run;
  }

  /** Every link's pose in the world. */
  linksAt(time: number): Matrix4[] {
    const { links, joints, root } = this.robot;
    const positions = this.tracks.positions.at(time) ?? [];
    const [toBase, motion] = [[new Matrix4()], new Matrix4()];
    for (let i = 1; i < links.length; i++) {
      const { parent, joint } = links[i];
      toBase.push(toBase[parent].clone().multiply(this.#linksToParent[i]));
      if (joint === null) continue;
      const [axis, position] = [vector(joints[joint].axis), positions[joint]];
      if (joints[joint].slides) motion.makeTranslation(axis.multiplyScalar(position));
      else motion.makeRotationAxis(axis, position);
      toBase[i].multiply(motion);
    }
    const rootToWorld = matrix(this.tracks.root.at(time) ?? [0, 0, 0, 0, 0, 0, 1]);
    const baseToWorld = rootToWorld.multiply(toBase[root].clone().invert());
    return toBase.map((linkToBase) => linkToBase.premultiply(baseToWorld));
  }

  placeAt({ link, point }: Place, time: number): Vector3 {
    return vector(point).applyMatrix4(this.linksAt(time)[link]);
  }

  /** The way that the robot faces, about z. */
  headingAt(time: number): number {
    const [x, y] = this.linksAt(time)[0].elements;
    return Math.atan2(y, x);
  }

  /** The point below the robot that it stands on. */
  groundAt(time: number): Vector3 {
    const walked = this.robot.walks && this.tracks.gait.at(time);
    if (walked) return vector(walked);
    return new Vector3().setFromMatrixPosition(this.linksAt(time)[0]).add(new Vector3(0, 0, this.robot.bottom));
  }

  /** The ground under the robot, at even times from start to end. */
  path(count: number): Vector3[] {
    return range(count).map((i) => this.groundAt(this.start + ((this.end - this.start) * i) / (count - 1)));
  }

  /** The points of the animation that the robot plays; null if the page has none. */
  sourceAt(time: number): Vector3[] | null {
    const row = this.tracks.source.at(time);
    return row && points(row).map((point) => vector(point));
  }

  speedAt(time: number): number {
    return this.tracks.gait.at(time)?.[3] ?? 0;
  }

  /** The joint of both runs whose positions are furthest apart, and by how much. */
  widestGapAt(time: number): [Joint, number] | undefined {
    const [ours, theirs] = [this, this.other].map((run) => run?.tracks.positions.at(time) ?? []);
    const gaps = this.robot.joints.flatMap((joint, id): [Joint, number][] => {
      const twin = this.other?.idOf(joint.name) ?? -1;
      return twin < 0 ? [] : [[joint, Math.abs(ours[id] - theirs[twin])]];
    });
    return gaps.sort((a, b) => b[1] - a[1])[0];
  }

  /** −1 if there is none. */
  idOf(joint: string): number {
    return this.robot.joints.findIndex(({ name }) => name === joint);
  }

  /** Null while it has no target. */
  rayAt(kind: Target, time: number): Ray | null {
    if (!this.tracks[kind].times.length) return null;
    const [before, after, share] = this.tracks[kind].around(time);
    if (before[0] < 0.5) return null;
    // A new target is a jump, and the points on the way to it never were targets.
    const jumps = after[0] < 0.5 || Math.hypot(...after.map((it, i) => it - before[i])) > 0.2 * this.robot.height;
    const row = jumps ? before : mix(before, after, share);
    return { target: vector(row, 1), origin: vector(row, 4), direction: vector(row, 7).normalize(), error: row[10] };
  }

  stateAt(time: number): State | undefined {
    return this.states[Math.max(0, indexAt(this.states, time))];
  }

  /** The latest revision, as of `time`, of each of the last `count` steps, newest first. */
  footstepsAt(time: number, count: number): Timed<Footstep>[] {
    const steps: Timed<Footstep>[] = [];
    for (let i = indexAt(this.footsteps, time); i >= 0 && steps.length < count; i--) {
      if (this.footsteps[i].number !== steps.at(-1)?.number) steps.push(this.footsteps[i]);
    }
    return steps;
  }
}
