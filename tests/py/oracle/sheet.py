"""Draws a body's true shapes at some times of a run. Links that overlap are red."""

from collections.abc import Sequence
from pathlib import Path

import mujoco
import numpy as np
from mujoco.egl import GLContext
from PIL import Image, ImageDraw

from .bodies import Body, Contact
from .geometry import yaw
from .recording import Recording
from .scene import configuration, specification

WIDTH, HEIGHT, COLUMNS = 250, 360, 4
# Azimuth and elevation in degrees: from the front right, and from the left a little behind.
VIEWS = ((150, -12), (-75, -12))


def draw(
    body: Body, run: Recording, times: Sequence[float], contacts: Sequence[Contact], path: Path
) -> None:
    """The views follow the root link's heading, and stay upright."""
    model = specification(body).compile()
    model.vis.quality.offsamples, model.vis.headlight.ambient = 0, 0.25
    model.vis.headlight.diffuse = 0.7
    data, root = mujoco.MjData(model), model.body(body.found["root"])
    camera, scene = mujoco.MjvCamera(), mujoco.MjvScene(model, model.ngeom + 10)
    window = GLContext(WIDTH, HEIGHT)
    window.make_current()
    context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
    mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
    viewport, pixels = mujoco.MjrRect(0, 0, WIDTH, HEIGHT), np.empty((HEIGHT, WIDTH, 3), np.uint8)

    wide = WIDTH * len(VIEWS)
    sheet = Image.new("RGB", (wide * min(COLUMNS, len(times)), HEIGHT * -(-len(times) // COLUMNS)))
    for cell, time in enumerate(times):
        tick = run.tick(time)
        red = {
            link for c in contacts if c.start - 0.02 <= time <= c.stop + 0.02 for link in c.links
        }
        for index, shape in enumerate(body.shapes):
            model.geom(str(index)).rgba = (
                (1, 0.2, 0.2, 1) if shape.link in red else (0.8, 0.8, 0.8, 1)
            )
        mujoco.mju_mat2Quat(root.quat, run.root[tick, :3, :3].ravel())
        model.body_sameframe[root.id] = 0
        data.qpos = configuration(model, run.names, run.positions[tick])
        mujoco.mj_kinematics(model, data)
        camera.lookat = (data.geom_xpos.min(axis=0) + data.geom_xpos.max(axis=0)) / 2
        camera.distance = 2.5 * body.scale
        left, top = cell % COLUMNS * wide, cell // COLUMNS * HEIGHT
        for view, (azimuth, camera.elevation) in enumerate(VIEWS):
            camera.azimuth = azimuth + np.degrees(yaw(run.root[tick]))
            mujoco.mjv_updateScene(
                model, data, mujoco.MjvOption(), None, camera, mujoco.mjtCatBit.mjCAT_ALL, scene
            )
            mujoco.mjr_render(viewport, scene, context)
            mujoco.mjr_readPixels(pixels, None, viewport, context)
            sheet.paste(Image.fromarray(pixels[::-1]), (left + view * WIDTH, top))
        ImageDraw.Draw(sheet).text((left + 4, top + 4), f"{time:.2f} s", font_size=14)
    context.free()
    window.free()
    sheet.save(path)
