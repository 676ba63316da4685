// What the page shows, and how that is kept in the address's fragment: #t=3.2&azimuth=90&strobe=6

export interface Settings {
  t: number;
  speed: number;
  /** In degrees, like the elevation. */
  azimuth: number;
  elevation: number;
  distance: number;
  pan: number[];
  follow: boolean;
  strobe: number;
  span: number;
  terrain: boolean;
  targets: boolean;
  footsteps: boolean;
  shapes: boolean;
  /** The other run is drawn in its true place, not beside this one. */
  overlay: boolean;
  plots: boolean;
  joints: string[];
  quantity: string;
  window: number;
}

type Key = keyof Settings;
export type Change = (changes: Partial<Settings>) => void;

/** The value that `text` gives for a key, or undefined if it is not a valid one. */
function parseValue(key: Key, text: string, fallback: Settings[Key]): Settings[Key] | undefined {
  const parts = text.split(",").filter(Boolean).map(decodeURIComponent);
  const numbers = parts.map(Number);
  if (key === "joints") return parts;
  if (key === "quantity") return ["position", "velocity"].find((quantity) => quantity === text);
  if (!numbers.every(Number.isFinite) || numbers.length !== (key === "pan" ? 3 : 1)) return undefined;
  if (key === "pan") return numbers;
  if (typeof fallback === "boolean") return numbers[0] !== 0;
  return ["t", "azimuth", "elevation"].includes(key) || numbers[0] > 0 ? numbers[0] : undefined;
}

export function fromFragment(fragment: string, defaults: Settings): Settings {
  const settings = { ...defaults };
  for (const pair of fragment.slice(1).split("&")) {
    const [key, text = ""] = pair.split("=") as [Key, string?];
    if (!Object.hasOwn(defaults, key)) continue;
    try {
      Object.assign(settings, { [key]: parseValue(key, text, defaults[key]) ?? defaults[key] });
    } catch (error) {
      // A malformed escape leaves that key at its default, as any other invalid value does.
      if (!(error instanceof URIError)) throw error;
    }
  }
  return settings;
}

export function toFragment(settings: Settings, defaults: Settings): string {
  const part = (value: unknown) =>
    typeof value === "string" ? encodeURIComponent(value) : Number(Number(value).toFixed(3));
  const text = (value: Settings[Key]) => [value].flat().map(part).join(",");
  const changed = (Object.keys(defaults) as Key[]).filter((key) => text(settings[key]) !== text(defaults[key]));
  return `#${changed.map((key) => `${key}=${text(settings[key])}`).join("&")}`;
}
