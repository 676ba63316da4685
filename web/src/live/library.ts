// What can be played, and a timeline for each player.

import { byId, element, isPressed, percent, setPressed, setText, styled } from "../dom";
import type { Link } from "./link";
import type { Panels, Sequence, ShowRequest } from "./protocol";
import { titleOf } from "./words";

const MOST_PLAYERS_SHOWN = 4;

type Player = Panels["players"][number];

class PlayerLane {
  readonly node: HTMLElement;
  readonly #head = element("i", { className: "head" });
  readonly #clock = element("output", { ariaLive: "off" });
  readonly #pause = element("button");
  #isPaused = false;

  constructor(
    { name: player, sequence: name }: Player,
    readonly sequence: Sequence | undefined,
    ask: (show: ShowRequest) => void,
  ) {
    const [title, length] = [titleOf(name), sequence?.length];
    const parts = (sequence?.length ? sequence.elements : []).map(({ name, kind, start, stop }) => {
      const part = element("span", { className: kind === "cue" ? "cue" : "span", title: `${kind} ${name}` }, name);
      return styled(part, { left: percent(start / (length ?? 1)), width: percent((stop - start) / (length ?? 1)) });
    });
    this.#pause.onclick = () => ask(this.#isPaused ? { resume: { player } } : { pause: { player } });
    const end = element("button", { ariaLabel: `End ${title}`, onclick: () => ask({ stop: { player } }) }, "×");
    const bar = element("div", { className: "bar" }, ...parts, ...(length ? [this.#head] : []));
    const label = element("span", { className: "name", title }, title);
    this.node = element("div", { className: "player" }, label, bar, this.#clock, this.#pause, end);
  }

  show({ state, time }: Player): void {
    const length = this.sequence?.length ?? Infinity;
    this.#isPaused = state === "paused";
    this.#head.style.left = percent(["ending", "holding"].includes(state) ? 1 : (time % length) / length);
    setText(this.#clock, `${time.toFixed(1)} s`);
    setText(this.#pause, this.#isPaused ? "resume" : "pause");
  }
}

export function addLibrary(link: Link): void {
  const ask = (show: ShowRequest) => void link.ask({ show });
  const loop = byId("loop");
  loop.onclick = () => setPressed(loop, !isPressed(loop));
  byId("stop-playing").onclick = () => ask({ stop: {} });
  const entry = (verb: string, name: string, note: string, onclick: () => void) =>
    element(
      "button",
      { ariaLabel: `${verb} ${name}`, onclick },
      element("span", { className: "name" }, name),
      element("small", {}, note),
    );

  let known: Sequence[] = [];
  let lanes = new Map<string, PlayerLane>();
  link.watch("library", ({ folder, sequences, sounds, warnings }) => {
    known = sequences;
    lanes.clear();
    const play = (sequence: string) =>
      ask({ play: { sequence, player: sequence, loops: isPressed(loop) ? "forever" : undefined } });
    const entries = sequences.map(({ name, length }) =>
      entry("Play", name, length === null ? "endless" : `${length.toFixed(1)} s`, () => play(name)),
    );
    byId("sequences").replaceChildren(...entries);
    byId("sounds").replaceChildren(...sounds.map((say) => entry("Say", say, "", () => ask({ say }))));
    byId("warnings").replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
    setText(byId("folder"), folder);
  });
  link.watch("players", (players) => {
    const shown = players.slice(-MOST_PLAYERS_SHOWN).map((player) => {
      const key = JSON.stringify([player.name, player.sequence]);
      const lane =
        lanes.get(key) ??
        new PlayerLane(
          player,
          known.find(({ name }) => name === player.sequence),
          ask,
        );
      lane.show(player);
      return [key, lane] as const;
    });
    // A button that is taken out of the document, even for a moment, loses its click.
    const isSame =
      byId("players").childElementCount === shown.length && shown.every(([, { node }]) => node.isConnected);
    if (!isSame) byId("players").replaceChildren(...shown.map(([, { node }]) => node));
    lanes = new Map(shown);
  });
}
