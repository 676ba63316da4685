// What goes over the WebSocket; see src/live/protocol.rs.

import type { Cue, Footstep, Place, Pose, Robot, State, Target, Terrain } from "../data";

export interface Abilities {
  forward_speed: number;
  backward_speed: number;
  sideways_speed: number;
  turn_rate: number;
}

/** Joints that are recorded together. */
export interface Part {
  name: string;
  joints: number[];
}

export interface LiveData {
  robot_name: string;
  robot: Robot;
  live: {
    abilities: Abilities | null;
    parts: Part[];
    has_hardware: boolean;
    /** Where the ray of each target that the robot has begins. */
    targets: Record<Target, Place | null>;
    first: Frame;
  };
}

type Vector = Record<"x" | "y" | "z", number>;

export interface Frame {
  time: number;
  positions: number[];
  root: Pose;
  /** A row of the track of each of `TARGETS`. */
  rays: number[][];
  state: State;
  footstep: Footstep | null;
  /** See msg/Status.msg. */
  status: {
    ground: Vector;
    velocity: { linear: Vector };
    contacts: boolean[];
    hits: number;
    last_hit_side: string;
    last_hit_source: Vector;
    last_hit_strength: number;
  };
  /** Why there is an emergency stop. */
  stopped?: string | null;
}

export interface Sequence {
  name: string;
  /** Of one loop; null if it is endless. */
  length: number | null;
  elements: { name: string; kind: string; start: number; stop: number }[];
}

/** Each comes with a frame, whenever it has changed. */
export interface Panels {
  library: { folder: string; sequences: Sequence[]; sounds: string[]; errors: string[]; warnings: string[] };
  players: { name: string; sequence: string; state: string; time: number }[];
  take: {
    layers: { part: string; length: number }[];
    /** Its length is null until the other layers have reached their first pose. */
    recording: { parts: string[]; length: number | null } | null;
    is_unsaved: boolean;
  };
  pose: Record<string, number>;
  /** Newest first. */
  cues: Cue[];
  problems: string[];
  terrain: Terrain | null;
}

type Players = { player?: string };

export type ShowRequest =
  | { play: { sequence: string; player: string; loops?: "forever" } }
  | { stop: Players }
  | { pause: Players }
  | { resume: Players }
  | { say: string }
  | { pose: Record<string, number | null> }
  | { record: string[] }
  | "finish"
  | { erase: string[] }
  | { preview: number[] }
  | { save: { name: string; trim: number[]; replace: boolean } };

export type Request =
  | { frame: { panels: boolean } }
  | "alive"
  | "stop"
  | "release"
  | { target: { kind: Target; point: number[] | null } }
  | { walk: number[] }
  | { hit: { source: number[]; strength: number } }
  | { show: ShowRequest };

export type Message = Partial<Panels> & {
  /** `page` is a checksum of the page that this limber serves. */
  hello?: { page: number };
  reply?: { id: number | null; value?: unknown; error?: string };
};
