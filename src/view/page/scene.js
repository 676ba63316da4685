// Puts together the picture of one moment: ground, robot and markers.

const FLOOR_COLOUR = rgb("#3a4557");

class Scene {
  constructor(gl, recording) {
    this.recording = recording;
    this.renderer = new Renderer(gl);
    const upload = ([key, mesh]) => [key, this.renderer.upload(mesh)];
    const { shapes, capsules, obstacles, obstacle_capsules } = recording.robot;
    [this.links, this.capsules, this.obstacles, this.obstacleCapsules] = [shapes, capsules, obstacles, obstacle_capsules].map(
      (some) => robotMeshes(some).map(upload),
    );
    this.solids = Object.fromEntries(markerMeshes().map(upload));
    const lowest = Math.min(...range(200).map((i) => recording.groundAt((recording.duration * i) / 199)[2]));
    this.terrain = [];
    this.floor = lowest;
    if (recording.terrain) this.#addTerrain(terrainMeshes(recording));
  }

  #addTerrain({ solid, overhead, toWorld, floor }) {
    this.floor = Math.min(this.floor, floor);
    this.terrain = [
      { mesh: this.renderer.upload(solid), toWorld, finish: FINISH.ground },
      { mesh: this.renderer.upload(overhead), toWorld, finish: FINISH.glow, opacity: 0.1 },
    ];
  }

  /** The robot's middle, averaged over a second so that the camera does not bob with each step. */
  subject({ t, strobe, span, follow }) {
    const { recording } = this;
    if (!follow) return [0, 0, 0];
    const [centre, width] = strobe > 1 ? [t - span / 2, span] : [t, 1.2];
    const grounds = range(25).map((i) => recording.groundAt(centre + (i / 24 - 0.5) * width));
    const middle = add(scale(grounds.reduce(add), 1 / grounds.length), [0, 0, 0.5 * recording.robot.height]);
    const hips = recording.sourceAt(centre)?.[0];
    return hips ? mix(middle, [hips[0], hips[1], middle[2]], 0.5) : middle;
  }

  /** Returns the labels to put over the picture. */
  draw(state, view) {
    const { height } = this.recording.robot;
    const poses = Math.round(clamp(state.strobe, 1, 40));
    const times = range(poses).map((age) => state.t - (age * state.span) / Math.max(poses - 1, 1));
    const middles = times.map((time) => add(this.recording.groundAt(time), [0, 0, height / 2]));
    const markers = this.#markers(state, view, poses);
    const draws = [
      ...times.flatMap((time, age) => this.#robot(time, age ? 0.85 - (0.3 * age) / poses : 1)),
      ...(state.terrain ? this.terrain : []),
      this.#floor(view),
      ...this.obstacles.map(([, mesh]) => ({ mesh, toWorld: IDENTITY, finish: FINISH.shell, castsShadow: true })),
      ...(state.shapes ? this.#capsules(state.t) : []),
      ...markers.draws,
    ];
    const shadowCentre = mix(middles[0], middles.at(-1), 0.5);
    // The sun keeps over the viewer's shoulder, so that the side in view is never the dark one.
    const bearing = (state.azimuth - 50) * DEGREE;
    this.renderer.render(draws, view, {
      sun: unit([Math.cos(bearing), Math.sin(bearing), 1.35]),
      shadowCentre,
      shadowRadius: 0.9 * height + Math.max(...middles.map((middle) => norm(subtract(middle, shadowCentre)))),
      robotMiddle: middles[0],
      robotHeight: height,
      gridSpacing: height < 1 ? 0.1 : 0.5,
    });
    return markers.labels;
  }

  #robot(time, brightness) {
    const toWorld = this.recording.linksAt(time);
    const tint = mix([0, 0.2, 0.5], WHITE, brightness);
    return this.links.map(([link, mesh]) => ({ mesh, toWorld: toWorld[link], finish: FINISH.shell, tint, castsShadow: true }));
  }

  /** What limber keeps apart, see-through. */
  #capsules(time) {
    const toWorld = this.recording.linksAt(time);
    return [
      ...this.capsules.map(([link, mesh]) => ({ mesh, toWorld: toWorld[link] })),
      ...this.obstacleCapsules.map(([, mesh]) => ({ mesh, toWorld: IDENTITY })),
    ].map((draw) => ({ ...draw, finish: FINISH.shell, opacity: 0.22 }));
  }

  #floor({ eye, focus }) {
    const radius = 1.05 * fogDistance(eye, this.recording.robot.height);
    const toWorld = placed([focus[0], focus[1], this.floor], radius);
    // From below, the floor would hide everything.
    const opacity = focus[2] + eye[2] > this.floor ? 1 : 0.2;
    return { mesh: this.solids.disc, toWorld, finish: FINISH.ground, tint: FLOOR_COLOUR, opacity };
  }

  #markers({ t, span, targets, footsteps }, view, poses) {
    const { recording } = this;
    const markers = new Markers(this.solids, recording.robot.height, add(view.focus, view.eye));
    if (footsteps) {
      const steps = recording.footstepsAt(t, FOOTHOLDS_SHOWN);
      markers.footsteps(steps, poses > 1 ? 1 + steps.filter(({ time }) => time > t - span).length : 3);
    }
    const source = recording.sourceAt(t);
    if (source) markers.figure(source, recording.sticks);
    if (targets) {
      const [look, aim] = [recording.rayAt("look", t), recording.rayAt("aim", t)];
      const shared = look && aim && norm(subtract(look.target, aim.target)) < 0.05 * recording.robot.height;
      if (look) markers.ray("look", look, !shared);
      if (aim) markers.ray("aim", aim, true);
      for (const side of SIDES) {
        const hand = recording.rayAt(side, t);
        if (hand) markers.hand(side, hand);
      }
    }
    for (const hit of recording.hits.filter(({ time }) => time <= t && t < time + HIT_SECONDS).slice(-8)) {
      const { link, point } = recording.robot.chest;
      markers.hit(hit, transform(recording.linksAt(t)[link], point), t - hit.time);
    }
    return markers;
  }
}
