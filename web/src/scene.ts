// Puts together the picture of one moment: ground, robot and markers.

import {
  type BufferGeometry,
  CircleGeometry,
  Color,
  DirectionalLight,
  DoubleSide,
  Group,
  HemisphereLight,
  type Matrix4,
  Mesh,
  MeshBasicMaterial,
  MeshStandardMaterial,
  type MeshStandardMaterialParameters,
  type Raycaster,
  Scene as Tree,
  Vector3,
} from "three";
import type { Camera } from "./camera";
import { type Shape, SIDES, type Terrain } from "./data";
import { THEME } from "./dom";
import { groundMaterial, groundUniforms } from "./ground";
import { HIT_SECONDS, Markers } from "./markers";
import { clamp, DEGREE, range } from "./numbers";
import type { Run } from "./run";
import type { Settings } from "./settings";
import { byLink } from "./solids";
import { HIGH_GROUND, terrainGeometry } from "./terrain";

const FOOTHOLDS_SHOWN = 80;
const MOST_POSES = 40;
const SHADOW_TEXELS = 2048;
/** What the strobe's earlier poses fade towards. */
const PAST = new Color("#003380");
const GLASS = { transparent: true, opacity: 0.22, depthWrite: false };

type Parts = [link: number, geometry: BufferGeometry][];

/** A mesh for each link. */
class Body extends Group {
  readonly material: MeshStandardMaterial;

  constructor(
    readonly parts: Parts,
    finish: MeshStandardMaterialParameters = {},
  ) {
    super();
    const side = finish.transparent ? {} : { side: DoubleSide };
    this.material = new MeshStandardMaterial({ vertexColors: true, roughness: 0.45, ...side, ...finish });
    const manner = { castShadow: !finish.transparent, receiveShadow: true, matrixAutoUpdate: false };
    for (const [, geometry] of parts) this.add(Object.assign(new Mesh(geometry, this.material), manner));
  }

  pose(linksToWorld: Matrix4[]): void {
    for (const [i, [link]] of this.parts.entries()) this.children[i].matrix.copy(linksToWorld[link]);
  }
}

export class Scene {
  readonly tree = new Tree();
  readonly markers: Markers;
  /** Whatever is in the world's coordinates. */
  readonly #world = new Group();
  /** The robot now, and then at the strobe's earlier times. */
  readonly #poses: Body[];
  readonly #other?: Body;
  #capsules?: [own: Body, ofObstacles: Body];
  readonly #floor = new Mesh(new CircleGeometry(1, 32), groundMaterial({ color: "#3a4557" }));
  readonly #solid = new Mesh(undefined, groundMaterial({ vertexColors: true }));
  readonly #overhead = new Mesh(
    undefined,
    new MeshBasicMaterial({ ...GLASS, color: HIGH_GROUND, opacity: 0.1, side: DoubleSide }),
  );
  readonly #terrain = new Group().add(this.#solid, this.#overhead);
  #mapped: Terrain | null = null;
  #lowest: number;
  readonly #sun = new DirectionalLight("#fff1de", 2.7);
  readonly #rim = new DirectionalLight("#9dbcff", 0.9);

  constructor(readonly run: Run) {
    this.markers = new Markers(run.robot.height);
    this.#poses = [this.#body(run.robot.shapes)];
    this.#body(run.robot.obstacles);
    if (run.other) {
      const { shapes, meshes } = run.other.robot;
      this.#other = new Body(byLink(shapes, meshes), { color: THEME.aim, vertexColors: false });
      this.#world.add(this.#other);
    }
    this.#lowest = Math.min(...run.path(200).map(({ z }) => z));
    this.#floor.receiveShadow = this.#solid.receiveShadow = this.#sun.castShadow = true;
    this.#sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
    this.#sun.shadow.radius = 3;
    const sky = new HemisphereLight("#c3d2ec", "#6b6c74", 1.9);
    sky.position.set(0, 0, 1);
    this.#world.add(this.#floor, this.#terrain, this.markers.group, this.#sun, this.#sun.target);
    this.tree.add(this.#world, sky, this.#rim).background = new Color(THEME.sky);
  }

  #body(shapes: Shape[], finish?: MeshStandardMaterialParameters): Body {
    const body = new Body(byLink(shapes, this.run.robot.meshes), finish);
    this.#world.add(body);
    return body;
  }

  /** The robot's middle, averaged over a second so that the camera does not bob with each step. */
  subject(settings: Settings): Vector3 {
    const [{ run }, { t, strobe, span, follow }] = [this, settings];
    if (!follow) return new Vector3();
    const [centre, width] = strobe > 1 ? [t - span / 2, span] : [t, 1.2];
    const grounds = range(25).map((i) => run.groundAt(centre + (i / 24 - 0.5) * width));
    const middle = grounds.reduce((sum, ground) => sum.add(ground)).divideScalar(grounds.length);
    middle.addScaledVector(this.#aside(settings), 0.5).z += run.robot.height / 2;
    const hips = run.sourceAt(centre)?.[0];
    return hips ? middle.lerp(hips.setZ(middle.z), 0.5) : middle;
  }

  /** From the other run's true place to where it is drawn: to the right, as the camera sees it. */
  #aside({ azimuth, overlay }: Settings): Vector3 {
    const apart = this.#other && !overlay ? 0.6 * this.run.robot.height : 0;
    return new Vector3(-Math.sin(azimuth * DEGREE), Math.cos(azimuth * DEGREE), 0).multiplyScalar(apart);
  }

  /** Where a ray of the camera's meets the robot, in the world. */
  touch(caster: Raycaster): Vector3 | undefined {
    this.tree.updateMatrixWorld();
    return caster.intersectObject(this.#poses[0])[0]?.point.sub(this.#world.position);
  }

  /** `labelsTargets` is false where they have handles. */
  arrange(settings: Settings, camera: Camera, labelsTargets: boolean): void {
    const { height } = this.run.robot;
    const haze = Math.max(6 * height, 2.4 * settings.distance);
    camera.aimAt(this.subject(settings), 2 * haze);
    this.#world.position.copy(camera.subject).negate();
    const count = Math.round(clamp(settings.strobe, 1, MOST_POSES));
    const times = range(count).map((age) => settings.t - (age * settings.span) / Math.max(count - 1, 1));
    const middles = times.map((time) => this.run.groundAt(time).add(new Vector3(0, 0, height / 2)));
    this.#poseRobot(times, settings.shapes);
    this.#other?.pose(this.run.other?.linksAt(settings.t) ?? []);
    this.#other?.position.copy(this.#aside(settings));
    this.#layGround(settings, camera, middles[0], haze);
    this.#light(settings.azimuth, middles);
    this.#mark(settings, camera.eye, count > 1, labelsTargets);
  }

  #poseRobot(times: number[], showsShapes: boolean): void {
    const { run } = this;
    while (this.#poses.length < times.length) {
      this.#poses.push(new Body(this.#poses[0].parts));
      this.#world.add(this.#poses[this.#poses.length - 1]);
    }
    this.#poses.forEach((body, age) => {
      body.visible = age < times.length;
      if (body.visible) body.pose(run.linksAt(times[age]));
      body.material.color.set("white").lerp(PAST, age ? 0.3 + (0.5 * age) / times.length : 0);
    });
    if (showsShapes) {
      this.#capsules ??= [this.#body(run.robot.capsules, GLASS), this.#body(run.robot.obstacle_capsules, GLASS)];
      this.#capsules[0].pose(run.linksAt(times[0]));
    }
    for (const body of this.#capsules ?? []) body.visible = showsShapes;
  }

  #layGround({ terrain, pan }: Settings, { subject, eye }: Camera, middle: Vector3, haze: number): void {
    const { run } = this;
    if (run.terrain && run.terrain !== this.#mapped) {
      const { solid, overhead, floor } = terrainGeometry(run.terrain, run);
      for (const { geometry } of [this.#solid, this.#overhead]) geometry.dispose();
      [this.#solid.geometry, this.#overhead.geometry] = [solid, overhead];
      this.#lowest = Math.min(this.#lowest, this.#terrain.position.fromArray(run.terrain.origin).z + floor);
    }
    this.#mapped = run.terrain;
    this.#terrain.visible = terrain && run.terrain !== null;
    this.#floor.position.set(subject.x + pan[0], subject.y + pan[1], this.#lowest);
    this.#floor.scale.setScalar(1.05 * haze);
    // From below, it would hide everything.
    this.#floor.visible = eye.z > this.#lowest;
    const [{ x, y, z }, spacing] = [middle.clone().sub(subject), run.robot.height < 1 ? 0.1 : 0.5];
    groundUniforms.grid.value.set(subject.x % spacing, subject.y % spacing, spacing);
    groundUniforms.haze.value.set(pan[0], pan[1], haze);
    groundUniforms.robot.value.set(x, y, z, run.robot.height);
  }

  /** The sun keeps over the viewer's shoulder, so that the side in view is never the dark one. */
  #light(azimuth: number, middles: Vector3[]): void {
    const from = (bearing: number, z: number) =>
      new Vector3(Math.cos((azimuth + bearing) * DEGREE), Math.sin((azimuth + bearing) * DEGREE), z);
    const centre = this.#sun.target.position.lerpVectors(middles[0], middles[middles.length - 1], 0.5);
    const radius = 0.9 * this.run.robot.height + Math.max(...middles.map((middle) => middle.distanceTo(centre)));
    this.#sun.position.copy(
      from(-50, 1.35)
        .setLength(2 * radius)
        .add(centre),
    );
    this.#rim.position.copy(from(120, 0.1));
    const { shadow } = this.#sun;
    Object.assign(shadow.camera, {
      left: -radius,
      right: radius,
      bottom: -radius,
      top: radius,
      near: 0,
      far: 6 * radius,
    });
    shadow.camera.updateProjectionMatrix();
    shadow.normalBias = (10 * radius) / SHADOW_TEXELS;
  }

  #mark({ t, span, targets, footsteps }: Settings, eye: Vector3, isStrobe: boolean, labelsTargets: boolean): void {
    const { run, markers } = this;
    markers.clear(eye);
    if (footsteps) {
      const steps = run.footstepsAt(t, FOOTHOLDS_SHOWN);
      markers.footsteps(steps, isStrobe ? 1 + steps.filter(({ time }) => time > t - span).length : 3);
    }
    const source = run.sourceAt(t);
    if (source) markers.figure(source, run.sticks);
    if (targets) {
      const [look, aim] = [run.rayAt("look", t), run.rayAt("aim", t)];
      const isShared = look && aim && look.target.distanceTo(aim.target) < 0.05 * run.robot.height;
      if (look) markers.ray("look", look, labelsTargets && !isShared);
      if (aim) markers.ray("aim", aim, labelsTargets);
      for (const side of SIDES) {
        const hand = run.rayAt(side, t);
        if (hand) markers.hand(side, hand);
      }
    }
    for (const hit of run.hits.filter(({ time }) => time <= t && t < time + HIT_SECONDS).slice(-8)) {
      markers.hit(hit, run.placeAt(run.robot.chest, t), t - hit.time);
    }
  }
}
