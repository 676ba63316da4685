// What needs no browser. tests/py/test_view.py and test_live_page.py run the whole page in one.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Robot } from "../src/data";
import { remember } from "../src/live/history";
import type { Frame } from "../src/live/protocol";
import { deflection, KEYS, velocityOf } from "../src/live/sticks";
import { Run } from "../src/run";
import { fromFragment, type Settings, toFragment } from "../src/settings";
import { remainder } from "../src/sound";
import { unpack } from "../src/track";

test("a column is read as column.rs writes it", () => {
  const data = Buffer.from([4, 0, 0, 3, 0x90, 0x03]).toString("base64");
  assert.deepEqual(unpack({ step: 0.5, data }), [1, 2, 3, 3, 103]);
});

test("the address keeps what differs from the defaults, and nonsense leaves them", () => {
  const defaults = { t: 0, distance: 2, pan: [0, 0, 0], follow: true, joints: ["a"] } as Settings;
  const changed = { ...defaults, t: 1.5, follow: false, joints: ["b,c", "d&e"] };
  assert.equal(toFragment(changed, defaults), "#t=1.5&follow=0&joints=b%2Cc,d%26e");
  assert.deepEqual(fromFragment(toFragment(changed, defaults), defaults), changed);
  assert.deepEqual(fromFragment("#t=x&distance=-1&pan=1&joints=%&__proto__=1", defaults), defaults);
});

test("a passage is heard from where the playhead is, at both their speeds", () => {
  const passage = { from: 2, to: 6, offset: 1, speed: 0.5, volume: 1 };
  assert.deepEqual(remainder(passage, 1, 2), { delay: 0.5, offset: 1, length: 2, rate: 1 });
  assert.deepEqual(remainder(passage, 5, 1), { delay: 0, offset: 2.5, length: 0.5, rate: 0.5 });
  assert.equal(remainder(passage, 6, 1), null);
});

test("keys and sticks add up to no more than the pace and the legs allow", () => {
  const legs = { forward_speed: 2, backward_speed: 0.3, sideways_speed: 0.2, turn_rate: 0.5 };
  assert.deepEqual(velocityOf([KEYS.KeyW, [1, 0, 0], KEYS.KeyD], 0.6, legs), [0.6, 0, -0.5]);
  assert.deepEqual(velocityOf([KEYS.KeyS, KEYS.KeyQ], 0.6, legs), [-0.3, 0.2, 0]);
  assert.deepEqual(
    [-0.1, undefined, 0.575, -1.2].map((axis) => deflection(axis)),
    [0, 0, 0.5, -1],
  );
});

test("a live run keeps only its last half minute, and starts afresh when the clock jumps back", () => {
  const run = new Run({ links: [] } as unknown as Robot);
  const still = { x: 0, y: 0, z: 0 };
  const status = { ground: still, velocity: { linear: still }, contacts: [], hits: 0 };
  const frame = (time: number) =>
    ({ time, positions: [time], root: [], rays: [[], [], [], []], state: {}, status }) as unknown as Frame;
  for (let time = 1; time <= 1000; time++) remember(run, frame(time), frame(time - 1));
  assert.deepEqual([run.tracks.positions.times.length, run.tracks.positions.at(999.5)], [31, [999.5]]);
  remember(run, frame(2), frame(1000));
  assert.deepEqual([run.tracks.positions.times, run.end], [[2], 2]);
});
