// Keeps the last of a live run's frames as a `Run`.

import { TARGETS, TRACKS } from "../data";
import { indexAt, type Run } from "../run";
import { Track } from "../track";
import type { Frame } from "./protocol";

/** Seconds. */
const MEMORY = 30;
const MOST_FOOTSTEPS = 100;

/** `last` is the frame before it on the same connection. */
export function remember(run: Run, frame: Frame, last?: Frame): void {
  const { time, status, state, footstep } = frame;
  if (time < run.end) {
    for (const name of TRACKS) run.tracks[name] = new Track();
    Object.assign(run, { states: [], hits: [], footsteps: [] });
  } else if (last?.time === time) return;
  [run.start, run.end] = [time - MEMORY, time];

  const { tracks, states, hits, footsteps } = run;
  const [{ ground, last_hit_source: from }, { linear }] = [status, status.velocity];
  tracks.positions.push(time, frame.positions);
  tracks.root.push(time, frame.root);
  tracks.gait.push(time, [ground.x, ground.y, ground.z, Math.hypot(linear.x, linear.y)]);
  tracks.contacts.push(time, status.contacts.map(Number));
  for (const [i, kind] of TARGETS.entries()) tracks[kind].push(time, frame.rays[i]);
  if (!states.length || JSON.stringify(state) !== JSON.stringify(last?.state)) states.push({ ...state, time });
  if (last && status.hits > last.status.hits) {
    hits.push({
      time,
      side: status.last_hit_side,
      source: [from.x, from.y, from.z],
      strength: status.last_hit_strength,
    });
  }
  if (footstep && footstep.number === footsteps.at(-1)?.number) footsteps.pop();
  if (footstep) footsteps.push({ ...footstep, time });

  if (tracks.positions.times[0] > run.start - 1) return;
  for (const track of Object.values(tracks)) track.forgetBefore(run.start);
  for (const list of [states, hits]) list.splice(0, indexAt(list, run.start));
  footsteps.splice(0, footsteps.length - MOST_FOOTSTEPS);
}
