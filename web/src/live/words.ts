// What the robot is doing, in a sentence.

import type { Frame, Panels } from "./protocol";

const OBSTACLES: Record<string, string> = {
  wall: "Waiting at a wall",
  drop: "Waiting at a drop",
  gap: "Waiting at a gap",
  "unseen ground": "Waiting: it has not seen the ground ahead",
  "uneven ground": "Waiting: the ground ahead is too uneven",
  "steep ground": "Waiting: the ground ahead is too steep",
  "low ceiling": "Waiting at a low ceiling",
  "no route": "Waiting: there is no way to its goal",
  fallen: "It has fallen",
  "imu silent": "Waiting: its IMU or its joint states are silent",
  "emergency stop": "Stopped",
};
const OWN: Record<string, string> = { _take: "the take", _say: "speech" };

export const titleOf = (sequence: string): string => (Object.hasOwn(OWN, sequence) ? OWN[sequence] : sequence);
export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function describe({ state, stopped, rays }: Frame, players: Panels["players"], isRecording: boolean): string {
  if (stopped) return `Stopped: ${stopped}`;
  if (state.stopped_by) return OBSTACLES[state.stopped_by] ?? `Stopped: ${state.stopped_by}`;
  const playing = players.filter((player) => player.state !== "paused").map(({ sequence }) => titleOf(sequence));
  const doings = [
    isRecording && "recording",
    state.gait !== "standing" && state.gait,
    playing.length && `playing ${playing.length > 2 ? `${playing.length} clips` : playing.join(" and ")}`,
    state.looking && (state.look_out_of_reach ? "looking as far as it can" : "looking"),
    rays[1][0] && "aiming",
    (rays[2][0] || rays[3][0]) && "reaching",
  ];
  return sentence(doings.filter(Boolean).join(", ") || "ready");
}
