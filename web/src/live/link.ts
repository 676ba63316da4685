// The connection to limber. It is made again when it is lost; of what was asked meanwhile, only a stop is kept.

import type { Message, Panels, Request } from "./protocol";

/** Milliseconds between heartbeats, which keep a walk going. */
const HEARTBEAT = 150;
/** The connection is given up after this many that bring no message. */
const MOST_UNANSWERED = 30;
const RETRY = 500;

export interface Listener {
  connected(isConnected: boolean): void;
  refused(why: string): void;
}

export class Link {
  #socket?: WebSocket;
  #isConnected = false;
  #page?: number;
  #unanswered = 0;
  #lastId = 0;
  #owesStop = false;
  readonly #waiting = new Map<number, (value?: unknown) => void>();
  readonly #watchers: ((message: Message) => void)[] = [];

  constructor(readonly listener: Listener) {
    this.#open();
    setInterval(() => {
      if (this.#socket && ++this.#unanswered > MOST_UNANSWERED) this.#lose();
      else if (this.#isConnected) void this.ask("alive");
    }, HEARTBEAT);
  }

  #open(): void {
    const scheme = location.protocol.replace("http", "ws");
    this.#socket = new WebSocket(`${scheme}//${location.host}/socket${location.search}`);
    this.#socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    this.#socket.onclose = () => this.#lose();
    this.#unanswered = 0;
  }

  #lose(): void {
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    [this.#socket, this.#isConnected] = [undefined, false];
    for (const resolve of this.#waiting.values()) resolve();
    this.#waiting.clear();
    this.listener.connected(false);
    setTimeout(() => this.#open(), RETRY);
  }

  #hear(message: Message): void {
    const { hello, reply } = message;
    this.#unanswered = 0;
    if (hello) {
      this.#page ??= hello.page;
      // Another robot, or another release.
      if (hello.page !== this.#page) {
        location.reload();
        return;
      }
      this.#isConnected = true;
      if (this.#owesStop) void this.stop();
      this.listener.connected(true);
    } else if (reply) {
      if (reply.error) this.listener.refused(reply.error);
      this.#waiting.get(reply.id ?? 0)?.(reply.value);
      this.#waiting.delete(reply.id ?? 0);
    } else for (const watcher of this.#watchers) watcher(message);
  }

  watch<Name extends keyof Panels>(name: Name, show: (panel: Panels[Name]) => void): void {
    this.#watchers.push((message) => name in message && show(message[name] as Panels[Name]));
  }

  /** Gives undefined if it is refused or lost. */
  ask<Value = null>(ask: Request): Promise<Value | undefined> {
    if (!this.#isConnected) return Promise.resolve(undefined);
    this.#socket?.send(JSON.stringify({ id: ++this.#lastId, ask }));
    return new Promise((resolve) => this.#waiting.set(this.#lastId, (value) => resolve(value as Value)));
  }

  async stop(): Promise<void> {
    this.#owesStop = true;
    if ((await this.ask("stop")) !== undefined) this.#owesStop = false;
  }

  /** For a drag: one request is under way at a time, and `next` gives the newest when it is its turn. */
  stream(next: () => Request): () => Promise<void> {
    let [isBusy, isDue] = [false, false];
    return async () => {
      isDue = true;
      if (isBusy) return;
      for (isBusy = true; isDue; ) {
        isDue = false;
        await this.ask(next());
      }
      isBusy = false;
    };
  }
}
