// What the page shows, and how that is kept in the address's fragment: #t=3.2&azimuth=90&strobe=6

function defaultState(recording) {
  const { height, plotted, joints } = recording.robot;
  const [forwardX, forwardY] = recording.linksAt(0)[0];
  return {
    t: 0,
    speed: 1,
    azimuth: Math.round(Math.atan2(forwardY, forwardX) / DEGREE) - (recording.sourceAt(0) ? 20 : 50),
    elevation: 16,
    distance: 2.7 * height,
    pan: [0, 0, 0],
    follow: true,
    strobe: 1,
    span: 2,
    terrain: true,
    targets: true,
    footsteps: true,
    shapes: false,
    plots: innerHeight > 560,
    joints: plotted.map((id) => joints[id].name),
    quantity: "position",
    window: Infinity,
  };
}

/** The value that `text` gives for a key, or undefined if it is not a valid one. */
function parseValue(key, text, fallback) {
  const parts = text.split(",").filter(Boolean).map(decodeURIComponent);
  const numbers = parts.map(Number);
  if (key === "joints") return parts;
  if (key === "quantity") return ["position", "velocity"].find((quantity) => quantity === text);
  if (!numbers.every(Number.isFinite) || numbers.length !== (key === "pan" ? 3 : 1)) return undefined;
  if (key === "pan") return numbers;
  if (typeof fallback === "boolean") return numbers[0] !== 0;
  return ["t", "azimuth", "elevation"].includes(key) || numbers[0] > 0 ? numbers[0] : undefined;
}

function readFragment(defaults) {
  const state = { ...defaults };
  for (const [key, text = ""] of location.hash.slice(1).split("&").map((pair) => pair.split("="))) {
    try {
      if (Object.hasOwn(defaults, key)) state[key] = parseValue(key, text, defaults[key]) ?? defaults[key];
    } catch (error) {
      // A malformed escape leaves that key at its default, as any other invalid value does.
      if (!(error instanceof URIError)) throw error;
    }
  }
  return state;
}

function writeFragment(state, defaults) {
  const part = (value) => (typeof value === "string" ? encodeURIComponent(value) : Number(Number(value).toFixed(3)));
  const text = (value) => [value].flat().map(part).join(",");
  const changed = Object.keys(defaults).filter((key) => text(state[key]) !== text(defaults[key]));
  history.replaceState(null, "", `#${changed.map((key) => `${key}=${text(state[key])}`).join("&")}`);
}
