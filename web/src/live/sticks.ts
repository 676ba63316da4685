// From keys and sticks to a velocity. A push is forward, left and turning, each from -1 to 1.

import { clamp } from "../numbers";
import type { Abilities } from "./protocol";

/** By `code`, so that they are in the same place on every keyboard. */
export const KEYS: Record<string, number[]> = {
  KeyW: [1, 0, 0],
  KeyS: [-1, 0, 0],
  KeyQ: [0, 1, 0],
  KeyE: [0, -1, 0],
  KeyA: [0, 0, 1],
  KeyD: [0, 0, -1],
};
const DEAD_ZONE = 0.15;
/** Radians a second. */
const FASTEST_TURN = 0.9;

/** Zero near the middle, and from there evenly to 1, in steps that hide a stick's jitter. */
export function deflection(axis = 0): number {
  const share = clamp((Math.abs(axis) - DEAD_ZONE) / (1 - DEAD_ZONE), 0, 1);
  return (Math.sign(axis) * Math.round(50 * share)) / 50 + 0;
}

export function velocityOf(pushes: number[][], speed: number, most: Abilities): number[] {
  const [forward, left, turn] = [0, 1, 2].map((i) =>
    clamp(
      pushes.reduce((sum, push) => sum + push[i], 0),
      -1,
      1,
    ),
  );
  return [
    forward * Math.min(speed, forward > 0 ? most.forward_speed : most.backward_speed),
    left * Math.min(speed, most.sideways_speed),
    turn * Math.min(FASTEST_TURN, most.turn_rate),
  ];
}
