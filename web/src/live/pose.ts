// A slider for each joint that a clip may move. One that has been touched holds its joint there.

import type { Joint } from "../data";
import { byId, element, setText } from "../dom";
import { unitOf } from "../plots";
import type { Link } from "./link";
import type { Part } from "./protocol";

interface Row {
  id: number;
  slider: HTMLInputElement;
  readout: HTMLElement;
  release: HTMLButtonElement;
}

export class PosePanel {
  readonly #rows: Row[] = [];
  readonly #changes = new Map<string, number | null>();
  #held = new Map<string, number>();
  #touched?: HTMLElement;

  constructor(
    link: Link,
    readonly joints: Joint[],
    parts: Part[],
  ) {
    const send = link.stream(() => {
      const pose = Object.fromEntries(this.#changes);
      this.#changes.clear();
      return { show: { pose } };
    });
    const set = (names: string[], position: number | null) => {
      for (const name of names) {
        this.#changes.set(name, position);
        if (position !== null) this.#held.set(name, position);
      }
      void send();
    };
    for (const part of parts) {
      byId("joints").append(element("h2", {}, part.name), ...part.joints.map((id) => this.#addRow(id, set)));
    }
    byId("release-pose").onclick = () => set([...this.#held.keys()], null);
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => {
        this.#touched = undefined;
      });
    }
    link.watch("pose", (pose) => {
      this.#held = new Map(Object.entries(pose));
    });
  }

  #addRow(id: number, set: (names: string[], position: number | null) => void): HTMLElement {
    const { name, lower, upper, slides } = this.joints[id];
    const end = slides ? 1 : Math.PI;
    const slider = element("input", {
      type: "range",
      min: `${lower ?? -end}`,
      max: `${upper ?? end}`,
      step: "any",
      ariaLabel: name,
    });
    slider.oninput = () => set([name], slider.valueAsNumber);
    slider.onpointerdown = () => {
      this.#touched = slider;
    };
    const release = element("button", { ariaLabel: `Let go of ${name}`, onclick: () => set([name], null) }, "×");
    const readout = element("output", { ariaLive: "off" });
    this.#rows.push({ id, slider, readout, release });
    return element(
      "div",
      { className: "joint" },
      element("span", { className: "name", title: name }, name),
      readout,
      slider,
      release,
    );
  }

  show(positions: number[]): void {
    if (byId("pose").hidden) return;
    for (const { id, slider, readout, release } of this.#rows) {
      const [held, [unit, factor]] = [this.#held.get(this.joints[id].name), unitOf(this.joints[id])];
      if (slider !== this.#touched) slider.valueAsNumber = held ?? positions[id];
      release.disabled = held === undefined;
      setText(readout, `${Math.round(positions[id] * factor)}${unit}`);
    }
    byId<HTMLButtonElement>("release-pose").disabled = !this.#held.size;
  }
}
