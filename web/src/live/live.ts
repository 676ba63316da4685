// Shows a running limber, and drives it.

import { byId, element, setText } from "../dom";
import { DEGREE } from "../numbers";
import { Run } from "../run";
import { drawTimeline } from "../timeline";
import { type Clock, Viewer } from "../viewer";
import { addHandles, reachOf } from "./handles";
import { remember } from "./history";
import { addLibrary } from "./library";
import { Link, type Listener } from "./link";
import { PosePanel } from "./pose";
import type { Frame, LiveData, Panels } from "./protocol";
import { addHitting, Steering } from "./steering";
import { TakePanel } from "./take";
import { describe, sentence } from "./words";

/** Milliseconds. */
const REFUSAL_SHOWN = 6000;
const TIMELINE_PERIOD = 100;
const LOST = "Not connected, so this page cannot stop the robot. Trying again…";

export class Live implements Clock, Listener {
  readonly viewer: Viewer;
  readonly #link = new Link(this);
  readonly #steering: Steering;
  readonly #pose: PosePanel;
  readonly #take: TakePanel;
  /** The newest of this connection. */
  #frame?: Frame;
  #isAsking = false;
  #players: Panels["players"] = [];
  #timelineDrawn = 0;
  #refusalTimer = 0;

  constructor({ robot, robot_name, live }: LiveData) {
    document.title = `${robot_name} · limber live`;
    const [run, link] = [new Run(robot), this.#link];
    remember(run, live.first);
    const azimuth = Math.round(run.headingAt(run.end) / DEGREE) - 35;
    const distance = Math.max(2.6 * robot.height, 4.2 * reachOf(run));
    this.viewer = new Viewer(run, this, { azimuth, elevation: 12, distance, plots: false });
    const look = addHandles(this.viewer, link, live).find(({ kind }) => kind === "look");
    this.#steering = new Steering(link, live.abilities, robot.height, look, () => this.#frame?.stopped || this.#stop());
    this.#pose = new PosePanel(link, robot.joints, live.parts);
    this.#take = new TakePanel(link, live.parts, () => this.#showTab("take"));
    addHitting(this.viewer, link, !live.has_hardware);
    addLibrary(link);
    this.#addControls();
    this.#watchPanels(run);
  }

  #addControls(): void {
    const { keys } = this.viewer;
    // On the press, since a finger that slips makes no click.
    byId("stop").onpointerdown = byId("stop").onclick = () => this.#stop();
    byId("release").onclick = () => this.#link.ask("release");
    const isText = (target: unknown) => target instanceof HTMLInputElement && target.type === "text";
    const isStop = ({ key, target }: KeyboardEvent) => key === "Escape" || (key === " " && !isText(target));
    const press = (event: KeyboardEvent) => {
      if (!isStop(event)) return;
      // Space must never press the button that has the focus, which may be the release.
      if (event.key === " ") event.preventDefault();
      if (event.type === "keydown") this.#stop();
    };
    for (const type of ["keydown", "keyup"] as const) addEventListener(type, press, { capture: true });
    keys.r = ({ repeat }) => repeat || this.#take.toggle();
    // They belong to the slider or the target that has the focus.
    for (const key of ["arrowup", "arrowdown"]) delete keys[key];
    for (const tab of byId("tabs").querySelectorAll("button")) tab.onclick = () => this.#showTab(tab.name);
  }

  #watchPanels(run: Run): void {
    const lists = { problems: [] as string[], errors: [] as string[] };
    const list = (changes: Partial<typeof lists>) => {
      const { problems, errors } = Object.assign(lists, changes);
      const texts = [...problems, ...errors.map((error) => `Not loaded: ${error}`)];
      byId("problems").replaceChildren(...texts.map((text) => element("li", {}, sentence(text))));
    };
    this.#link.watch("problems", (problems) => list({ problems }));
    this.#link.watch("library", ({ errors }) => list({ errors }));
    this.#link.watch("terrain", (terrain) => Object.assign(run, { terrain }));
    this.#link.watch("cues", (cues) => Object.assign(run, { cues: cues.reverse() }));
    this.#link.watch("players", (players) => {
      this.#players = players;
    });
  }

  #showTab(name: string): void {
    for (const tab of byId("tabs").querySelectorAll("button")) {
      tab.setAttribute("aria-selected", String(tab.name === name));
      byId(tab.name).hidden = tab.name !== name;
    }
  }

  #stop(): void {
    void this.#link.stop();
    this.#steering.letGo();
  }

  connected(isConnected: boolean): void {
    this.#frame = undefined;
    this.#steering.letGo();
    if (isConnected) {
      this.viewer.run.terrain = null;
      void this.#fetchFrame();
    } else this.#showState("lost", LOST);
  }

  refused(why: string): void {
    Object.assign(byId("refusal"), { textContent: sentence(why), hidden: false });
    clearTimeout(this.#refusalTimer);
    this.#refusalTimer = window.setTimeout(() => Object.assign(byId("refusal"), { hidden: true }), REFUSAL_SHOWN);
  }

  #showState(state: "lost" | "stopped" | "running", text: string): void {
    document.body.dataset.state = state;
    setText(byId("headline"), text);
    byId("release").hidden = state !== "stopped";
    for (const id of ["panels", "handles", "record", "players", "stick"]) byId(id).inert = state === "lost";
  }

  /** Each picture asks for the next frame, so a slow or hidden page is sent no more than it draws. */
  async #fetchFrame(): Promise<void> {
    if (this.#isAsking) return;
    this.#isAsking = true;
    const frame = await this.#link.ask<Frame>({ frame: { panels: true } });
    this.#isAsking = false;
    if (frame) {
      if (frame.stopped && !this.#frame?.stopped) this.#steering.letGo();
      remember(this.viewer.run, frame, this.#frame);
      this.#frame = frame;
      this.#showState(frame.stopped ? "stopped" : "running", describe(frame, this.#players, this.#take.isRecording));
    }
    if (this.#frame) this.viewer.requestFrame();
  }

  isStill(): boolean {
    return false;
  }

  advance(now: number): void {
    const { run, settings } = this.viewer;
    settings.t = run.end;
    if (!this.#frame) return;
    void this.#fetchFrame();
    this.#pose.show(this.#frame.positions);
    if (now - this.#timelineDrawn < TIMELINE_PERIOD) return;
    this.#timelineDrawn = now;
    drawTimeline(run);
  }
}
