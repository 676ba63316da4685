// Plays a recording.

import type { Recorded } from "./data";
import { byId, element, setPressed, showChoice } from "./dom";
import { clamp } from "./numbers";
import { Run } from "./run";
import { Soundtrack } from "./sound";
import { drawTimeline, listEvents } from "./timeline";
import { type Clock, type Keys, Viewer } from "./viewer";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

export class Player implements Clock {
  readonly viewer: Viewer;
  readonly #slider = byId<HTMLInputElement>("time");
  readonly #speed = byId<HTMLSelectElement>("speed");
  #sound?: Soundtrack;
  #isPlaying = false;
  #lastFrame: number | null = null;

  constructor(data: Recorded) {
    document.title = `${data.bag_name} · limber`;
    this.viewer = new Viewer(Run.of(data), this);
    const { run, change, keys } = this.viewer;
    Object.assign(keys, this.#keys());
    byId("play").onclick = () => this.#play(!this.#isPlaying);
    this.#speed.append(...SPEEDS.map((speed) => new Option(`${speed}×`, `${speed}`)));
    this.#speed.onchange = () => change({ speed: Number(this.#speed.value) });
    this.#slider.max = String(run.end);
    this.#slider.oninput = () => change({ t: this.#slider.valueAsNumber });
    this.#slider.onpointerdown = () => this.#play(false);
    addEventListener("hashchange", () => this.#play(false));
    new ResizeObserver(() => drawTimeline(run, (t) => change({ t }))).observe(byId("bands"));
    this.#addSound(data);
    // An address that names a moment asks for a still.
    this.#play(!/[#&]t=/.test(location.hash) && !matchMedia("(prefers-reduced-motion)").matches);
  }

  #addSound({ sounds }: Recorded): void {
    if (!sounds?.length) return;
    const button = element("button", { name: "mute", title: "Mute (M)" }, "mute");
    const sound = new Soundtrack(sounds, (title) => Object.assign(button, { title, textContent: "mute (!)" }));
    const toggle = () => {
      sound.isMuted = !sound.isMuted;
      setPressed(button, sound.isMuted);
    };
    [this.#sound, button.onclick, this.viewer.keys.m] = [sound, toggle, toggle];
    setPressed(button, false);
    byId("layers").prepend(button);
    for (const type of ["pointerup", "keydown"]) addEventListener(type, () => sound.wake());
    // A hidden tab draws nothing, and its playhead waits.
    document.addEventListener("visibilitychange", () => sound.follow(0, 0));
  }

  #keys(): Keys {
    const { run, settings, change } = this.viewer;
    const jump = (t: number) => {
      this.#play(false);
      change({ t });
    };
    const step = ({ shiftKey }: KeyboardEvent) => (shiftKey ? 1 : 0.02);
    const times = listEvents(run).map(({ time }) => time);
    const faster = () => change({ speed: SPEEDS.find((speed) => speed > settings.speed) ?? settings.speed });
    return {
      " ": () => this.#play(!this.#isPlaying),
      arrowleft: (event) => jump(settings.t - step(event)),
      arrowright: (event) => jump(settings.t + step(event)),
      "[": () => jump(times.findLast((time) => time < settings.t - 1e-3) ?? 0),
      "]": () => jump(times.find((time) => time > settings.t + 1e-3) ?? run.end),
      home: () => jump(0),
      end: () => jump(run.end),
      "-": () => change({ speed: SPEEDS.findLast((speed) => speed < settings.speed) ?? settings.speed }),
      "+": faster,
      "=": faster,
    };
  }

  #play(isPlaying: boolean): void {
    const { run, settings, change } = this.viewer;
    if (isPlaying && settings.t >= run.end) settings.t = 0;
    if (isPlaying !== this.#isPlaying) change({});
    [this.#isPlaying, this.#lastFrame] = [isPlaying, null];
    byId("play").setAttribute("aria-label", isPlaying ? "Pause" : "Play");
  }

  isStill(): boolean {
    return !this.#isPlaying;
  }

  advance(now: number): void {
    const { run, settings } = this.viewer;
    if (this.#isPlaying) {
      // A long gap is a hidden tab, which should carry on from where it was.
      settings.t += clamp((now - (this.#lastFrame ?? now)) / 1000, 0, 0.5) * settings.speed;
      this.#lastFrame = now;
      if (settings.t >= run.end) this.#play(false);
      this.viewer.requestFrame();
    }
    settings.t = clamp(settings.t, 0, run.end);
    this.#sound?.follow(settings.t, this.#isPlaying ? settings.speed : 0);
    this.#slider.valueAsNumber = settings.t;
    byId("clock").textContent = `${settings.t.toFixed(2)} / ${run.end.toFixed(1)} s`;
    showChoice(this.#speed, settings.speed, `${settings.speed}×`);
  }
}
