// Perform and keep: layers, their trim, and saving.

import { byId, element, isPressed, percent, setPressed, setText, styled } from "../dom";
import type { Link } from "./link";
import type { Panels, Part } from "./protocol";

/** All that a look moves, which is where most takes begin. */
const FIRST = ["head", "eyes", "torso"];
/** Seconds: the least that a trim leaves. */
const SHORTEST = 0.04;

export class TakePanel {
  #take: Panels["take"] = { layers: [], recording: null, is_unsaved: false };
  #layers = "";
  readonly #chips: HTMLButtonElement[];
  readonly #trim = ["trim-from", "trim-to"].map(byId<HTMLInputElement>);

  constructor(
    readonly link: Link,
    parts: Part[],
    readonly showSelf: () => void,
  ) {
    this.#chips = parts.map(({ name }) => element("button", { name }, name));
    for (const chip of this.#chips) chip.onclick = () => setPressed(chip, !isPressed(chip));
    byId("parts").append(...this.#chips);
    byId("record").onclick = () => this.toggle();
    byId("preview").onclick = () => link.ask({ show: { preview: this.#span() } });
    const [from, to] = this.#trim;
    from.oninput = () => this.#setTrim(Math.min(from.valueAsNumber, to.valueAsNumber - SHORTEST), to.valueAsNumber);
    to.oninput = () => this.#setTrim(from.valueAsNumber, Math.max(to.valueAsNumber, from.valueAsNumber + SHORTEST));
    byId("save").onsubmit = (event) => {
      event.preventDefault();
      void this.#save(byId<HTMLInputElement>("name").value.trim(), false);
    };
    byId("name").oninput = byId("keep").onclick = () => this.#say("");
    link.watch("take", (take) => this.#show(take));
  }

  get isRecording(): boolean {
    return this.#take.recording !== null;
  }

  async toggle(): Promise<void> {
    const [record, finishes] = [this.#chips.filter(isPressed).map(({ name }) => name), this.isRecording];
    const answer = await this.link.ask({ show: finishes ? "finish" : { record } });
    if (finishes || answer === undefined) this.showSelf();
    if (finishes) byId("save").scrollIntoView({ block: "nearest" });
  }

  #span(): number[] {
    return this.#trim.map(({ valueAsNumber }) => valueAsNumber);
  }

  #setTrim(from: number, to: number): void {
    [this.#trim[0].valueAsNumber, this.#trim[1].valueAsNumber] = [from, to];
    const [[start, end], length] = [this.#span(), Number(this.#trim[1].max)];
    setText(byId("trim-from-value"), `${start.toFixed(2)} s`);
    setText(byId("trim-to-value"), `${end.toFixed(2)} s`);
    byId("take-layers").style.setProperty("--from", percent(start / length));
    byId("take-layers").style.setProperty("--to", percent(end / length));
  }

  async #save(name: string, replace: boolean): Promise<void> {
    const save = { name, trim: this.#span(), replace };
    const answer = await this.link.ask<{ file?: string; confirm?: string }>({ show: { save } });
    byId("replace").onclick = () => this.#save(name, true);
    this.#say(
      answer?.confirm ?? (answer ? `Saved as ${answer.file}. It is under Play.` : ""),
      Boolean(answer?.confirm),
    );
  }

  #say(text: string, isQuestion = false): void {
    setText(byId("saved"), text);
    byId("answers").hidden = !isQuestion;
    if (text) byId(isQuestion ? "answers" : "saved").scrollIntoView({ block: "nearest" });
  }

  #show(take: Panels["take"]): void {
    const { layers, recording } = take;
    this.#take = take;
    setPressed(byId("record"), this.isRecording);
    setText(byId("record"), recording ? "Finish" : layers.length ? "Record a layer" : "Record");
    if (JSON.stringify(layers) !== this.#layers) this.#showLayers();
    this.#layers = JSON.stringify(layers);
    for (const chip of this.#chips) {
      chip.disabled = this.isRecording;
      if (recording) setPressed(chip, recording.parts.includes(chip.name));
    }
    const time = recording?.length === null ? "get ready…" : `${recording?.length.toFixed(1)} s`;
    setText(byId("clock"), recording ? time : take.is_unsaved ? "not saved" : "");
    byId<HTMLFieldSetElement>("keeping").disabled = this.isRecording;
  }

  #showLayers(): void {
    const { layers } = this.#take;
    const longest = Math.max(0, ...layers.map(({ length }) => length));
    const rows = layers.map(({ part, length }) => {
      const erase = element("button", { ariaLabel: `Erase ${part}`, type: "button" }, "×");
      erase.onclick = () => this.link.ask({ show: { erase: [part] } });
      const bar = element("div", { className: "bar" }, styled(element("i"), { width: percent(length / longest) }));
      return element("div", { className: "layer" }, element("span", { className: "name" }, part), bar, erase);
    });
    byId("take-layers").replaceChildren(...rows);
    byId("keeping").hidden = !layers.length;
    for (const input of this.#trim) input.max = String(longest);
    byId("save").scrollIntoView({ block: "nearest" });
    this.#setTrim(0, longest);
    this.#say("");
    const isNext = (name: string) => (layers.length ? layers.every(({ part }) => part !== name) : FIRST.includes(name));
    const isAny = this.#chips.some(({ name }) => isNext(name));
    for (const chip of this.#chips) setPressed(chip, isNext(chip.name) || !isAny);
  }
}
