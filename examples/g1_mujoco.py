"""Walks a humanoid in MuJoCo, on PD motors: the Unitree G1, or any URDF whose feet are primitives.

pip install crates/limber-py mujoco
python examples/g1_mujoco.py g1_29dof.urdf --view
"""

import argparse
import json
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import limber
import mujoco
import mujoco.viewer


def controller_for(urdf: Path) -> limber.Controller:
    """With no `motors` in the rig file, limber proposes the gains."""
    with tempfile.TemporaryDirectory() as folder:
        rig = Path(folder, "rig.yaml")
        rig.write_text(json.dumps({"urdf": str(urdf.resolve()), "gait": {"balance": True}}))
        return limber.Controller(rig, rate=500)


def model_for(urdf: Path, robot: limber.Controller) -> Any:
    """The URDF's collision primitives on a floor, with a motor on each joint and an IMU."""
    xml = ElementTree.parse(urdf).getroot()
    for parent in [xml, *xml.findall("link")]:
        for child in list(parent):
            if child.tag in ("mujoco", "visual") or child.find("geometry/mesh") is not None:
                parent.remove(child)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(xml, "unicode"))
    spec.option.timestep = robot.period / 2
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for geom in spec.geoms:
        geom.conaffinity = 0  # It meets the floor, and not its neighbours.
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(10, 10, 1))

    root = spec.worldbody.first_body()
    root.add_freejoint()
    root.add_site(name="imu")
    imu = {"objtype": mujoco.mjtObj.mjOBJ_SITE, "objname": "imu"}
    spec.add_sensor(name="accel", type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, **imu)

    assert robot.motors
    gains = zip(robot.joint_names, robot.motors.stiffness, robot.motors.damping, strict=True)
    for name, stiffness, damping in gains:
        spec.joint(name).armature = 0.01
        motor = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        motor.biasprm[:3] = 0, -stiffness, -damping
    return spec.compile()


def main() -> None:
    parser = argparse.ArgumentParser(description="Walks a humanoid in MuJoCo, on PD motors.")
    parser.add_argument("urdf", type=Path)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--view", action="store_true", help="in a window, in real time")
    options = parser.parse_args()

    robot = controller_for(options.urdf)
    model, motors, frame = model_for(options.urdf, robot), robot.motors, robot.frame
    assert motors
    data, joints = mujoco.MjData(model), model.actuator_trnid[:, 0]
    angles, rates = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
    data.qpos[:7] = frame.root_pose[[0, 1, 2, 6, 3, 4, 5]]  # MuJoCo has w first.
    data.qpos[angles] = frame.positions
    mujoco.mj_forward(model, data)

    robot.look([5, 2, 1.5])
    began = time.monotonic()
    with mujoco.viewer.launch_passive(model, data) if options.view else nullcontext() as viewer:
        while data.time < options.seconds:
            orientation, gyro = data.qpos[[4, 5, 6, 3]], data.qvel[3:6]
            accel = data.sensor("accel").data
            robot.sense(data.qpos[angles], data.qvel[rates], orientation, gyro, accel)
            robot.walk(0.3 if data.time > 1 else 0, 0, 0)
            frame = robot.step()
            data.ctrl = motors.stiffness * frame.positions + motors.damping * frame.velocities
            data.ctrl += frame.efforts
            mujoco.mj_step(model, data, 2)
            if data.qpos[2] < frame.root_pose[2] / 2:
                raise SystemExit(f"it fell after {data.time:.1f} s")
            if viewer and time.monotonic() - began < data.time - 0.01:
                viewer.sync()
                time.sleep(0.01)
    print(f"it walked {data.qpos[0]:.2f} m in {frame.status.steps} steps")


if __name__ == "__main__":
    main()
