// Walking by keys, by the stick on the page or by a gamepad; and hits by a click.

import { byId, isPressed, isTyping, setPressed, setText, styled } from "../dom";
import { clamp } from "../numbers";
import type { Viewer } from "../viewer";
import type { Handle } from "./handles";
import type { Link } from "./link";
import type { Abilities } from "./protocol";
import { deflection, KEYS, velocityOf } from "./sticks";

/** Milliseconds. */
const GAMEPAD_PERIOD = 20;
/** In the standard layout: B, or the circle. */
const STOP_BUTTON = 1;
/** Pixels: how far a stick moves the look target each period, and how far a click may slip. */
const LOOK_STEP = 7;
const SLIP = 5;

/** Shows a slider's value beside it. */
function slider(id: string, words: (value: number) => string, changed?: () => void): HTMLInputElement {
  const input = byId<HTMLInputElement>(id);
  const show = () => setText(byId(`${id}-value`), words(input.valueAsNumber));
  input.oninput = () => {
    show();
    changed?.();
  };
  show();
  return input;
}

export class Steering {
  /** By key, or `stick` or `gamepad`. */
  readonly #pushes = new Map<string, number[]>();
  #sent = "0,0,0";
  /** A gamepad's sticks count only once they have been seen at rest. */
  #isArmed = false;

  constructor(
    readonly link: Link,
    readonly abilities: Abilities | null,
    height: number,
    look: Handle | undefined,
    stop: () => void,
  ) {
    setInterval(() => this.#readGamepad(look, stop), GAMEPAD_PERIOD);
    addEventListener("blur", () => this.letGo());
    document.addEventListener("visibilitychange", () => this.letGo());
    byId("walking").hidden = byId("stick").hidden = !abilities;
    if (!abilities) return;
    const max = Math.floor(100 * abilities.forward_speed) / 100;
    Object.assign(byId("pace"), { max, value: Math.min(max, 0.25 * height).toFixed(2) });
    slider(
      "pace",
      (speed) => `${speed.toFixed(2)} m/s`,
      () => this.#send(),
    );
    this.#listenToKeys();
    this.#listenToStick();
  }

  /** Whatever is still held must be pressed again. */
  letGo(): void {
    this.#pushes.clear();
    this.#isArmed = false;
    byId("stick").onpointermove = null;
    this.#send();
  }

  #push(source: string, push?: number[]): void {
    if (push) this.#pushes.set(source, push);
    else this.#pushes.delete(source);
    this.#send();
  }

  #send(): void {
    if (!this.abilities) return;
    const walk = velocityOf([...this.#pushes.values()], byId<HTMLInputElement>("pace").valueAsNumber, this.abilities);
    if (String(walk) !== this.#sent) void this.link.ask({ walk });
    this.#sent = String(walk);
  }

  #listenToKeys(): void {
    const press = (event: KeyboardEvent) => {
      // With one of these held, a key's release may never be reported.
      if (event.ctrlKey || event.metaKey || event.altKey) this.letGo();
      else if (Object.hasOwn(KEYS, event.code) && !isTyping(event)) {
        event.preventDefault();
        if (!event.repeat) this.#push(event.code, KEYS[event.code]);
      }
    };
    addEventListener("keydown", press, { capture: true });
    addEventListener("keyup", ({ code }) => this.#push(code));
  }

  #listenToStick(): void {
    const [stick, knob] = [byId("stick"), byId("knob")];
    stick.onpointerdown = (down) => {
      stick.setPointerCapture(down.pointerId);
      stick.onpointermove = ({ clientX, clientY }) => {
        const { left, top, width } = stick.getBoundingClientRect();
        const [x, y] = [clientX - left, clientY - top].map((offset) => clamp((3 * offset) / width - 1.5, -1, 1));
        styled(knob, { translate: `${(x * width) / 4}px ${(y * width) / 4}px` });
        this.#push("stick", [deflection(-y), 0, deflection(-x)]);
      };
      stick.onpointermove(down);
    };
    stick.onlostpointercapture = () => {
      [stick.onpointermove, knob.style.translate] = [null, ""];
      this.#push("stick");
    };
  }

  /** Without legs, the left stick moves the look target. */
  #readGamepad(look: Handle | undefined, stop: () => void): void {
    // Browsers offer gamepads only on localhost, or over HTTPS.
    const pad = navigator.getGamepads?.().find((pad) => pad?.mapping === "standard");
    if (pad?.buttons[STOP_BUTTON]?.pressed) stop();
    const [x, y, turn] = [0, 1, 2].map((axis) => deflection(pad?.axes[axis]));
    this.#isArmed = Boolean(pad) && document.hasFocus() && (this.#isArmed || !(x || y || turn));
    this.#push("gamepad", this.#isArmed ? [-y, -x, -turn] : undefined);
    if (this.#isArmed && !this.abilities && (x || y)) look?.nudge(LOOK_STEP * x, LOOK_STEP * y);
  }
}

/** A click on the robot is a blow from the viewer's side. */
export function addHitting({ camera, scene }: Viewer, link: Link, isOn: boolean): void {
  const [toggle, strength] = [byId("hitting"), slider("strength", (value) => `${value} N·s`)];
  setPressed(toggle, isOn);
  toggle.onclick = () => setPressed(toggle, !isPressed(toggle));
  let down = [0, 0];
  camera.canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => {
    down = [offsetX, offsetY];
  });
  camera.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    if (!isPressed(toggle) || Math.hypot(offsetX - down[0], offsetY - down[1]) > SLIP) return;
    const struck = scene.touch(camera.cast(offsetX, offsetY));
    if (!struck) return;
    const source = camera.eye.sub(struck).setLength(scene.run.robot.height).add(struck).toArray();
    void link.ask({ hit: { source, strength: strength.valueAsNumber } });
  });
}
