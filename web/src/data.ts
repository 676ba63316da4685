// What limber puts into the page; see src/view. Lengths are metres, angles radians and times seconds.

export type Point = [number, number, number];
/** A position, then a quaternion as x, y, z, w. */
export type Pose = number[];

/** See column.rs. */
export interface Column {
  step: number;
  data: string;
}

export interface PackedTrack {
  times: Column;
  columns: Column[];
}

export type Solid =
  | { kind: "box"; half_size: Point; radius: number; taper: number }
  | { kind: "cylinder"; radius: number; half_length: number }
  | { kind: "mesh"; index: number; half_size: Point };

export interface Shape {
  link: number;
  pose: Pose;
  solid: Solid;
  colour: Point;
}

export interface Joint {
  name: string;
  axis: Point;
  slides: boolean;
  /** Null where there is no limit. */
  lower: number | null;
  upper: number | null;
  velocity: number;
}

/** A point that is fixed to a link. */
export interface Place {
  link: number;
  point: Point;
}

export interface Robot {
  /** The first is the base: x forward, z up. */
  links: { parent: number; pose: Pose; joint: number | null }[];
  joints: Joint[];
  root: number;
  shapes: Shape[];
  /** See meshes.rs. */
  meshes: { vertices: string; triangles: string }[];
  capsules: Shape[];
  obstacles: Shape[];
  obstacle_capsules: Shape[];
  walks: boolean;
  height: number;
  bottom: number;
  chest: Place;
  plotted: number[];
}

export interface State {
  looking: boolean;
  look_out_of_reach: boolean;
  aim_pose: string | null;
  aim_out_of_reach: boolean;
  recentering: boolean;
  gait: string;
  speed_capped: boolean;
  stopped_by: string;
  held_back_by: string[];
}

export type Timed<T> = T & { time: number };
export type Hit = Timed<{ side: string; source: Point; strength: number }>;
export type Cue = Timed<{ name: string }>;

export interface Footstep {
  number: number;
  side: number;
  pose: Pose;
  size: number[];
  trace: number[][];
  path: number[][];
}

/** See relief.rs. */
export interface Terrain {
  cell: number;
  origin: Point;
  columns: Column[];
}

/** `from` and `to` are on the page's timeline, and `offset` is how far into the file it is at `from`. */
export interface Passage {
  from: number;
  to: number;
  offset: number;
  speed: number;
  volume: number;
}

export interface Sound {
  /** The whole file, in base64. */
  data: string;
  passages: Passage[];
}

export const SIDES = ["left", "right"] as const;
export const TARGETS = ["look", "aim", ...SIDES] as const;
export type Target = (typeof TARGETS)[number];
export const TRACKS = ["positions", "root", "source", "gait", "contacts", ...TARGETS] as const;
export type TrackName = (typeof TRACKS)[number];

export interface Recorded extends Record<TrackName, PackedTrack> {
  bag_name: string;
  robot_name: string;
  robot: Robot;
  duration: number;
  sticks: number[][];
  footsteps: Column[];
  terrain: Terrain | null;
  states: Timed<State>[];
  hits: Hit[];
  cues: Cue[];
  sounds?: Sound[];
  /** A run to compare this one with. */
  other?: Recorded | null;
}
