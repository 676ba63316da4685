// A recording's sound, in step with the playhead.

import type { Passage, Sound } from "./data";
import { fromBase64 } from "./numbers";

/** Seconds: how early a passage is handed to the browser, and how far the two clocks may part. */
const LOOK_AHEAD = 1;
const MOST_DRIFT = 0.12;

/** What is left of a passage at `time`: it starts after `delay` real seconds, and plays `length` of its file. */
export function remainder(
  { from, to, offset, speed }: Passage,
  time: number,
  pace: number,
): { delay: number; offset: number; length: number; rate: number } | null {
  const begins = Math.max(from, time);
  if (begins >= to) return null;
  return {
    delay: (begins - time) / pace,
    offset: offset + (begins - from) * speed,
    length: (to - begins) * speed,
    rate: speed * pace,
  };
}

export class Soundtrack {
  isMuted = false;
  readonly #context = new AudioContext();
  readonly #passages: [Passage, AudioBuffer][] = [];
  readonly #started = new Map<Passage, AudioBufferSourceNode>();
  /** The playhead's time and pace at a moment of the audio clock. */
  #anchor = { clock: 0, time: 0, pace: 0 };

  constructor(sounds: Sound[], complain: (text: string) => void) {
    for (const { data, passages } of sounds) {
      this.#context.decodeAudioData(fromBase64(data).buffer).then(
        (buffer) => {
          for (const passage of passages) this.#passages.push([passage, buffer]);
        },
        () => complain("This browser cannot play one of the recording's sounds"),
      );
    }
  }

  /** A browser keeps a page silent until it has been touched. */
  wake(): void {
    void this.#context.resume();
  }

  /** Call it with each picture. `pace` is zero while paused. */
  follow(time: number, pace: number): void {
    const [context, anchor] = [this.#context, this.#anchor];
    const clock = context.currentTime;
    const isHeard = pace > 0 && !this.isMuted && context.state === "running";
    if (
      !isHeard ||
      pace !== anchor.pace ||
      Math.abs((time - anchor.time) / pace - (clock - anchor.clock)) > MOST_DRIFT
    ) {
      for (const source of this.#started.values()) source.stop();
      this.#started.clear();
      this.#anchor = { clock, time, pace: isHeard ? pace : 0 };
    }
    if (!isHeard) return;
    for (const [passage, buffer] of this.#passages) {
      const left = this.#started.has(passage) ? null : remainder(passage, time, pace);
      if (!left || left.delay > LOOK_AHEAD) continue;
      const source = new AudioBufferSourceNode(context, { buffer, playbackRate: left.rate });
      source.connect(new GainNode(context, { gain: passage.volume })).connect(context.destination);
      source.start(clock + left.delay, left.offset, left.length);
      this.#started.set(passage, source);
    }
  }
}
