// Helpers for the document. Text from limber only ever enters it as text: `textContent`, a child or `title`.

export const byId = <T extends HTMLElement = HTMLElement>(id: string): T => document.getElementById(id) as T;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function styled<T extends HTMLElement>(node: T, style: Partial<CSSStyleDeclaration>): T {
  Object.assign(node.style, style);
  return node;
}

export const percent = (share: number): string => `${100 * share}%`;
export const isPressed = (button: HTMLElement): boolean => button.getAttribute("aria-pressed") === "true";
export const setPressed = (button: HTMLElement, pressed: boolean): void =>
  button.setAttribute("aria-pressed", String(pressed));

/** Leaves text that is the same alone: a screen reader would say it again, and a click on it could be lost. */
export function setText(node: HTMLElement, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** Whether a key is for the text field, list or dialog that has the focus. */
export const isTyping = ({ target }: KeyboardEvent): boolean =>
  target instanceof Element && target.matches("input[type=text], select, dialog *");

const COLOURS = ["sky", "line", "text", "dim", "look", "aim", "hit", "left", "right", "stop", "cue"] as const;

/** The style sheet's colours, as #rrggbb. */
export const THEME = Object.fromEntries(
  COLOURS.map((name) => [name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()]),
) as Record<(typeof COLOURS)[number], string>;

export const pixelRatio = (): number => Math.min(devicePixelRatio, 2);

/** A cleared 2D context that draws in CSS pixels. */
export function clearedPen(canvas: HTMLCanvasElement): {
  pen: CanvasRenderingContext2D;
  width: number;
  height: number;
} {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [columns, rows] = [width, height].map((side) => Math.max(1, Math.round(side * pixelRatio())));
  if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, { width: columns, height: rows });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.setTransform(columns / width, 0, 0, rows / height, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
}

export function showNotice(text: string): void {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

/** Selects `value`, adding it as an option if the address asked for one that is not on the list. */
export function showChoice(select: HTMLSelectElement, value: number, text: string): void {
  if (select.value === String(value)) return;
  if (![...select.options].some((option) => option.value === String(value)))
    select.append(new Option(text, `${value}`));
  select.value = String(value);
}
