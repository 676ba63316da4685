// What a recording and a live run share: the picture, the status, the plots, and the view's buttons and keys.

import { WebGLRenderer } from "three";
import { Camera } from "./camera";
import { byId, element, isTyping, pixelRatio, setPressed, showNotice, styled } from "./dom";
import { DEGREE } from "./numbers";
import { Plots } from "./plots";
import { type Run, vector } from "./run";
import { Scene } from "./scene";
import { type Change, fromFragment, type Settings, toFragment } from "./settings";
import { showStatus } from "./status";

const STROBE_POSES = 6;
const TOGGLES = ["terrain", "targets", "footsteps", "shapes", "overlay", "strobe", "follow", "plots"] as const;
const NO_WEBGL =
  "The 3D view needs WebGL 2, which this browser does not offer. Turn on hardware acceleration in its " +
  "settings, or open the page in another browser. All the rest works without it.";

/** By `key`, in lower case. */
export type Keys = Record<string, (event: KeyboardEvent) => void>;

/** What the time is: a playhead, or the present. */
export interface Clock {
  /** Before each picture. `now` is in milliseconds. */
  advance(now: number): void;
  /** Whether the address should name the moment. */
  isStill(): boolean;
}

export class Viewer {
  readonly defaults: Settings;
  readonly settings: Settings;
  readonly camera: Camera;
  readonly scene: Scene;
  readonly keys: Keys;
  /** Stands in for the labels of the targets, once the camera is set. */
  placeHandles?: () => void;
  readonly #plots: Plots;
  readonly #toggles: [(typeof TOGGLES)[number], HTMLElement][];
  readonly #renderer = this.#startRenderer();
  #isFrameRequested = false;
  #fragmentTimer = 0;

  constructor(
    readonly run: Run,
    readonly clock: Clock,
    preferences: Partial<Settings> = {},
  ) {
    const { height, plotted, joints, walks } = run.robot;
    this.defaults = {
      ...{ t: 0, speed: 1, strobe: 1, span: 2, elevation: 16, distance: 2.7 * height, pan: [0, 0, 0], follow: true },
      ...{ terrain: true, targets: true, footsteps: true, shapes: false, overlay: false, plots: innerHeight > 560 },
      ...{ joints: plotted.map((id) => joints[id].name), quantity: "position", window: Infinity },
      azimuth: Math.round(run.headingAt(run.start) / DEGREE) - (run.sourceAt(0) || run.other ? 20 : 50),
      ...preferences,
    };
    this.settings = fromFragment(location.hash, this.defaults);
    this.camera = new Camera(byId("scene"), this.settings, height, this.change);
    this.scene = new Scene(run);
    this.#plots = new Plots(run, this.settings, this.change);
    const lacks = [walks || "footsteps", run.other || "overlay"];
    this.#toggles = TOGGLES.filter((name) => !lacks.includes(name)).map((name) => [
      name,
      element("button", { name, onclick: () => this.#toggle(name) }, name),
    ]);
    // A modal one would switch the stop button off.
    const help = () => byId<HTMLDialogElement>("help").show();
    const helpButton = element("button", { ariaLabel: "Controls", onclick: help }, "?");
    byId("layers").append(...this.#toggles.map(([, button]) => button), helpButton);
    this.keys = { ...this.#viewKeys(), "?": help };
    addEventListener("keydown", ({ key }) => key === "Escape" && byId<HTMLDialogElement>("help").close());
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("hashchange", () => this.change(fromFragment(location.hash, this.defaults)));
    new ResizeObserver(() => this.requestFrame()).observe(byId("stage"));
  }

  #startRenderer(): WebGLRenderer | null {
    const canvas = byId<HTMLCanvasElement>("scene");
    const context = canvas.getContext("webgl2", { alpha: false });
    if (!context) {
      showNotice(NO_WEBGL);
      return null;
    }
    const renderer = new WebGLRenderer({ canvas, context });
    renderer.shadowMap.enabled = true;
    canvas.addEventListener("webglcontextlost", () =>
      showNotice("The browser has paused the 3D view. Reload the page if it does not come back."),
    );
    canvas.addEventListener("webglcontextrestored", () => {
      showNotice("");
      this.requestFrame();
    });
    return renderer;
  }

  #viewKeys(): Keys {
    const { camera, change, run, settings } = this;
    const { azimuth, elevation, distance, pan } = this.defaults;
    /** In degrees, from the way that the robot faces now. */
    const viewFrom = (bearing: number, up: number) => () =>
      change({ azimuth: run.headingAt(settings.t) / DEGREE + bearing, elevation: up });
    return {
      arrowup: () => camera.zoom(0.9),
      arrowdown: () => camera.zoom(1 / 0.9),
      a: () => camera.orbit(-5, 0),
      d: () => camera.orbit(5, 0),
      w: () => camera.orbit(0, 5),
      s: () => camera.orbit(0, -5),
      1: viewFrom(0, 5),
      2: viewFrom(-90, 5),
      3: viewFrom(180, 89),
      0: () => change({ azimuth, elevation, distance, pan, follow: true }),
      f: () => this.#toggle("follow"),
      c: () => this.#toggle("shapes"),
      o: () => this.#toggle("strobe"),
      p: () => this.#toggle("plots"),
    };
  }

  #press(event: KeyboardEvent): void {
    const pressesButton = event.key === " " && event.target instanceof HTMLButtonElement;
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    const key = event.key.toLowerCase();
    if (isTaken || pressesButton || isTyping(event) || !Object.hasOwn(this.keys, key)) return;
    event.preventDefault();
    this.keys[key](event);
  }

  #toggle(name: (typeof TOGGLES)[number]): void {
    const { settings } = this;
    // A camera that stops following stays where it is.
    if (name === "follow")
      settings.pan = settings.follow ? vector(settings.pan).add(this.camera.subject).toArray() : [0, 0, 0];
    this.change(name === "strobe" ? { strobe: settings.strobe > 1 ? 1 : STROBE_POSES } : { [name]: !settings[name] });
  }

  readonly change: Change = (changes) => {
    Object.assign(this.settings, changes);
    this.requestFrame();
    // Browsers limit how often the address may change. While playing it names no moment, so a reload plays.
    clearTimeout(this.#fragmentTimer);
    this.#fragmentTimer = window.setTimeout(() => {
      const t = this.clock.isStill() ? this.settings.t : 0;
      history.replaceState(null, "", toFragment({ ...this.settings, t }, this.defaults));
    }, 300);
  };

  /** Nothing is drawn unless the time or the view has changed. */
  requestFrame(): void {
    if (this.#isFrameRequested) return;
    this.#isFrameRequested = true;
    requestAnimationFrame((now) => {
      this.#isFrameRequested = false;
      this.draw(now);
    });
  }

  draw(now: number): void {
    const { settings, camera, scene } = this;
    this.clock.advance(now);
    showStatus(this.run, settings.t);
    for (const [name, button] of this.#toggles)
      setPressed(button, name === "strobe" ? settings.strobe > 1 : settings[name]);
    this.#plots.show();
    scene.arrange(settings, camera, !this.placeHandles);
    this.placeHandles?.();
    const labels = scene.markers.labels.flatMap(({ text, point, colour }) => {
      const place = camera.project(point);
      return place
        ? [styled(element("span", {}, text), { left: `${place[0]}px`, top: `${place[1]}px`, color: colour })]
        : [];
    });
    byId("labels").replaceChildren(...labels);
    const { canvas } = camera;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(
      (side) => Math.ceil(side * pixelRatio()) || 1,
    );
    if (canvas.width !== width || canvas.height !== height) this.#renderer?.setSize(width, height, false);
    this.#renderer?.render(scene.tree, camera.lens);
  }
}
