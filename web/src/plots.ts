// One lane for each chosen joint: its command over time, between its limits.

import type { Joint } from "./data";
import { byId, clearedPen, element, showChoice, styled, THEME } from "./dom";
import { clamp, DEGREE } from "./numbers";
import type { Run } from "./run";
import type { Change, Settings } from "./settings";

const LANE_COLOURS = ["#7fb8ff", "#f59ad0", "#c5e478", "#ffd08a", "#8be9e0"];

/** What people read a joint's position in, and how many of those make a radian or a metre. */
export const unitOf = ({ slides }: Joint): [string, number] => (slides ? [" mm", 1000] : ["°", 1 / DEGREE]);

interface Series {
  values: number[];
  /** Null where there is none. */
  limits: (number | null)[];
  unit: string;
  low: number;
  high: number;
  /** That of the run, which moves on while it is live. */
  end: number;
}

function seriesOf({ robot, tracks, end }: Run, id: number, quantity: string): Series {
  const [joint, { times, columns }] = [robot.joints[id], tracks.positions];
  const [[unit, factor], isRate] = [unitOf(joint), quantity === "velocity"];
  const values = columns[id].map((position, i, column) => {
    const [from, to] = [Math.max(i - 1, 0), Math.min(i + 1, column.length - 1)];
    return factor * (isRate ? (column[to] - column[from]) / (times[to] - times[from] || 1) : position);
  });
  const ends = isRate ? [-joint.velocity, joint.velocity] : [joint.lower, joint.upper];
  const limits = ends.map((limit) => (limit === null ? null : limit * factor));
  const all = values.concat(limits.filter((limit) => limit !== null));
  const low = all.reduce((a, b) => Math.min(a, b));
  return {
    values,
    limits,
    unit: isRate ? `${unit}/s` : unit,
    low,
    high: all.reduce((a, b) => Math.max(a, b), low + 1),
    end,
  };
}

class Lane {
  readonly node: HTMLElement;
  readonly #canvas = element("canvas");
  readonly #readout = element("output", { ariaLive: "off" });
  #series?: Series;
  /** The same joint's in the other run. */
  #twin?: Series;
  #axis = [0, 1];

  constructor(
    readonly run: Run,
    readonly id: number,
    readonly colour: string,
    seek: (time: number) => void,
    remove: () => void,
  ) {
    const [{ name }, canvas] = [run.robot.joints[id], this.#canvas];
    const label = styled(element("span", { className: "name", title: name }, name), { color: colour });
    const close = element("button", { ariaLabel: `Remove ${name}`, onclick: remove }, "×");
    const gutter = element("div", { className: "gutter" }, close, label, this.#readout);
    this.node = element("div", { className: "lane" }, gutter, canvas);

    // A drag keeps the axis that it began on, or a window that follows the time would run away.
    canvas.onpointerdown = (down) => {
      const [start, span] = this.#axis;
      canvas.setPointerCapture(down.pointerId);
      canvas.onpointermove = (event) => seek(start + (span * event.offsetX) / canvas.clientWidth);
      canvas.onpointermove(down);
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
    };
  }

  show({ t, window, quantity }: Settings): void {
    const [{ run }, { positions }] = [this, this.run.tracks];
    if (this.#series?.end !== run.end) this.#series = seriesOf(run, this.id, quantity);
    const { values, limits, unit, low, high } = this.#series;
    const span = Math.min(window, run.end - run.start) || 1;
    const start = clamp(t - span / 2, run.start, Math.max(run.end - span, run.start));
    this.#axis = [start, span];
    const { pen, width, height } = clearedPen(this.#canvas);
    const x = (at: number) => (width * (at - start)) / span;
    const y = (value: number) => 4 + ((height - 8) * (high - value)) / (high - low);

    Object.assign(pen, { strokeStyle: `${THEME.hit}70`, fillStyle: THEME.dim, lineWidth: 1, textAlign: "right" });
    pen.setLineDash([3, 4]);
    limits.forEach((limit, isUpper) => {
      if (limit === null) return;
      pen.beginPath();
      for (const end of [0, width]) pen.lineTo(end, Math.round(y(limit)) + 0.5);
      pen.stroke();
      pen.fillText(limit.toFixed(0) + unit, width - 2, y(limit) + (isUpper ? 11 : -3));
    });
    pen.setLineDash([]);

    const curve = ({ tracks: { positions } }: Run, values: number[], strokeStyle: string) => {
      pen.beginPath();
      const last = Math.min(positions.indexAt(start + span) + 1, values.length - 1);
      for (let i = positions.indexAt(start); i <= last; i++) pen.lineTo(x(positions.times[i]), y(values[i]));
      Object.assign(pen, { strokeStyle, lineWidth: 1.4, lineJoin: "round" }).stroke();
    };
    const twin = run.other?.idOf(run.robot.joints[this.id].name) ?? -1;
    if (run.other && twin >= 0) {
      this.#twin ??= seriesOf(run.other, twin, quantity);
      curve(run.other, this.#twin.values, THEME.aim);
    }
    curve(run, values, this.colour);

    const value = values[positions.indexAt(t)];
    Object.assign(pen, { fillStyle: THEME.text }).fillRect(x(t) - 0.5, 0, 1, height);
    pen.beginPath();
    pen.arc(x(t), y(value), 3, 0, 2 * Math.PI);
    pen.fill();
    this.#readout.textContent = value.toFixed(1) + unit;
  }
}

export class Plots {
  #lanes: Lane[] = [];
  #chosen = "";

  constructor(
    readonly run: Run,
    readonly settings: Settings,
    readonly change: Change,
  ) {
    const names = run.robot.joints.map(({ name }) => name);
    const [picker, quantity, window] = ["add-joint", "quantity", "window"].map(byId<HTMLSelectElement>);
    picker.append(new Option("add a joint…"), ...names.map((name) => new Option(name)));
    picker.onchange = () => {
      change({ joints: [...new Set([...settings.joints, names[picker.selectedIndex - 1]])] });
      picker.selectedIndex = 0;
    };
    quantity.onchange = () => change({ quantity: quantity.value });
    window.onchange = () => change({ window: Number(window.value) });
  }

  show(): void {
    const { plots, joints, quantity, window } = this.settings;
    byId("plots").hidden = !plots;
    if (!plots) return;
    const chosen = JSON.stringify([joints, quantity]);
    if (chosen !== this.#chosen) this.#buildLanes();
    this.#chosen = chosen;
    showChoice(byId("window"), window, `${window} s`);
    for (const lane of this.#lanes) lane.show(this.settings);
  }

  #buildLanes(): void {
    const { run, settings, change } = this;
    this.#lanes = settings.joints.flatMap((name, i) => {
      const id = run.idOf(name);
      const remove = () => change({ joints: settings.joints.filter((other) => other !== name) });
      return id < 0 ? [] : [new Lane(run, id, LANE_COLOURS[i % LANE_COLOURS.length], (t) => change({ t }), remove)];
    });
    byId("lanes").replaceChildren(...this.#lanes.map(({ node }) => node));
    byId<HTMLSelectElement>("quantity").value = settings.quantity;
  }
}
