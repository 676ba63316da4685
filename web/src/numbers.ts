export const DEGREE = Math.PI / 180;

export const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
export const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i);
export const mix = (from: number[], to: number[], share: number): number[] =>
  from.map((value, i) => value + (to[i] - value) * share);

/** In a sorted list; -1 if all are later. */
export function lastAtOrBefore<T>(list: T[], timeOf: (item: T) => number, time: number): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(list[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}
