"""A contact sheet of a logged run: stick figures from the right and from the front."""

from itertools import product
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from PIL import Image, ImageDraw

from ..geometry import Array
from .log import Log

CELL, COLUMNS, ROWS = 260, 4, 4
CORNERS = np.array(list(product((-1, 1), repeat=3)))
EDGES = [(a, b) for a, b in product(range(8), repeat=2) if b - a in (1, 2, 4) and not a & (b - a)]
COLOURS = {"left": "red", "right": "blue"}


def draw(log: Log, path: Path, span: tuple[float, float] | None = None) -> None:
    """The left leg is red, the centre of mass green, and the ground's force orange."""
    assert log.plant
    model, times = log.plant.model, np.array(log.columns["time"])
    data = mujoco.MjData(model)
    first, last = span or times[[0, -1]]
    moments = np.linspace(first, last, COLUMNS * ROWS)
    sheet = Image.new("RGB", (2 * CELL * COLUMNS, CELL * ROWS))
    reach = 1.5 * log.columns["true_com"][0][2]
    for cell, tick in enumerate(np.searchsorted(times, moments).clip(max=len(times) - 1)):
        data.qpos = log.columns["qpos"][tick]
        mujoco.mj_kinematics(model, data)
        row = {name: column[tick] for name, column in log.columns.items()}
        lines = [*_lines(model, data), *_forces(row, reach / 2 / (9.81 * log.plant.mass))]
        for axis in range(2):
            image = _view(lines, row["true_com"], axis, reach)
            label = f"{row['time']:.2f} s {row['stop_reason']}"
            ImageDraw.Draw(image).text((4, 2), "" if axis else label, "black")
            sheet.paste(image, (CELL * (2 * (cell % COLUMNS) + axis), CELL * (cell // COLUMNS)))
    sheet.save(path)


Line = tuple[Array, Array, str]


def _lines(model: Any, data: Any) -> list[Line]:
    floor = np.array([data.xpos[1, 0], data.xpos[1, 1], model.geom_pos[0, 2]])
    lines = [(floor - (9, 9, 0), floor + np.array([9, 9, 0]), "grey")]
    for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_BOX):
        axes = data.geom_xmat[geom].reshape(3, 3)
        corners = data.geom_xpos[geom] + (CORNERS * model.geom_size[geom]) @ axes.T
        colour = COLOURS.get(model.geom(geom).name.split("_")[0], "grey")
        lines += [(corners[a], corners[b], colour) for a, b in EDGES]
    for body in range(2, model.nbody):
        lines.append((data.xpos[model.body_parentid[body]], data.xpos[body], "black"))
        lines.append((data.xpos[body], data.xipos[body], "black"))
    return lines


def _forces(row: dict[str, Any], metres_a_newton: float) -> list[Line]:
    loads = zip(row["true_centres_of_pressure"], row["true_foot_forces"], strict=True)
    return [(at, at + force * metres_a_newton, "orange") for at, force in loads if force.any()]


def _view(lines: list[Line], centre: Array, axis: int, reach: float) -> Image.Image:
    """With the world's x or y `axis` to the right. From the front, the ground is left out."""
    image = Image.new("RGB", (CELL, CELL), ("white", "whitesmoke")[axis])
    pen = ImageDraw.Draw(image)
    for start, end, colour in lines:
        if not (axis and colour == "grey"):
            ends = (np.array([start, end]) - centre)[:, [axis, 2]] * (1, -1) / reach
            pen.line(((ends + 1) * CELL / 2).ravel().tolist(), colour)
    pen.circle((CELL / 2, CELL / 2), 3, "green")
    return image
