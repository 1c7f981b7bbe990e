"""How time and memory grow with ten times as much of one thing: for building a scenario, its run, and its verdict.

python benchmarks/growth.py [WORD ...]    # the rows whose names hold one of the words, or else all

The exit status is 1 if either grows more than twenty times. Memory is the peak that Python and NumPy allocate.
"""

import contextlib
import gc
import io
import math
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scenes import FLOOR, ball, scene
from wheeled import KINDS, TIR, road, saloon

import roadster
from roadster.cli.report import report
from roadster.results.verdict import verdict_lines

MOST = 20
RUN = {"duration": 1, "sample": 0.01}
Y = [0, 1, 0]


def use(scenario: roadster.Scenario) -> int:
    result = roadster.simulate(scenario)
    verdict_lines(result)
    assert np.isfinite(result["energy_kinetic"]).all()
    return result.steps


def written(name: str, text: str) -> str:
    Path(name).write_text(text, encoding="utf-8")
    return name


def chain(count: int) -> int:
    bodies = {f"b{i}": {"mass": 1, "size": [0.02, 0.02, 0.2], "position": [0, 0, -0.2 * i - 0.1]} for i in range(count)}
    hinge = {"kind": "hinge", "axis": Y, "position": 0.2 / count}
    joints = {
        f"j{i}": hinge | {"body": f"b{i}", "to": f"b{i - 1}" if i else None, "point": [0, 0, -0.2 * i]}
        for i in range(count)
    }
    return use(roadster.Scenario(run=RUN, bodies=bodies, joints=joints))


def loops(count: int) -> int:
    """A row of pendulums, each tied to the next by a bar with two hinges."""
    bodies, joints, hinge = {}, {}, {"kind": "hinge", "axis": Y}
    for i in range(count + 1):
        bodies[f"leg{i}"] = {"mass": 1, "size": [0.05, 0.05, 1], "position": [i, 0, -0.5]}
        joints[f"top{i}"] = hinge | {"body": f"leg{i}", "point": [i, 0, 0]}
    for i in range(count):
        bodies[f"bar{i}"] = {"mass": 1, "size": [1, 0.05, 0.05], "position": [i + 0.5, 0, -1]}
        for end, leg in (("left", i), ("right", i + 1)):
            joints[f"{end}{i}"] = hinge | {"body": f"bar{i}", "to": f"leg{leg}", "point": [leg, 0, -1]}
    joints["top0"]["position"] = 0.5
    return use(roadster.Scenario(run=RUN, bodies=bodies, joints=joints))


def urdf(count: int) -> int:
    """A hanging chain, each of whose links has a shape, above a floor."""
    inertial = (
        '<origin xyz="0 0 -0.1"/><mass value="1"/><inertia ixx="4e-3" iyy="4e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/>'
    )
    shape = '<origin xyz="0 0 -0.1"/><geometry><box size="0.05 0.05 0.2"/></geometry>'
    links = (
        f'<link name="l{i + 1}"><inertial>{inertial}</inertial><collision>{shape}</collision></link>'
        f'<joint name="j{i}" type="continuous"><parent link="l{i}"/><child link="l{i + 1}"/><axis xyz="0 1 0"/>'
        f'<origin xyz="0 0 -0.2" rpy="0 {0.2 / count} 0"/></joint>'
        for i in range(count)
    )
    file = written("chain.urdf", f'<robot name="chain"><link name="l0"/>{"".join(links)}</robot>')
    return use(
        roadster.load(
            file, {"run.duration": 1, "run.sample": 0.01, "surfaces.floor": {"shape": "plane", "point": [0, 0, -count]}}
        )
    )


def _box(x: float, y: float, law: dict) -> dict:
    return {"at": [x, y, 0], "size": [0.2, 0.2, 0.2], **law}


def solids(count: int) -> int:
    """One body of many sprung boxes, dropped flat."""
    side, law = math.ceil(count**0.5), {"stiffness": 1e4, "damping": 30}
    boxes = {f"c{i}": _box(0.3 * (i % side - side / 2), 0.3 * (i // side - side / 2), law) for i in range(count)}
    middle = np.mean([box["at"] for box in boxes.values()], axis=0).tolist()
    body = {"mass": count, "inertia": 0.01 * count**2, "com": middle, "position": [0, 0, 0.15], "contacts": boxes}
    return use(scene(1, {"raft": body}, FLOOR, sample=0.01))


def boxes(count: int) -> int:
    """Rigid boxes that are tossed side by side."""
    tilts = np.random.default_rng(0).uniform(-1, 1, (count, 3)).tolist()
    die = {"mass": 1, "size": [0.2] * 3, "contacts": {"skin": _box(0, 0, {"restitution": 0.2, "friction": 0.5})}}
    bodies = {f"b{i}": die | {"position": [i % 20, i // 20, 0.25], "attitude": tilts[i]} for i in range(count)}
    return use(scene(0.5, bodies, FLOOR, sample=0.01))


def triangles(count: int) -> int:
    """A file of hills that reach further, with triangles of one size. A ball rolls on them."""
    side = math.isqrt(count // 2) + 1
    x, y = (grid.ravel() for grid in np.meshgrid(*[0.5 * (np.arange(side) - side // 2)] * 2))
    corner = (np.arange(side - 1) + side * np.arange(side - 1)[:, None]).ravel() + 1
    text = io.StringIO()
    np.savetxt(text, np.c_[x, y, 0.1 * np.sin(x) * np.sin(y)], "v %g %g %g")
    for second, third in ((1, side + 1), (side + 1, side)):
        np.savetxt(text, np.c_[corner, corner + second, corner + third], "f %d %d %d")
    hills = {"shape": "mesh", "unit": "m", "file": written("hills.obj", f"# {count}\n{text.getvalue()}"), "friction": 1}
    return use(scene(1, {"b": ball(position=[0.1, 0.2, 0.2], velocity=[2, 1, 0])}, {"hills": hills}, sample=0.01))


def _swinging(**tables: dict) -> int:
    spring = {"spring": {"frame": "world", "force": ["= -40 * p_x", 0, 0]}}
    body = {"mass": 1, "position": [1, 0, 0]} | tables | {"commands": spring | tables.get("commands", {})}
    return use(scene(1, {"p": body}, gravity=0, sample=0.01))


def formulas(count: int) -> int:
    laws = (f"= {1 / count} * sin({1 + i / count} * p_x)" for i in range(count))
    return _swinging(commands={f"c{i}": {"frame": "world", "force": [law, 0, 0]} for i, law in enumerate(laws)})


def events(count: int) -> int:
    """Each happens at a time of its own."""
    return _swinging(events={f"e{i}": {"when": f"= p_x < {0.9 - 1.8 * i / count}"} for i in range(count)})


def measures(count: int) -> int:
    kinds = ("max", "min", "integral", "final")
    return _swinging(measures={f"m{i}": {kinds[i % 4]: f"= sin({1 + i / count} * p_x)"} for i in range(count)})


def tyres(count: int) -> int:
    """A trailer that starts with a slip to one side."""
    wheel = KINDS["spinning file"] | {"wheel": True, "stiffness": 2e5, "damping": 1e4}
    places = ([8 * (i // 2) / (count // 2 - 1) - 4, (-1) ** i, 0.2] for i in range(count // 2 * 2))
    body = {"mass": 400 * count, "inertia": [300 * count, 2000 * count, 2000 * count], "velocity": [20, 1, 0]}
    body |= {"position": [0, 0, 0.48], "contacts": {f"w{i}": wheel | {"at": at} for i, at in enumerate(places)}}
    return use(scene(1, {"trailer": body}, road(), sample=0.01))


def tanks(count: int) -> int:
    """Each has its own thruster, and runs dry at a time of its own."""
    own = {f"t{i}": {"mass": (1 + i / count) / count, "at": [0, 0, i / count]} for i in range(count)}
    thrusters = {f"n{name}": {"at": [0, 0, 1], "tank": name, "exhaust_speed": 100} for name in own}
    body = {"mass": 5, "size": [0.3, 0.3, 2], "tanks": own, "thrusters": thrusters}
    return use(scene(1, {"rocket": body | {"commands": {"burn": {"thrust": [0, 0, -300 / count]}}}}, sample=0.01))


def tyre_file(count: int) -> int:
    """Its coefficients are few, but it may hold a table of the tread's shape, and keys of other programs."""
    rows = "".join(f"{1 - i / count:.6f} {i / count:.6f}\n" for i in range(count // 2))
    keys = "".join(f"OWN_{i} = {i}\n" for i in range(count // 2))
    file = written("long.tir", f"{Path(TIR).read_text()}\n[SHAPE]\n{{radial width}}\n{rows}[OTHER]\n{keys}$ {count}\n")
    return use(scene(1, {"car": saloon({"tyre": file}, 20)}, road(), sample=0.01))


def _rocket(world: dict, **keys: dict) -> int:
    body = {"mass": 5, "size": [0.1, 0.1, 2], "aero": {"drag_area": 0.01}} | keys
    return use(roadster.Scenario(run={"duration": 3, "sample": 0.01}, world=world, bodies={"rocket": body}))


def motor_file(count: int) -> int:
    rows = "".join(f'<eng-data t="{2 * x:.8f}" f="{500 * np.sin(np.pi * x):.6f}"/>\n' for x in np.linspace(0, 1, count))
    engine = f'<engine code="K" propWt="400"><data>\n{rows}</data></engine>'
    file = written("motor.rse", f"<engine-database><engine-list>{engine}</engine-list></engine-database>")
    return _rocket(
        {},
        tanks={"grain": {"motor": file, "at": [0, 0, 0.5]}},
        thrusters={"motor": {"at": [0, 0, 1], "tank": "grain"}},
        commands={"burn": {"thrust": [0, 0, -1], "curve": file}},
    )


def sounding(count: int) -> int:
    rows = "".join(f"{z:.4f},{1.2 - z / 1e4:.8f},{5 + np.sin(z / 50):.6f}\n" for z in np.linspace(0, 1000, count))
    return _rocket({"atmosphere": written("air.csv", f"altitude,density,wind_x\n{rows}")}, velocity=[0, 0, 200])


def slides(count: int) -> int:
    shown = ("motion", "results", "strobe", "summary", "assumptions")
    entries = ", ".join(f'{{ show = "{shown[i % 5]}", title = "Slide {i}" }}' for i in range(count))
    outline = (
        f'title = "Growth"\nstudy.runs = 0\nruns.jump = "jump"\n[[sections]]\nname = "All"\nslides = [{entries}]\n'
    )
    with contextlib.redirect_stdout(io.StringIO()):
        report([written("talk.toml", outline)], out=Path(f"talk-{count}"))
    return 0


def ticks(count: int) -> int:
    body = {"mass": 1, "position": [1, 0, 0], "commands": {"hand": {"frame": "world", "force": ["= push", 0, 0]}}}
    run = {"duration": 0.005 * count, "sample": 0.01}
    simulation = roadster.Simulation(
        roadster.Scenario(run=run, parameters={"push": 0}, bodies={"p": body}), inputs=["push"]
    )
    while not simulation.done:
        simulation.advance(0.005, {"push": -4 * simulation["p_x"]})
    result = simulation.result()
    assert abs(result["p_x"]).max() < 1e3
    return result.steps


ROWS: dict[str, tuple[Callable[[int], int], int]] = {
    "Links of a chain": (chain, 20),
    "Links of a URDF robot, with shapes": (urdf, 20),
    "Closed loops": (loops, 4),
    "Solids of one body": (solids, 10),
    "Boxes that land apart": (boxes, 10),
    "Triangles of a mesh file": (triangles, 10_000),
    "Formulas of the state": (formulas, 50),
    "Events that happen": (events, 20),
    "Measures": (measures, 20),
    "Tyres": (tyres, 4),
    "Tanks": (tanks, 5),
    "Lines of a tyre file": (tyre_file, 1000),
    "Rows of a motor file": (motor_file, 500),
    "Rows of an atmosphere": (sounding, 1000),
    "Slides of an outline": (slides, 4),
    "Ticks of a stepped run": (ticks, 2000),
}


def cost(work: Callable[[int], int], count: int) -> tuple[float, float, int]:
    """Seconds, megabytes and steps. The sizes differ by one, so that neither run finds the other's work remembered."""
    gc.collect()
    began = time.process_time()
    steps = work(count)
    seconds = time.process_time() - began
    tracemalloc.start()
    work(count + 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6, steps


if __name__ == "__main__":
    worst = 0.0
    print("| Ten times the | From | Time | Peak memory | Steps | Ten times takes |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (work, usual) in ROWS.items():
            if any(word.lower() in name.lower() for word in sys.argv[1:] or [""]):
                work(usual + 2)  # Compiling and importing are not timed.
                small, large = cost(work, usual), cost(work, 10 * usual)
                slower, larger, longer = (
                    after / before if before else 1 for before, after in zip(small, large, strict=True)
                )
                worst = max(worst, slower, larger)
                ratios = " | ".join(f"{ratio:.1f} \N{MULTIPLICATION SIGN}" for ratio in (slower, larger, longer))
                print(f"| {name} | {usual:,} | {ratios} | {large[0]:.2g} s, {large[1]:.1f} MB |", flush=True)
    sys.exit(worst > MOST)
