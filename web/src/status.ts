// The status card: the `status` topic at one moment, in words.

import { SIDES, type Target } from "./data";
import { byId, element, styled, THEME } from "./dom";
import { HIT_SECONDS } from "./markers";
import { DEGREE } from "./numbers";
import { unitOf } from "./plots";
import { indexAt, type Run } from "./run";

/** One with no colour is idle. */
type Row = [name: string, text: string, colour?: string];

const list = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join(", ");

function rows(run: Run, time: number): Row[] {
  const state = run.stateAt(time);
  if (!state) return [["status", "not in this bag"]];
  const rayRow = (kind: Target, isOutOfReach: boolean, pose: string | null): Row => {
    const ray = run.rayAt(kind, time);
    if (!ray) return [kind, "no target"];
    return [kind, list(`${(ray.error / DEGREE).toFixed(2)}° off`, pose, isOutOfReach && "out of reach"), THEME[kind]];
  };
  const all = [rayRow("look", state.look_out_of_reach, null), rayRow("aim", state.aim_out_of_reach, state.aim_pose)];
  for (const side of SIDES) {
    const hand = run.rayAt(side, time);
    if (hand) all.push([`${side} hand`, `${(1000 * hand.error).toFixed(0)} mm off`, THEME[side]]);
  }
  if (state.held_back_by.length) all.push(["held back", state.held_back_by.join(" and "), THEME.stop]);

  if (run.robot.walks) {
    const [speed, [contacts]] = [run.speedAt(time), run.tracks.contacts.around(time)];
    const down = SIDES.filter((_, side) => contacts[side] > 0.5);
    all.push([
      "gait",
      list(state.gait, speed > 0.005 && `${speed.toFixed(2)} m/s`, state.speed_capped && "capped"),
      THEME.text,
    ]);
    all.push(["feet", ["in flight", `${down[0]} down`, "both down"][down.length], THEME.text]);
  }
  const hit = run.hits[indexAt(run.hits, time)];
  const age = time - hit?.time;
  all.push(["hit", hit ? `${hit.side}, ${age.toFixed(1)} s ago` : "none", age < HIT_SECONDS ? THEME.hit : undefined]);
  const cue = run.cues[indexAt(run.cues, time)];
  if (cue) all.push(["cue", cue.name, time - cue.time < HIT_SECONDS ? THEME.cue : undefined]);
  if (state.recentering) all.push(["body", "re-centering", THEME.text]);
  if (state.stopped_by) all.push(["stop", state.stopped_by, THEME.stop]);
  return all;
}

function comparison(run: Run, time: number): Row[] {
  if (!run.other) return [];
  const [joint, gap = 0] = run.widestGapAt(time) ?? [];
  const [unit, factor] = joint ? unitOf(joint) : ["", 0];
  const widest = joint ? `${(gap * factor).toFixed(1)}${unit} at most, in ${joint.name}` : "they share no joint";
  return [
    ["beside", run.other.name, THEME.aim],
    ["apart", widest, THEME.text],
  ];
}

export function showStatus(run: Run, time: number): void {
  const cells = [...rows(run, time), ...comparison(run, time)].flatMap(([name, text, color = THEME.dim]) => [
    element("dt", {}, name),
    styled(element("dd", {}, text), { color }),
  ]);
  byId("status").replaceChildren(...cells);
}
