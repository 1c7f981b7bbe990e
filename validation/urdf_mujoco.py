"""Robots read from URDF files, left to fall in Roadster and in MuJoCo from the same start.

    python validation/urdf_mujoco.py FOLDER

Needs `pip install mujoco`. Every FOLDER/*.urdf is run with its root fixed, or if it has no moving joint, thrown free.
MuJoCo's limits and dry friction are soft, so both are taken out of both models. It does not read mimics, so the
followers are freed. The status is 1 if a joint or a centre of mass differs by more than the pass mark.
"""

import argparse
import sys
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

import roadster

PASS_MARK = 1e-6  # m or rad
DURATION, SAMPLE, STEP = 1.0, 0.01, 2e-5
THROW, TUMBLE = [1.0, 2.0, 3.0], [4.0, -5.0, 6.0]  # of a free root, in the world, m/s and rad/s


def peer(path: Path, free_root: str | None) -> mujoco.MjModel:
    """MuJoCo's own reading of the file, without the shapes, whose mesh files it would need."""
    robot = ElementTree.parse(path).getroot()
    for tag in (*robot.findall("link"), *robot.findall("joint")):
        tag[:] = [child for child in tag if child.tag not in ("visual", "collision", "mimic")]
    ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", fusestatic="false")
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    if free_root:
        spec.body(free_root).add_freejoint()
    model = spec.compile()
    model.opt.timestep, model.opt.integrator = STEP, mujoco.mjtIntegrator.mjINT_RK4
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    return model


def differences(path: Path) -> tuple[float, float]:
    """The largest of any joint's position, and of any centre of mass or axis of a link."""
    robot = roadster.load(path, {"run.duration": DURATION, "run.sample": SAMPLE, "run.tolerance": 1e-11})
    moving = [name for name, joint in robot.joints.items() if joint.kind in ("hinge", "slider")]
    root = None if moving else robot.joints["mount"].body
    model, changes = peer(path, root), {}
    data, draws = mujoco.MjData(model), np.random.default_rng(0)
    for name in moving:
        data.joint(name).qpos[0], data.joint(name).qvel[0] = position, velocity = draws.uniform(-1, 1, 2).tolist()
        freed = dict.fromkeys(("limits", "friction", "follows"), False)
        changes[f"joints.{name}"] = {"position": position, "velocity": velocity, **freed}
    if root:
        data.qvel[:] = [*np.subtract(THROW, np.cross(TUMBLE, robot.bodies[root].position)), *TUMBLE]
        changes = {
            "joints.mount": False,
            f"bodies.{root}": {"velocity": THROW, "rates": np.multiply(TUMBLE, [1, -1, -1])},
        }
    result = roadster.simulate(robot.changed(changes))
    joints = links = 0.0
    for row in range(round(DURATION / SAMPLE) + 1):
        mujoco.mj_kinematics(model, data)
        for name in moving:
            joints = max(joints, abs(result[f"{name}_position"][row] - data.joint(name).qpos[0]))
        for name in (model.body(index).name for index in range(1, model.nbody)):
            if robot.bodies[name].mass:
                centre = [result[f"{name}_{axis}"][row] for axis in "xyz"]
                forward = np.empty(3)
                mujoco.mju_rotVecQuat(forward, np.eye(3)[0], [result[f"{name}_q{part}"][row] for part in "wxyz"])
                misses = [centre - data.body(name).xipos, forward - data.body(name).xmat[::3]]
                links = max(links, np.abs(misses).max())
        mujoco.mj_step(model, data, round(SAMPLE / STEP))
    return joints, links


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.glob("*.urdf"))
    if not files:
        parser.error("the folder holds no .urdf file")
    mujoco.set_mju_user_warning(lambda text: print(f"MuJoCo: {text.strip()}"))  # or it would leave a log file
    worst = 0.0
    for path in files:
        joints, links = differences(path)
        print(f"{path.name:32} joints {joints:.1e}   links {links:.1e}")
        worst = max(worst, joints, links)
    return int(not worst <= PASS_MARK)


if __name__ == "__main__":
    sys.exit(main())
