import type { Column, PackedTrack } from "./data";
import { clamp, fromBase64, lastAtOrBefore, mix } from "./numbers";

/** The inverse of `pack` in column.rs. */
export function unpack({ step, data }: Column): number[] {
  const values = [];
  let [value, slope, code, weight] = [0, 0, 0, 1];
  for (const byte of fromBase64(data)) {
    code += (byte & 127) * weight;
    weight *= 128;
    if (byte < 128) {
      slope += code % 2 ? -(code + 1) / 2 : code / 2;
      value += slope;
      values.push(value * step);
      [code, weight] = [0, 1];
    }
  }
  return values;
}

/** Rows of numbers over time. */
export class Track {
  times: number[];
  columns: number[][];

  constructor(packed?: PackedTrack) {
    this.times = packed ? unpack(packed.times) : [];
    this.columns = packed?.columns.map(unpack) ?? [];
  }

  push(time: number, row: number[]): void {
    if (!this.times.length) this.columns = row.map(() => []);
    this.times.push(time);
    for (const [i, value] of row.entries()) this.columns[i].push(value);
  }

  /** Keeps the row that holds at `time`, and those after it. */
  forgetBefore(time: number): void {
    const count = this.indexAt(time);
    for (const list of [this.times, ...this.columns]) list.splice(0, count);
  }

  indexAt(time: number): number {
    return Math.max(0, lastAtOrBefore(this.times, Number, time));
  }

  /** The rows either side of `time`, and how far it lies from the first to the second. */
  around(time: number): [number[], number[], number] {
    const before = this.indexAt(time);
    const after = Math.min(before + 1, this.times.length - 1);
    const share = clamp((time - this.times[before]) / (this.times[after] - this.times[before] || 1), 0, 1);
    return [this.columns.map((column) => column[before]), this.columns.map((column) => column[after]), share];
  }

  /** Null for a track with no rows. */
  at(time: number): number[] | null {
    return this.times.length ? mix(...this.around(time)) : null;
  }
}
