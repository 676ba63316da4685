"""Imported animations on robots, judged by an independent reader, Pinocchio and Coal."""

import json
import struct

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from oracle import animation
from oracle.balance.machine import machine
from oracle.balance.run import Run, Setup
from oracle.characters import HABITS, Character
from oracle.cli import inspect, limber, replay
from oracle.files import ROOT, robot_urdf, shared
from oracle.mimicry import Performance, perform, performer
from oracle.rays import angle_between
from oracle.shows import at, cues, joint
from oracle.shows import perform as show
from oracle.surfaces import FAR, Block, Solids

ROBOTS = ("builtin", "g1", "nao", "reachy2")
MAGE = "kaykit_mage.glb"
SEEDS = ROOT / "fuzz/seeds/animation"


def named(file, clip=None):
    return {"file": str(shared(f"motion/{file}"))} | ({"clip": clip} if clip else {})


def retarget(*arguments):
    done = limber("retarget", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def only_clip(path):
    (clip,) = yaml.load(path.read_text(), yaml.CSafeLoader)["clips"].values()
    return clip


def assert_planted(feet):
    assert max(foot.slip(stance) for foot in feet for stance in foot.stances) < 0.005
    assert min(foot.lowest.min() for foot in feet) > -0.005


@pytest.fixture
def crouch(tmp_path):
    character = Character(HABITS["mixamo"])
    return character, character.bvh(tmp_path / "crouch.bvh")


@pytest.mark.parametrize(
    "robot,file,clip",
    [(robot, file, None) for robot in ROBOTS for file in ("cmu_jumping_jacks.bvh", "pymo_walk.bvh")]
    + [
        ("builtin", MAGE, "Running_A"),
        ("builtin", MAGE, "1H_Melee_Attack_Chop"),
        ("builtin", MAGE, "1H_Ranged_Shooting"),
        ("builtin", MAGE, "1H_Melee_Attack_Slice_Horizontal"),
        ("builtin", MAGE, "2H_Melee_Attack_Spinning"),
        ("builtin", MAGE, "Unarmed_Melee_Attack_Punch_A"),
        ("g1", "three_vrm_test.vrma", None),
        ("nao", "fair_wave.bvh", None),
        ("reachy2", MAGE, "Death_B_Pose"),
    ],
)
def test_a_sample_plays_with_no_configuration(robot, file, clip, tmp_path):
    source = animation.sample(file, clip)
    played = perform(robot, named(file, clip), tmp_path).aligned(source)
    misses = played.misses(source)
    print(misses)
    # Reachy 2 cannot raise an arm past its shoulder sideways, so the segments count together.
    assert np.mean([*misses.values()]) < 10
    if robot in ("builtin", "g1"):
        assert max(misses.values()) < 10
    if robot != "nao":
        assert performer(robot).contacts(played.run, 20) == []
    if robot != "reachy2":
        feet = played.feet()
        assert_planted(feet)
        assert played.lift_while_still(source, feet) < 0.005


@pytest.mark.parametrize("habit", HABITS)
def test_the_anatomy_is_found_whatever_the_names_units_axes_and_rest_pose(habit, tmp_path):
    character = Character(HABITS[habit])
    for file in character.bvh(tmp_path / "a.bvh"), character.gltf(tmp_path / "a.gltf"):
        parts = inspect(file)["parts"]
        assert len(parts) == 16
        assert parts == {part: character.bone(part) for part in parts} | {"hips": parts["hips"]}
    played = perform("builtin", {"file": file}, tmp_path, rate=100)
    assert max(played.misses(character.source).values()) < 3
    head = performer("builtin").robot.link_to_odom(played.run, ["head"], played.ticks)[:, 0]
    keys = np.linspace(0, len(head) - 1, len(character.head)).round().astype(int)
    turns = Rotation.from_matrix(head[keys, :3, :3]) * character.head.inv()
    assert np.degrees(turns.magnitude()).mean() < 3


def test_a_rig_file_or_the_clip_corrects_a_guess(crouch, tmp_path):
    character, file = crouch
    bones = {"left_wrist": character.bone("left_finger")}
    rig = performer("builtin").rigged(json.dumps({"retarget": {"bones": bones}})[1:-1], tmp_path)
    found = json.loads(limber("inspect", file, "--robot", rig.rig, "--json").stdout)
    assert found["parts"]["left_wrist"] == bones["left_wrist"]
    script = tmp_path / "clips.yaml"
    script.write_text("clips:\n  a: {file: crouch.bvh, bones: {head: Hed}}\n")
    assert "clips.yaml:2: crouch: bones: there is no bone `Hed`" in limber("inspect", script).stderr


def test_the_written_clip_plays_as_the_file_does_and_an_edited_one_is_kept(crouch, tmp_path):
    _, file = crouch
    out = tmp_path / "bob.yaml"
    assert max(miss["mean"] for miss in retarget(file, "--out", out)["misses"]) < 0.05
    ways = [{"load": "bob.yaml"}, {"clips": {"bob": {"file": "crouch.bvh"}}}]
    written, direct = (show([{"at": 0, "play": "bob"} | way], tmp_path, rate=100) for way in ways)
    assert np.array_equal(written.positions, direct.positions)
    assert np.ptp(written.root[:, 2, 3]) > 0.1
    out.write_text(out.read_text() + "# mine\n")
    assert "--force" in limber("retarget", file, "--out", out).stderr
    assert "would overwrite the input" in limber("retarget", file, "--out", file, "--force").stderr


def test_what_is_too_fast_is_slowed_or_reduced_as_asked(crouch, tmp_path):
    slow = performer("builtin").rigged("limits: {left_shoulder_roll: {velocity: 0.5}}", tmp_path)
    out, sweeps = tmp_path / "out.yaml", {}
    for how, word in [("slow", "slowed"), ("reduce", "reduced")]:
        report = retarget(crouch[1], "--robot", slow.rig, "--out", out, "--too-fast", how)
        assert any(word in note and "left_shoulder_roll" in note for note in report["notes"])
        assert (report["duration"] > 4) if how == "slow" else report["slowing"] == 1
        clip = only_clip(out)
        column = clip["joints"].index("left_shoulder_roll")
        times, values = np.transpose([(key["time"], key["values"][column]) for key in clip["keys"]])
        assert np.abs(np.diff(values) / np.diff(times)).max() <= 0.5
        sweeps[how] = np.ptp(values)
    assert sweeps["reduce"] < 0.6 * sweeps["slow"]


def test_a_bare_head_takes_the_head(crouch, tmp_path):
    events = [{"at": 0, "clips": {"a": {"file": str(crouch[1])}}, "play": "a"}]
    run = show(events, tmp_path, robot=ROOT / "config/head.yaml", rate=100)
    assert np.ptp(joint(run, "pan")) == pytest.approx(1.2, abs=0.08)


@pytest.mark.parametrize("robot,head", [("builtin", "head"), ("g1", "torso_link")])
def test_a_reachy_mini_move_turns_the_head(robot, head, tmp_path):
    clip = named("mini_inquiring1.json")
    with open(clip["file"]) as file:
        move = json.load(file)
    played = perform(robot, clip, tmp_path, rate=100)
    own = performer(robot).robot.link_to_odom(played.run, [head], played.ticks)[:, 0, :3, :3]
    times = np.searchsorted(move["time"], np.linspace(move["time"][0], move["time"][-1], len(own)))
    wanted = np.array([frame["head"] for frame in move["set_target_data"]])[times, :3, :3]
    assert np.degrees(Rotation.from_matrix(wanted).magnitude()).max() > 10
    assert np.degrees(Rotation.from_matrix(own @ wanted.swapaxes(1, 2)).magnitude()).mean() < 2


def test_a_reachy_2_recording_is_its_joints_on_reachy_2_and_its_limbs_on_another(tmp_path):
    clip = named("reachy2_yes_excited1.json")
    with open(clip["file"]) as file:
        move = json.load(file)
    own = perform("reachy2", clip, tmp_path, rate=100)
    times = own.run.time[own.ticks.start] + np.subtract(move["time"], move["time"][0])
    for name, column in [("r_elbow_yaw", 2), ("r_wrist_roll", 4)]:
        wanted = np.radians(move["r_arm"])[:, column]
        assert np.abs(at(own.run, name, times) - wanted).max() < 0.02
    other = perform("builtin", clip, tmp_path, rate=100)
    a, b = (np.diff(it.points[it.ticks][:480, :, :3], axis=2) for it in (own, other))
    assert np.degrees(angle_between(a, b)).mean() < 5


def test_bottango_curves_drive_the_joints_that_are_named_or_else_guessed(tmp_path):
    clip = {"file": str(SEEDS / "bottango.json")}
    channels = {"3": {"joint": "neck_yaw", "range": [-1, 1]}}
    played = perform("builtin", clip | {"channels": channels}, tmp_path)
    # The middle of a Bézier from 2048 to 6144 whose first handle rises by 1024; then its end, held.
    middle = (4 * 2048 + 3 * 1024 + 4 * 6144) / 8
    times = played.run.time[played.ticks.start] + np.array([0.5, 1.2])
    assert at(played.run, "neck_yaw", times) == pytest.approx([middle / 4096 - 1, 0.5], abs=0.01)
    guessed = perform("reachy2", named("bottango_head.json"), tmp_path, rate=100)
    assert "cabeza/10: {joint: neck_yaw}" in guessed.warnings
    assert np.ptp(joint(guessed.run, "neck_yaw")) > 0.4


@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_each_interpolation_of_gltf_follows_its_specification(interpolation, tmp_path):
    ends = Rotation.from_euler("y", [[0.0], [0.8]]).as_quat()
    values = np.stack([0 * ends, ends, 0 * ends], 1) if interpolation == "CUBICSPLINE" else ends
    accessor = {"bufferView": 0, "componentType": 5126}
    sampler = {"input": 0, "output": 1, "interpolation": interpolation}
    channel = {"sampler": 0, "target": {"node": 0, "path": "rotation"}}
    file = {
        "asset": {"version": "2.0"},
        "nodes": [{"name": "Head"}],
        "animations": [{"samplers": [sampler], "channels": [channel]}],
        "accessors": [
            accessor | {"count": 2, "type": "SCALAR"},
            accessor | {"count": values.size // 4, "type": "VEC4", "byteOffset": 8},
        ],
        "bufferViews": [{"buffer": 0}],
        "buffers": [{"uri": "the%20keys.bin"}],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(file))
    assert "the%20keys.bin cannot be read" in limber("inspect", tmp_path / "a.gltf").stderr
    (tmp_path / "the keys.bin").write_bytes(np.r_[0, 2, values.ravel()].astype("<f4").tobytes())
    retarget(
        tmp_path / "a.gltf", "--robot", ROOT / "config/head.yaml", "--out", tmp_path / "a.yaml"
    )
    clip = only_clip(tmp_path / "a.yaml")
    share = {"STEP": 0, "LINEAR": 0.25, "CUBICSPLINE": 0.156}[interpolation]
    pan = clip["keys"][30]["values"][clip["joints"].index("pan")]
    assert pan == pytest.approx(0.8 * share, abs=0.005)


def test_a_walk_on_the_spot_loops_travels_up_a_slope_and_stops_at_a_drop(tmp_path):
    slope = 0.08
    events = [{"at": 0, "clips": {"a": named(MAGE, "Walking_A")}}]
    events[0]["play"] = {"sequence": "a", "loops": 8}
    x, y = np.meshgrid(np.arange(-1, 2.9, 0.02), np.arange(-1, 1, 0.02))
    points = np.stack([x, y, slope * x.clip(0.5) - 0.04], -1).reshape(-1, 3)
    header = f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header"
    np.savetxt(tmp_path / "ground.ply", points, "%.4f", header=header, comments="")
    scenario = {"events": events, "terrain": [{"file": "ground.ply"}], "duration": 8}
    (tmp_path / "a.yaml").write_text(json.dumps(scenario))
    run = replay(tmp_path / "a.yaml", out=tmp_path / "a.mcap", rate=200)
    played = Performance("builtin", run, slice(None), "", np.empty(0))
    ground = Solids([Block((-FAR, 0.5), 0.0), Block((0.5, 2.9), 0.0, slope=(slope, 0))])
    feet = played.feet(ground)
    assert_planted(feet)
    assert 1.5 < run.root[-1, 0, 3] < 2.9
    assert all(abs(foot.lowest[-1]) < 0.005 for foot in feet)
    assert run.status[-1].stop_reason


def placed(time, x, pelvis=(0, 0, 0)):
    feet = {f"{side}_foot": [x, y, 0, 0, 0, 0] for side, y in (("left", 0.09), ("right", -0.09))}
    return feet | {"time": time, "pelvis": [*np.add(pelvis, (x, 0, 0)).tolist(), 0, 0, 0]}


def test_feet_that_slide_stop_before_a_drop(tmp_path):
    events = [{"at": 0, "clips": {"a": {"keys": [placed(0, 0), placed(4, 3)]}}, "play": "a"}]
    floor = [{"floor": {"length": 3, "width": 2}}]
    run = performer("builtin").play(events, tmp_path, 100, 6, terrain=floor)
    assert 1 < run.root[-1, 0, 3] < 1.5 and run.status[-1].stop_reason


def test_a_clip_that_a_stop_has_paused_never_takes_the_legs(tmp_path):
    keys = [placed(time, 0, (0, 0, -0.15)) for time in (0, 20)]
    events = [
        {"at": 0, "clips": {name: {"keys": keys} for name in "ab"}, "play": "a"},
        {"at": 0.1, "play": "b"},
        {"at": 2, "emergency_stop": True},
        {"at": 4, "release_stop": True, "stop": "b"},
    ]
    run = performer("builtin").play(events, tmp_path, 100, 6)
    height = run.root[:, 2, 3] - run.root[0, 2, 3]
    assert height[run.tick(2)] < -0.1 and height[run.tick(4) :].min() > -0.01


@pytest.mark.parametrize("clip_at,move_at", [(0, 2), (2, 0)])
def test_another_players_move_takes_the_legs_and_neither_waits(clip_at, move_at, tmp_path):
    keys = [placed(time, 0, (0, 0, -0.15)) for time in (0, 6)]
    sequences = {
        "crouch": {"elements": [{"animate": "a"}, {"start": 6, "cue": "end"}]},
        "go": {"elements": [{"start": 0, "stop": 10, "translate": [3, 0, 0]}]},
    }
    events = [{"at": 0, "clips": {"a": {"keys": keys}}, "sequences": sequences}]
    events += [{"at": clip_at, "play": "crouch"}, {"at": move_at, "play": "go"}]
    run = performer("builtin").play(events, tmp_path, 100, 14)
    ((end, _),) = cues(tmp_path / "out.mcap")
    assert end < clip_at + 7.5
    ahead = run.root[:, 0, 3] - run.root[0, 0, 3]
    assert ahead[[run.tick(move_at + 4), -1]] == pytest.approx([1.2, 3], abs=0.15)
    assert_planted(Performance("builtin", run, slice(None), "", np.empty(0)).feet())


def test_a_move_after_a_clip_starts_from_where_the_clip_has_led(tmp_path):
    elements = [{"animate": "a"}, {"start": 2, "stop": 4, "translate": [0, 0.3, 0]}]
    clips = {"a": {"keys": [placed(0, 0), placed(2, 1)]}}
    events = [{"at": 0, "clips": clips, "sequences": {"b": {"elements": elements}}, "play": "b"}]
    run = performer("builtin").play(events, tmp_path, 100, 9)
    assert run.root[-1, :2, 3] - run.root[0, :2, 3] == pytest.approx([1, 0.3], abs=0.02)


def test_a_pelvis_in_centimetres_is_refused(tmp_path):
    clips = {"a": {"keys": [placed(0, 0), placed(1, 0, (5, 0, 0))]}}
    (tmp_path / "a.yaml").write_text(json.dumps({"events": [{"at": 0, "clips": clips}]}))
    assert "use metres" in limber("replay", tmp_path / "a.yaml").stderr


def test_look_and_aim_work_on_top_of_a_clip(crouch, tmp_path):
    targets = {"look": np.array([3, 1, 1.2]), "aim": np.array([3, -1, 1.4])}
    events = [{"at": 0} | {kind: target.tolist() for kind, target in targets.items()}]
    played = perform("builtin", {"file": crouch[1]}, tmp_path, events)
    ticks = slice(played.ticks.start + 40, played.ticks.stop)
    for kind, target in targets.items():
        assert performer("builtin").misses(kind, played.run, ticks, target).max() < 1
    assert np.ptp(played.run.root[ticks, 2, 3]) > 0.1
    assert np.ptp(joint(played.run, "left_shoulder_roll")[ticks]) > 0.7


@pytest.mark.parametrize(
    "event",
    [
        {"stop": "show"},
        {"pause": "show"},
        {"set_speed": {"speed": 4}},
        {"emergency_stop": True},
        {"velocity": [0.3, 0, 0], "until": 5},
    ],
    ids=lambda event: next(iter(event)),
)
def test_feet_stay_planted_whatever_interrupts_a_clip(event, tmp_path):
    events = [{"at": 3.1} | event]
    played = perform("builtin", named("pymo_walk.bvh"), tmp_path, events, duration=6)
    assert_planted(played.feet())


def test_a_robot_that_balances_keeps_its_feet_and_says_what_it_left_out(tmp_path):
    rig = performer("builtin").rigged("gait: {balance: true}", tmp_path).rig
    jacks = shared("motion/cmu_jumping_jacks.bvh")
    report = retarget(jacks, "--robot", rig, "--out", tmp_path / "a.yaml")
    assert any("keeps its balance" in note and "steps or hops" in note for note in report["notes"])
    keys = only_clip(tmp_path / "a.yaml")["keys"]
    assert not any("left_foot" in key for key in keys)
    assert min(key["pelvis_shift"][2] for key in keys) < -0.005


def test_it_crouches_on_real_motors_with_no_step(crouch, tmp_path):
    (tmp_path / "clips.yaml").write_text("clips: {a: {file: crouch.bvh}}")
    run, heights = Run(Setup(machine("g1"), 0, 0)), []
    run.settle()
    with pytest.warns(UserWarning, match="the robot has no neck"):
        run.controller.load(tmp_path / "clips.yaml")
    run.controller.play("a")
    for _ in range(50):
        assert run.advance(0.1)
        heights.append(run.plant.position[2])
    assert np.ptp(heights) > 0.04
    assert run.frame.status.steps == 0


def test_the_poses_of_aim_gait_and_hits_come_from_clips(tmp_path):
    ahead = {"yaw": 0, "pitch": 0, "yaw_range": 3.2, "pitch_range": 1.6}
    style = {
        "aim": {"poses": [ahead | named(MAGE, "2H_Ranged_Aiming")]},
        "gait": {"walk": named(MAGE, "Walking_A"), "run": named(MAGE, "Running_A")},
        "hits": {"front": named(MAGE, "Hit_B")},
    }
    styled = performer("builtin").rigged(yaml.safe_dump(style), tmp_path)
    events = [
        {"at": 0, "impact": [2, 0, 1], "strength": 20},
        {"at": 1.5, "aim": [5, 0, 1.3]},
        {"at": 3, "release": "aim"},
        {"at": 3, "until": 9, "velocity": [0.7, 0, 0]},
    ]
    run, plain = (it.play(events, tmp_path, 100, 9) for it in (styled, performer("builtin")))

    def forearms(run, tick):
        ends = ["left_forearm", "left_hand"]
        elbow, wrist = styled.robot.link_to_odom(run, ends, tick)[:, :, :3, 3].swapaxes(0, 1)
        return wrist - elbow

    aiming = animation.sample(MAGE, "2H_Ranged_Aiming").points
    wanted = np.diff(aiming[len(aiming) // 2, 0, 1:3], axis=0)
    rise = [
        np.degrees(angle_between(way, np.eye(3)[2]))[0]
        for way in (wanted, *(forearms(it, [290]) for it in (run, plain)))
    ]
    assert abs(rise[1] - rise[0]) < 15 < abs(rise[2] - rise[0])
    # The mage flaps its elbows as it walks, and each arm swings against its leg.
    walking = slice(600, 900)
    flaps = [np.ptp(joint(it, "left_shoulder_roll")[walking]) for it in (run, plain)]
    assert flaps[0] > 0.3 > flaps[1]
    links = ["left_forearm", "left_foot", "right_foot"]
    ahead = styled.robot.link_to_root(run.names, run.positions[walking], links)[:, :, 0, 3]
    left_in_front, right_in_front = ahead[ahead[:, 1:].argmax(0), 0]
    assert right_in_front - left_in_front > 0.7 * np.ptp(ahead[:, 0])
    assert np.abs(run.positions[:100] - plain.positions[:100]).max() > 0.2
    assert np.abs(run.positions[145] - plain.positions[145]).max() < 0.02

    written = tmp_path / "written.yaml"
    assert limber("inspect", styled.rig, "--write-rig", written).returncode == 0
    styled.rig = written
    assert np.abs(styled.play(events, tmp_path, 100, 9).positions - run.positions).max() < 1e-4


def test_a_scenario_names_a_hit_reaction(crouch, tmp_path):
    events = [{"at": 0, "hits": {"front": {"file": "crouch.bvh"}}}]
    run = show([*events, {"at": 0.1, "impact": [2, 0, 1], "strength": 20}], tmp_path, rate=100)
    assert np.ptp(joint(run, "left_shoulder_roll")) > 0.8


def test_a_bvh_file_reads_the_same_however_it_was_saved(crouch, tmp_path):
    text, out = crouch[1].read_text(), tmp_path / "out.yaml"
    retarget(crouch[1], "--out", out)
    clean = out.read_text()
    head, rows = text.split("Frame Time")
    frames = rows.splitlines()
    posed = [frames[0], " ".join(["0"] * len(frames[1].split())), *frames[1:]]
    for saved in [
        "\ufeff" + text.replace("\n", "\r\n\r\n"),
        text.replace("\n", "\r").replace(" ", "\t").replace("JOINT", "Joint").replace("rot", "Rot"),
        head.replace("Frames: 61", "Frames:62") + "Frame Time" + "\n".join(posed),
    ]:
        (tmp_path / "saved.BVH").write_bytes(saved.encode())
        retarget(tmp_path / "saved.BVH", "--out", out)
        assert out.read_text() == clean


def test_a_damaged_or_huge_file_is_refused_with_its_cause(crouch, tmp_path):
    text, gltf = crouch[1].read_text(), crouch[0].gltf(tmp_path / "a.gltf").read_text()
    glb = b"glTF" + struct.pack("<III", 2, 0, len(gltf)) + b"JSON" + gltf.encode()
    for name, content, cause in [
        ("a.bvh", text[: text.index("Zrotation", 500)], "cut short where"),
        ("a.bvh", text[: text.rindex("\n", 0, -1)], "after 60 of its 61 frames"),
        ("a.bvh", text[:-20], "values for 75 channels"),
        ("a.bvh", text.replace(".", ","), "with a point for its decimals"),
        ("a.bvh", text.replace("Frames: 61", "Frames: 999999999"), "past the limit"),
        ("a.bvh", "HIERARCHY\n" + "ROOT a\n{\n" * 100_000, "limit of 4096 joints"),
        ("a.glb", glb[:900], "cut short"),
        ("a.gltf", gltf.replace('"count": 61', '"count": 4000000000'), "past the limit"),
        ("a.gltf", gltf.replace('"children": [1,', '"children": [2,'), "two parents"),
        ("a.json", '{"time": [0, 1], "l_arm": [[1]]}', "for each `time`"),
        ("a.json", "[" * 100_000, "not JSON"),
        ("a.fbx", "Kaydara FBX Binary", "export it as one of those"),
    ]:
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        done = limber("retarget", tmp_path / name, "--robot", robot_urdf("builtin"))
        assert done.returncode == 2
        assert cause in done.stderr
    with open(tmp_path / "huge.glb", "wb") as file:
        file.truncate(1 << 30)
    assert "256 MiB" in limber("inspect", tmp_path / "huge.glb").stderr
