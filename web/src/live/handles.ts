// The targets, as buttons over the picture that can be dragged.

import { Plane, Vector3 } from "three";
import { type Place, TARGETS, type Target } from "../data";
import { byId, element, isPressed, setPressed, styled, THEME } from "../dom";
import { clamp } from "../numbers";
import type { Run } from "../run";
import type { Viewer } from "../viewer";
import type { Link } from "./link";
import type { LiveData } from "./protocol";

const NAMES = { look: "look", aim: "aim", left: "left hand", right: "right hand" };
/** Pixels: how far a handle keeps from the picture's edge, and how far an arrow key moves it. */
const MARGIN = 26;
const NUDGE = 12;
const ARROWS: Record<string, number[]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
/** Milliseconds after a move for which it is drawn where it was put, and not where limber last had it. */
const ECHO = 300;

/** How far ahead of the robot a target starts. */
export const reachOf = ({ robot }: Run): number => Math.max(0.42 * robot.height, 0.22);

export class Handle {
  readonly #node: HTMLButtonElement;
  readonly #chip: HTMLButtonElement;
  readonly #send: () => void;
  /** Where it was last put; null once it is let go. */
  #wanted: Vector3 | null = null;
  #movedAt = -Infinity;
  /** Where it is drawn, in the world and on the canvas. */
  #point = new Vector3();
  #place = [0, 0];

  constructor(
    readonly kind: Target,
    readonly origin: Place,
    readonly viewer: Viewer,
    link: Link,
  ) {
    const name = NAMES[kind];
    this.#send = link.stream(() => ({ target: { kind, point: this.#wanted?.toArray() ?? null } }));
    const title = "Drag it. Scroll on it for nearer or further. Double-click to let go.";
    const node = element("button", { id: `handle-${kind}`, ariaLabel: `Move the ${name} target`, title });
    node.append(element("span", {}, name));
    this.#chip = element("button", { onclick: () => this.#put(isPressed(this.#chip) ? null : this.#point) }, name);
    this.#node = styled(node, { color: THEME[kind] });
    byId("handles").append(node);
    byId("targets").append(this.#chip);
    this.#chip.style.setProperty("--accent", THEME[kind]);

    node.onpointerdown = (down) => {
      const [x, y] = this.#place;
      node.setPointerCapture(down.pointerId);
      node.onpointermove = ({ clientX, clientY }) =>
        this.#moveTo(x + clientX - down.clientX, y + clientY - down.clientY);
    };
    // Where a browser has it, it comes at once, and not with the next picture.
    node.addEventListener("pointerrawupdate", (event) => node.onpointermove?.(event as PointerEvent));
    node.onlostpointercapture = () => {
      node.onpointermove = null;
    };
    node.ondblclick = () => this.#put(null);
    node.onwheel = (event) => {
      event.preventDefault();
      const { eye } = viewer.camera;
      this.#put(eye.lerp(this.#point, Math.exp(-0.02 * Math.sign(event.deltaY))));
    };
    node.onkeydown = (event) => {
      const [right, down] = ARROWS[event.key] ?? [];
      if (right === undefined) return;
      event.preventDefault();
      this.nudge(NUDGE * right, NUDGE * down);
    };
  }

  /** By pixels. */
  nudge(right: number, down: number): void {
    this.#moveTo(this.#place[0] + right, this.#place[1] + down);
  }

  #within([x, y]: number[]): [number, number] {
    const { clientWidth, clientHeight } = this.viewer.camera.canvas;
    return [clamp(x, MARGIN, clientWidth - MARGIN), clamp(y, MARGIN, clientHeight - MARGIN)];
  }

  /** It keeps its depth; one that is behind the camera comes back to the robot's. */
  #moveTo(x: number, y: number): void {
    const { camera } = this.viewer;
    const through = camera.project(this.#point) ? this.#point.clone().sub(camera.subject) : new Vector3();
    const plane = new Plane().setFromNormalAndCoplanarPoint(camera.lens.getWorldDirection(new Vector3()), through);
    this.#place = this.#within([x, y]);
    const point = camera.cast(this.#place[0], this.#place[1]).ray.intersectPlane(plane, new Vector3());
    if (point) this.#put(point.add(camera.subject));
  }

  #put(point: Vector3 | null): void {
    [this.#wanted, this.#point, this.#movedAt] = [point, point ?? this.#point, performance.now()];
    this.#send();
    this.viewer.requestFrame();
  }

  /** Without a target, a hand's is on the hand, and any other is ahead of the robot. */
  #home(): Vector3 {
    const { run } = this.viewer;
    if (this.kind === "left" || this.kind === "right") return run.placeAt(this.origin, run.end);
    const from = run.placeAt(this.kind === "aim" ? run.robot.chest : this.origin, run.end);
    const heading = run.headingAt(run.end);
    const ahead = new Vector3(Math.cos(heading), Math.sin(heading), this.kind === "aim" ? -0.1 : 0);
    return from.addScaledVector(ahead, reachOf(run));
  }

  show(): void {
    const { run, camera, settings } = this.viewer;
    const isFresh = this.#node.onpointermove !== null || performance.now() - this.#movedAt < ECHO;
    const [own, aim] = [this.kind, "aim" as const].map((kind) => run.rayAt(kind, run.end)?.target);
    // With no target of its own, the gaze goes to the aim's.
    const target = this.kind === "look" && aim && own?.equals(aim) ? undefined : own;
    this.#point = (isFresh && this.#wanted?.equals(this.#point) ? this.#point : target) ?? this.#home();
    this.#place = this.#within(camera.project(this.#point) ?? [camera.canvas.clientWidth / 2, Infinity]);
    styled(this.#node, { left: `${this.#place[0]}px`, top: `${this.#place[1]}px` }).hidden = !settings.targets;
    for (const button of [this.#node, this.#chip]) setPressed(button, target !== undefined);
  }
}

export function addHandles(viewer: Viewer, link: Link, { targets }: LiveData["live"]): Handle[] {
  const handles = TARGETS.flatMap((kind) => (targets[kind] ? [new Handle(kind, targets[kind], viewer, link)] : []));
  viewer.placeHandles = () => {
    for (const handle of handles) handle.show();
  };
  return handles;
}
