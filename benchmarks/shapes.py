"""What shapes cost: boxes poured into a bin, beside MuJoCo, and a step on terrain as its triangles multiply.

python benchmarks/shapes.py    # status 1 if a target is missed
"""

import math
import sys
import time

import mujoco
import numpy as np
from peers import best_time
from scipy.spatial.transform import Rotation

import roadster

EDGES, BIN, SECONDS, FRICTION = (0.12, 0.1, 0.08), 0.8, 2.5, 0.5
RIGID, SPRUNG = {"restitution": 0.0}, {"stiffness": 1e5, "damping": 200.0}
FIXED_STEP = {"method": "classroom", "step": 2e-4}


def poured(count: int) -> list[tuple[list[float], list[float]]]:
    """Each box's position and attitude, in loose layers of 16."""
    random = np.random.default_rng(0)
    cells = np.array([(i % 4 - 1.5, i // 4 % 4 - 1.5, i // 16 + 0.6) for i in range(count)]) * 0.19
    places = cells + random.uniform(-0.004, 0.004, (count, 3))
    return list(zip(places.tolist(), random.uniform(-1.5, 1.5, (count, 3)).tolist(), strict=True))


def bin_of_boxes(count: int, law: dict[str, float], **run: object) -> roadster.Scenario:
    skin = {"at": [0, 0, 0], "size": EDGES, "friction": FRICTION} | law
    bodies = {
        f"b{i}": {"mass": 1, "size": EDGES, "position": position, "attitude": attitude, "contacts": {"skin": skin}}
        for i, (position, attitude) in enumerate(poured(count))
    }
    walls = {"shape": "cavity", "size": [BIN, BIN, 10], "center": [0, 0, 5], "friction": FRICTION}
    return roadster.Scenario(run={"duration": SECONDS, "sample": 0.05} | run, surfaces={"bin": walls}, bodies=bodies)


def in_roadster(count: int, law: dict[str, float], **run: object) -> float:
    roadster.simulate(bin_of_boxes(20, law, duration=0.3, **run))  # Compiling is not timed.
    scenario, began = bin_of_boxes(count, law, **run), time.process_time()
    result = roadster.simulate(scenario)
    fastest = max(metrics["final_speed"] for metrics in result.metrics.values())
    seconds = time.process_time() - began
    print(f"  Roadster: {seconds:.3g} s, {result.steps:,} steps. The fastest box ends at {fastest:.2g} m/s.")
    for warning in result.warnings:
        print(f"  {warning}")
    return seconds


def in_mujoco(count: int) -> float:
    half, world = " ".join(str(edge / 2) for edge in EDGES), ['<geom type="plane" size="0 0 1"/>']
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        world.append(f'<geom type="plane" size="0 0 1" pos="{x * BIN / 2} {y * BIN / 2} 0" zaxis="{-x} {-y} 0"/>')
    for position, (roll, pitch, yaw) in poured(count):
        turn = np.roll(Rotation.from_euler("ZYX", [-yaw, -pitch, roll]).as_quat(), 1)
        place = f'pos="{" ".join(map(str, position))}" quat="{" ".join(map(str, turn))}"'
        world.append(f'<body {place}><freejoint/><geom type="box" size="{half}" mass="1"/></body>')
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><default><geom friction="{FRICTION}"/></default><worldbody>{"".join(world)}</worldbody></mujoco>'
    )
    data, began = mujoco.MjData(model), time.process_time()
    mujoco.mj_step(model, data, round(SECONDS / model.opt.timestep))
    seconds, fastest = time.process_time() - began, np.linalg.norm(data.qvel.reshape(-1, 6)[:, :3], axis=1).max()
    print(f"  MuJoCo:   {seconds:.3g} s at its defaults. The fastest box ends at {fastest:.2g} m/s", end=", ")
    print(f"and the deepest overlap is {-1000 * data.contact.dist.min():.2g} mm.")
    return seconds


def step_on_terrain(cells: int, side: float) -> float:
    """Microseconds a step, for the bundled car on rolling ground."""
    x, y = np.meshgrid(*[np.linspace(-side / 2, side / 2, cells + 1)] * 2)
    land = {"shape": "terrain", "heights": 0.05 * np.sin(x / 2) * np.cos(y / 3), "size": [side, side]}
    start = {"bodies.car.position": [-8, 0.1, 1], "bodies.car.velocity": [5, 0, 0], "bodies.car.settled": True}
    car = roadster.load("car")
    car = car.changed({f"surfaces.{name}": False for name in car.surfaces} | {"surfaces.land": land} | start)
    # Building the tree, and copying it for each run, are no part of a step.
    short, long = (car.changed({"run.duration": duration}) for duration in (0.01, 3))
    began = time.process_time()
    roadster.simulate(short)
    building, steps = time.process_time() - began, roadster.simulate(long).steps
    starting, running = (
        best_time(lambda scenario=scenario: roadster.simulate(scenario), 4) for scenario in (short, long)
    )
    cost = 1e6 * (running - starting) / steps
    print(f"{2 * cells**2:9,} triangles over {side:g} m: {cost:.0f} µs a step, {steps:,} steps", end=", ")
    print(f"{building:.2f} s for the first start and {starting:.3f} s for a later one")
    return cost


if __name__ == "__main__":
    step_on_terrain(20, 20)
    small, wide, fine = step_on_terrain(20, 20), step_on_terrain(480, 480), step_on_terrain(480, 20)
    allowed = math.log(2 * 480**2) / math.log(2 * 20**2)
    print(f"A step costs {wide / small:.2f} and {fine / small:.2f} times as much, and the logarithm {allowed:.2f}.")
    for boxes, label, law, run in ((24, "rigid", RIGID, {}), (100, "sprung", SPRUNG, FIXED_STEP)):
        print(f"{boxes} {label} boxes")
        print(f"  {in_roadster(boxes, law, **run) / in_mujoco(boxes):.3g} times MuJoCo's time")
    sys.exit(max(wide, fine) > allowed * small)
