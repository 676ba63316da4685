// Ties the page together. Nothing is drawn unless the time or the view has changed.

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const STROBE_POSES = 6;
const NO_WEBGL =
  "The 3D view needs WebGL 2, which this browser does not offer. Turn on hardware acceleration in its " +
  "settings, or open the page in another browser. The status and the plots work without it.";

class Player {
  #scene = null;
  #playing = false;
  #frameRequested = false;
  #lastFrame = null;
  #fragmentTimer = 0;

  constructor(recording) {
    this.recording = recording;
    this.defaults = defaultState(recording);
    this.state = readFragment(this.defaults);
    const actions = { seek: (time) => this.change({ t: time }), changed: (changes) => this.change(changes) };
    this.camera = new Camera(byId("scene"), this.state, recording.robot.height, actions.changed);
    this.timeline = new Timeline(recording, actions.seek);
    this.plots = new Plots(recording, this.state, actions);
    document.title = `${recording.bag_name} · limber`;
    byId("title").textContent = recording.robot_name;
    this.#addControls();
    this.#startScene();
    // An address that names a moment asks for a still.
    const wantsStill = /[#&]t=/.test(location.hash) || matchMedia("(prefers-reduced-motion)").matches;
    this.play(!wantsStill);
    this.#draw();
  }

  #startScene() {
    const canvas = byId("scene");
    const gl = canvas.getContext("webgl2", { alpha: false });
    if (!gl) return showNotice(NO_WEBGL);
    this.#scene = new Scene(gl, this.recording);
    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      showNotice("The browser has paused the 3D view. Reload the page if it does not come back.");
    });
    canvas.addEventListener("webglcontextrestored", () => {
      showNotice("");
      this.#scene = new Scene(gl, this.recording);
      this.#requestFrame();
    });
  }

  #addControls() {
    byId("play").onclick = () => this.play(!this.#playing);
    byId("speed").append(...SPEEDS.map((speed) => new Option(`${speed}×`, speed)));
    byId("speed").onchange = ({ target }) => this.change({ speed: Number(target.value) });
    byId("time").addEventListener("pointerdown", () => this.play(false));
    this.toggles = ["terrain", "targets", "footsteps", "shapes", "strobe", "follow", "plots"].map((name) =>
      element("button", { textContent: name, name, onclick: () => this.toggle(name) }),
    );
    const help = element("button", { textContent: "?", ariaLabel: "Controls", onclick: () => byId("help").showModal() });
    byId("layers").append(...this.toggles, help);
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("resize", () => this.#requestFrame());
    addEventListener("hashchange", () => {
      this.play(false);
      this.change(readFragment(this.defaults));
    });
  }

  #press(event) {
    const { state, camera, defaults } = this;
    const isOwnKey = event.target.matches("select, dialog *") || (event.key === " " && event.target.matches("button"));
    if (isOwnKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const jump = (t) => {
      this.play(false);
      this.change({ t });
    };
    const step = event.shiftKey ? 1 : 0.02;
    const faster = () => this.change({ speed: SPEEDS.find((speed) => speed > state.speed) ?? state.speed });
    const { azimuth, elevation, distance, pan } = defaults;
    const action = {
      " ": () => this.play(!this.#playing),
      arrowleft: () => jump(state.t - step),
      arrowright: () => jump(state.t + step),
      "[": () => jump(this.timeline.eventFrom(state.t, -1)),
      "]": () => jump(this.timeline.eventFrom(state.t, 1)),
      home: () => jump(0),
      end: () => jump(this.recording.duration),
      "-": () => this.change({ speed: SPEEDS.findLast((speed) => speed < state.speed) ?? state.speed }),
      "+": faster,
      "=": faster,
      arrowup: () => camera.zoom(0.9),
      arrowdown: () => camera.zoom(1 / 0.9),
      a: () => camera.orbit(-5, 0),
      d: () => camera.orbit(5, 0),
      w: () => camera.orbit(0, 5),
      s: () => camera.orbit(0, -5),
      1: () => this.#viewFrom(0, 5),
      2: () => this.#viewFrom(-90, 5),
      3: () => this.#viewFrom(180, 89),
      0: () => this.change({ azimuth, elevation, distance, pan, follow: true }),
      f: () => this.toggle("follow"),
      c: () => this.toggle("shapes"),
      o: () => this.toggle("strobe"),
      p: () => this.toggle("plots"),
      "?": () => byId("help").showModal(),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** In degrees, from the way that the robot faces now. */
  #viewFrom(bearing, elevation) {
    const [x, y] = this.recording.linksAt(this.state.t)[0];
    this.change({ azimuth: Math.atan2(y, x) / DEGREE + bearing, elevation });
  }

  toggle(name) {
    const { state } = this;
    if (name === "strobe") return this.change({ strobe: state.strobe > 1 ? 1 : STROBE_POSES });
    // A camera that stops following stays where it is.
    if (name === "follow") state.pan = state.follow ? add(state.pan, this.#subject()) : [0, 0, 0];
    this.change({ [name]: !state[name] });
  }

  #subject() {
    return this.#scene?.subject(this.state) ?? [0, 0, 0];
  }

  play(playing) {
    if (playing && this.state.t >= this.recording.duration) this.state.t = 0;
    if (playing !== this.#playing) this.change();
    [this.#playing, this.#lastFrame] = [playing, null];
    byId("play").setAttribute("aria-label", playing ? "Pause" : "Play");
  }

  change(changes = {}) {
    Object.assign(this.state, changes);
    this.#requestFrame();
    // Browsers limit how often the address may change. While playing it names no moment, so a reload plays.
    clearTimeout(this.#fragmentTimer);
    const write = () => writeFragment({ ...this.state, ...(this.#playing && { t: 0 }) }, this.defaults);
    this.#fragmentTimer = setTimeout(write, 300);
  }

  #requestFrame() {
    if (this.#frameRequested) return;
    this.#frameRequested = true;
    requestAnimationFrame((now) => {
      this.#frameRequested = false;
      if (this.#playing) this.#advance(now);
      this.#draw();
    });
  }

  #advance(now) {
    // A long gap is a hidden tab, which should carry on from where it was.
    const elapsed = Math.min((now - (this.#lastFrame ?? now)) / 1000, 0.5);
    this.#lastFrame = now;
    this.state.t += elapsed * this.state.speed;
    if (this.state.t >= this.recording.duration) this.play(false);
    this.#requestFrame();
  }

  #draw() {
    const { state, recording } = this;
    state.t = clamp(state.t, 0, recording.duration);
    this.timeline.show(state.t);
    showStatus(recording, state.t);
    showChoice(byId("speed"), state.speed, `${state.speed}×`);
    for (const button of this.toggles) {
      button.setAttribute("aria-pressed", button.name === "strobe" ? state.strobe > 1 : state[button.name]);
    }
    this.plots.show();
    if (!this.#scene) return;
    const view = this.camera.view(this.#subject());
    showLabels(this.#scene.draw(state, view), view);
  }
}

try {
  new Player(new Recording(JSON.parse(byId("recording").textContent)));
} catch (error) {
  showNotice(`This page could not start: ${error.message}`);
  throw error;
}
