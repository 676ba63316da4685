"""Where shapes and pairs come from: mesh files, SRDFs, and a rig file's obstacles."""

import base64
import json
import struct
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from oracle.capsules import axis_distances
from oracle.cli import inspect, limber
from oracle.files import shared

# A brick, off its link's origin.
LOW, HIGH = np.array([0.02, -0.03, 0.1]), np.array([0.1, 0.03, 0.3])
CORNERS = np.array([*product(*zip(LOW, HIGH, strict=True))])
QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
TRIANGLES = QUADS[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
HEAD = """<robot name="head"><link name="base"/><link name="neck"/>
  <link name="head"><visual><geometry><mesh filename="{}"/></geometry></visual></link>
  <joint name="pan" type="revolute"><parent link="base"/><child link="neck"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" velocity="3"/></joint>
  <joint name="tilt" type="revolute"><parent link="neck"/><child link="head"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" velocity="3"/></joint></robot>"""
TABLE = "obstacles:\n  table: {box: [0.6, 1.2, 0.04], position: [0.6, 0, 0.88]}\n"


def words(values: Any) -> str:
    return " ".join(map(str, np.ravel(values)))


def gltf(uri: str | None) -> tuple[bytes, bytes]:
    """Halved and shifted in the buffer, and put back by two nodes."""
    data = (CORNERS / 2 - [0, 0, 1]).astype("<f4").tobytes() + TRIANGLES.astype("<u2").tobytes()
    if uri == "data":
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"scale": [2, 2, 2], "children": [1]}, {"translation": [0, 0, 1], "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 96, "componentType": 5123, "count": 36},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data)} | ({"uri": uri} if uri else {})],
    }
    return json.dumps(document).encode(), data


def mesh_files() -> dict[str, bytes]:
    faces = CORNERS[TRIANGLES]
    text, data = gltf(None)
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN\0") + data
    with_normals = np.stack([QUADS, np.zeros_like(QUADS)], axis=-1)
    collada = f"""<COLLADA><asset><unit meter="0.01"/></asset><library_geometries>
      <geometry id="g"><mesh><source id="s"><float_array>{words(CORNERS * 100 - 5)}</float_array>
      </source><vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
      <polylist><input semantic="VERTEX" source="#v" offset="0"/>
      <input semantic="NORMAL" offset="1"/><vcount>4 4 4 4 4 4</vcount><p>{words(with_normals)}</p>
      </polylist></mesh></geometry></library_geometries>
      <library_nodes><node id="n"><instance_geometry url="#g"/></node></library_nodes>
      <library_visual_scenes><visual_scene><node><translate>5 5 5</translate>
      <instance_node url="#n"/></node></visual_scene></library_visual_scenes></COLLADA>"""
    obj = [f"v {words(corner)}" for corner in CORNERS]
    obj += ["f " + " ".join(f"{at - 8}//1" for at in quad) for quad in QUADS[:3]]
    obj += [f"f {words(quad + 1)}" for quad in QUADS[3:]]
    return {
        "binary.STL": struct.pack("<80sI", b"solid", 12)
        + b"".join(struct.pack("<12x9f2x", *face.ravel()) for face in faces),
        "text.stl": "\n".join(f"vertex {words(at)}" for at in faces.reshape(-1, 3)).encode(),
        "quads.obj": "\n".join(obj).encode(),
        "polygons.dae": collada.encode(),
        "inline.gltf": gltf("data")[0],
        "split.gltf": gltf("the%20data.bin")[0],
        "the data.bin": data,
        "whole.glb": struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks,
    }


def head(folder: Path, address: str) -> Path:
    """In a checkout of the package `head_description`, whose folder has another name."""
    for name in ("urdf", "meshes"):
        (folder / name).mkdir(exist_ok=True)
    for name, content in mesh_files().items():
        (folder / "meshes" / name).write_bytes(content)
    (folder / "urdf/head.urdf").write_text(HEAD.format(address))
    return folder / "urdf/head.urdf"


def check_box(part: dict[str, Any], low: Any, high: Any, slack: float) -> None:
    axes = np.array([[capsule["from"], capsule["to"]] for capsule in part["capsules"]])
    radii = np.array([capsule["radius"] for capsule in part["capsules"]])
    shares = np.clip(np.random.default_rng(1).uniform(-1, 2, (5000, 3)), 0, 1)
    shares = shares[np.isin(shares, (0, 1)).any(axis=1)]
    points = (low + shares * np.subtract(high, low))[:, None, None].repeat(2, axis=2)
    assert (axis_distances(points, axes) - radii).min(axis=1).max() <= 0
    assert np.all(axes + radii[:, None, None] < np.add(high, slack))
    assert np.all(axes - radii[:, None, None] > np.subtract(low, slack))


def rig(folder: Path, text: str, urdf: object = "builtin") -> Path:
    (folder / "rig.yaml").write_text(f"urdf: {urdf}\n{text}")
    return folder / "rig.yaml"


def pairs(file: Path) -> set[frozenset[str]]:
    return {frozenset(pair["parts"]) for pair in inspect(file)["collisions"]["pairs"]}


def srdf(folder: Path, *entries: tuple[str, str, str]) -> Path:
    rows = [f'<disable_collisions link1="{a}" link2="{b}" reason="{c}"/>' for a, b, c in entries]
    (folder / "robot.srdf").write_text("\n".join(['<robot name="r">', *rows, "</robot>"]))
    return rig(folder, "srdf: robot.srdf")


@pytest.mark.parametrize(
    "address",
    [f"../meshes/{name}" for name in mesh_files() if not name.endswith(".bin")]
    + [
        "package://head_description/meshes/text.stl",
        "$(find head_description)/meshes/text.stl",
        "file://$(find head_description)/meshes/text.stl",
        "file://{folder}/meshes/text.stl",
        "file:///home/maker/ws/install/share/head_description/meshes/text.stl",
        "/home/maker/cad/meshes/text.stl",
    ],
)
def test_a_mesh_is_read_in_any_format_and_by_any_address(tmp_path: Path, address: str) -> None:
    report = inspect(head(tmp_path, address.format(folder=tmp_path)))["collisions"]
    [part] = report["parts"]
    assert (part["name"], part["source"], report["missing_meshes"]) == ("head", "visual", [])
    check_box(part, LOW, HIGH, 0.03)


@pytest.mark.parametrize("name", ["absent.stl", "cut.glb"])
def test_a_mesh_that_cannot_be_had_is_named_with_what_stands_in(tmp_path: Path, name: str) -> None:
    urdf = head(tmp_path, f"../meshes/{name}")
    (tmp_path / "meshes/cut.glb").write_bytes(mesh_files()["whole.glb"][:-9])
    done = limber("inspect", urdf)
    assert f"../meshes/{name} cannot be found or read" in done.stdout
    assert "will not protect a shell, for head" in done.stdout


def test_a_mesh_in_millimetres_is_not_taken_for_the_robot(tmp_path: Path) -> None:
    urdf = head(tmp_path, "big.stl")
    corners = CORNERS[TRIANGLES].reshape(-1, 3) * 1000
    (urdf.parent / "big.stl").write_text("\n".join(f"vertex {words(at)}" for at in corners))
    assert "big.stl would be metres across; in millimetres, add" in limber("inspect", urdf).stdout


def test_an_srdf_frees_its_pairs_but_not_by_never_if_it_is_another_robots(tmp_path: Path) -> None:
    given, never = ("head", "left_hand", "User"), ("chest", "right_hand", "Never")
    usual = pairs(rig(tmp_path, ""))
    assert usual - pairs(srdf(tmp_path, given, never)) == {frozenset(p[:2]) for p in (given, never)}
    other = srdf(tmp_path, given, never, ("left_thumb", "chest", "Never"))
    assert usual - pairs(other) == {frozenset(given[:2])}
    assert "lacks, such as `left_thumb`" in inspect(other)["warnings"][0]


def test_a_real_srdf_for_another_variant_leaves_the_arms_guarded(tmp_path: Path) -> None:
    folder = shared("meshed/g1")
    guarded = pairs(rig(tmp_path, f"srdf: {folder}/g1.srdf", folder / "g1.urdf"))
    assert {"torso_link", "left_wrist_yaw_link"} in guarded
    assert {"left_hip_yaw_link", "left_elbow_link"} in guarded


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<robot>\n<disable_collisions link1="a"/></robot>', "robot.srdf:2: it needs both `link1`"),
        ('<robot><link name="a"/></robot>', "robot.srdf:1: this is not an SRDF"),
        ("<robot>\n<xacro:include/></robot>", "robot.srdf:2: this is a xacro file; expand it"),
        ("<robot>\n<a></robot>", "robot.srdf: line 2: it is not valid XML"),
    ],
)
def test_a_bad_srdf_is_refused_with_its_line(tmp_path: Path, text: str, words: str) -> None:
    (tmp_path / "robot.srdf").write_text(text)
    done = limber("inspect", rig(tmp_path, "srdf: robot.srdf"))
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_table_is_covered_closely_and_pairs_with_what_moves_above_the_legs(
    tmp_path: Path,
) -> None:
    file = rig(tmp_path, TABLE + "collisions: {ignore: [[table, left_eye]]}")
    check_box(inspect(file)["collisions"]["parts"][-1], [0.3, -0.6, 0.86], [0.9, 0.6, 0.9], 0.02)
    paired = {name for pair in pairs(file) if "table" in pair for name in pair}
    assert paired >= {"left_hand", "right_forearm", "chest"}
    assert not paired & {"pelvis", "left_thigh", "right_foot", "head"}


def test_inspect_names_a_part_that_rests_against_an_obstacle(tmp_path: Path) -> None:
    pole = "obstacles: {pole: {cylinder: {radius: 0.02, length: 2}, position: [-0.11, 0, 0.1]}}"
    assert "chest is against pole" in limber("inspect", rig(tmp_path, pole)).stdout
    assert "is against" not in limber("inspect", rig(tmp_path, TABLE)).stdout


def test_a_written_rig_file_keeps_the_srdf_the_obstacles_and_what_is_ignored(
    tmp_path: Path,
) -> None:
    srdf(tmp_path, ("head", "left_hand", "User"))
    file = rig(tmp_path, TABLE + "srdf: robot.srdf\ncollisions: {ignore: [[chest, left_hand]]}")
    assert limber("inspect", file, "--write-rig", tmp_path / "again.yaml").returncode == 0
    assert inspect(tmp_path / "again.yaml")["collisions"] == inspect(file)["collisions"]
    assert {"chest", "left_hand"} not in pairs(file)


def test_avoidance_can_be_switched_off(tmp_path: Path) -> None:
    assert pairs(rig(tmp_path, TABLE + "collisions: {avoid: false}")) == set()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("obstacles:\n  a: {position: [0, 0, 0]}", "`a` needs one shape: `box"),
        ("obstacles:\n  a: {box: [600, 900, 20], position: [0, 0, 0]}", "sizes are in metres"),
        ("obstacles:\n  a: {box: [1, 0, 1], position: [0, 0, 0]}", "above zero"),
        ("obstacles:\n  a: {sphere: {radius: 1}}", "position"),
        ("obstacles:\n  head: {sphere: {radius: 1}, position: [0, 0, 0]}", "that no link has"),
        ("collisions:\n  ignore: [[chest, left_hnd]]", "the nearest is `left_hand`"),
        ("\nsrdf: absent.srdf", "absent.srdf"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(tmp_path: Path, text: str, words: str) -> None:
    done = limber("inspect", rig(tmp_path, text))
    assert done.returncode == 2
    assert "rig.yaml:3: " in done.stderr
    assert words in done.stderr
