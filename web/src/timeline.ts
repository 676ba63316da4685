// The strip under the picture: what was active when, and the events.

import type { State } from "./data";
import { byId, clearedPen, element, percent, styled, THEME } from "./dom";
import type { Run } from "./run";
import type { Track } from "./track";

const MOST_EVENTS_MARKED = 400;

export interface Happening {
  time: number;
  text: string;
  colour: string;
}

/** Hits, cues, stops, and the start of each behaviour, in time order. */
export function listEvents({ hits, cues, states, start }: Run): Happening[] {
  const events = [
    ...hits.map(({ time, side }) => ({ time, text: `${side} hit`, colour: THEME.hit })),
    ...cues.map(({ time, name }) => ({ time, text: `cue ${name}`, colour: THEME.cue })),
  ];
  states.forEach((state, i) => {
    const mark = (field: keyof State, text: string, colour: string) => {
      if (state[field] && state[field] !== states[i - 1]?.[field]) events.push({ time: state.time, text, colour });
    };
    mark("looking", "looks", THEME.look);
    mark("aim_pose", `aims: ${state.aim_pose}`, THEME.aim);
    mark("recentering", "re-centers", THEME.text);
    mark("stopped_by", `stopped: ${state.stopped_by}`, THEME.stop);
    if (i > 0) mark("gait", state.gait, THEME.left);
  });
  return events.filter(({ time }) => time >= start).sort((a, b) => a.time - b.time);
}

export function drawTimeline(run: Run, seek?: (time: number) => void): void {
  const share = (time: number) => (time - run.start) / (run.end - run.start);
  const events = listEvents(run);
  const stride = Math.ceil(events.length / MOST_EVENTS_MARKED);
  const marks = events
    .filter((_, i) => i % stride === 0)
    .map(({ time, text, colour }) => {
      const mark = element("button", {
        title: `${time.toFixed(2)} s: ${text}`,
        tabIndex: -1,
        onclick: () => seek?.(time),
      });
      return styled(mark, { left: percent(share(time)), color: colour });
    });
  byId("events").replaceChildren(...marks);

  // Four rows: look, aim, and the swings of the left and the right foot.
  const [{ look, aim, contacts }, { pen, width }] = [run.tracks, clearedPen(byId("bands"))];
  const band = (row: number, { times, columns }: Track, column: number, wanted: number, colour: string) => {
    pen.beginPath();
    for (let i = 1; i < times.length; i++) {
      const [from, to] = [width * share(times[i - 1]), width * share(times[i])];
      if (Math.round(columns[column][i - 1]) === wanted) pen.rect(from, 4 + 5 * row, to - from, 3);
    }
    Object.assign(pen, { fillStyle: `${colour}c0` }).fill();
  };
  band(0, look, 0, 1, THEME.look);
  band(1, aim, 0, 1, THEME.aim);
  if (!run.robot.walks) return;
  band(2, contacts, 0, 0, THEME.left);
  band(3, contacts, 1, 0, THEME.right);
}
