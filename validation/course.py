"""Measures the problems of docs/course.md again, rewrites the errors on that page, and redraws its pictures.

python validation/course.py [NAME ...]
"""

import io
import math
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import roadster
from roadster import files

PAGE = Path(__file__).parent.parent / "docs" / "course.md"
STATED = re.compile(r"Error under (\S+) · `roadster run ([\w-]+)`")
FLOOR = 1e-10  # the tolerance of the runs: an error below it may differ between processors

# The column that each picture plots, and what to call it.
PLOTS = {
    "pendulum": ("pivot_position", "angle"),
    "pendulum-large": ("pivot_position", "angle"),
    "pendulum-compound": ("pin_position", "angle of each"),
    "pendulum-conical": ("bob_x", "x of the bob"),
    "double-pendulum": ("elbow_position", "angle of the elbow"),
    "atwood": ("fall_position", "fall of the heavy weight"),
    "bead-on-hoop": ("wire_position", "angle from the bottom"),
    "slider-crank": ("piston_x", "x of the piston"),
    "slope": ("wheel_speed", "speed"),
    "bowling": ("ball_vx", "speed"),
    "ladder": ("ladder_top_normal", "push of the wall"),
    "dome": ("ball_skin_normal", "push of the dome"),
    "bounce": ("ball_z", "height"),
    "billiards": ("cue_speed", "speed of the cue ball"),
    "percussion": ("bat_vx", "speed of the bat's centre"),
    "rocking-block": ("block_pitch", "tilt"),
    "top": ("top_z", "height of the centre"),
    "gyroscope": ("precession_position", "turn about the vertical"),
    "wing-nut": ("nut_q", "spin about the barrel"),
    "orbit": ("probe_speed", "speed"),
    "orbit-binary": ("b_x", "x of the light star"),
    "rocket-equation": ("rocket_vz", "speed"),
    "terminal-speed": ("ball_speed", "speed"),
    "resonance": ("block_x", "displacement"),
    "tuned-damper": ("machine_x", "displacement of the machine"),
}
OBLIQUE = {"pendulum-conical", "bead-on-hoop", "top", "gyroscope", "wing-nut"}
# The moments at which bodies are drawn, in 1200ths of the run, where the start alone would say too little.
POSES = {
    "slope": [0, 600, 900, 1200],
    "bowling": [0, 300, 600, 900, 1200],
    "ladder": [0, 600, 900, 1200],
    "dome": [0, 600, 900, 1200],
    "billiards": [0, 1200],
    "percussion": [0, 1200],
    "rocket-equation": [0, 600, 900, 1200],
    "terminal-speed": [0, 300, 600, 900, 1200],
}


def stated_errors() -> dict[str, float]:
    return {name: float(bound) for bound, name in STATED.findall(PAGE.read_text(encoding="utf-8"))}


def piston_error(result: roadster.Result) -> float:
    speed, crank, rod = (result.scenario.parameters[key].value for key in ("speed", "crank_radius", "rod_length"))
    angle = speed * result["t"]
    exact = crank * np.cos(angle) + np.sqrt(rod**2 - (crank * np.sin(angle)) ** 2)
    return float(np.abs(result["piston_x"] - exact).max() / crank)


def precession_error(result: roadster.Result) -> float:
    """Of the same gyroscope started at its steady rate, which it must keep."""
    steady = roadster.simulate(result.scenario.with_parameters({"push": 1}))
    return float(np.abs(steady["precession_velocity"] / steady.scenario.parameters["steady_rate"].value - 1).max())


# These examples have requirements of other kinds, so their laws are stated here.
LAWS = {
    "double-pendulum": lambda result: result.metrics["lower"]["energy_residual"],
    "slider-crank": piston_error,
    "gyroscope": precession_error,
}


def error(name: str, result: roadster.Result) -> float:
    """The largest difference between a run and its laws."""
    if name in LAWS:
        return LAWS[name](result)
    bodies = result.scenario.bodies.items()
    return max(abs(result.metrics[who][key]) for who, body in bodies for key in body.measures if key.endswith("error"))


def bound(measured: float) -> str:
    """A power of ten, with room for another processor's choice of steps."""
    return f"1e{math.ceil(math.log10(max(3 * measured, FLOOR)))}"


def picture(name: str, result: roadster.Result) -> bytes:
    """The motion beside one plot, as a small PNG."""
    from matplotlib.figure import Figure
    from PIL import Image

    from roadster.present.render2d.stage import Stage
    from roadster.present.render2d.strobe import draw_poses, view_limits
    from roadster.present.scene.camera import enlarged
    from roadster.present.scene.from_result import scene_from_result
    from roadster.present.scene.view import oblique_view, square_view

    figure = Figure((6.4, 2.3), dpi=100, layout="constrained")
    motion, plot = figure.subplots(1, 2)
    scene = enlarged(scene_from_result(result).at(np.linspace(0, result["t"][-1], 1201)))
    view = oblique_view(scene) if name in OBLIQUE else square_view(scene)
    stage = Stage(replace(scene, arrows=()), view)
    poses = POSES.get(name, [0])
    draw_poses(motion, stage, poses, view_limits(stage, poses))
    motion.set_axis_off()

    column, label = PLOTS[name]
    values, unit = result[column], result.unit(column)
    if unit == "rad":
        values, unit = np.degrees(values), "deg"
    plot.plot(result["t"], values, linewidth=1.3)
    plot.set_title(f"{label} [{unit}]", size=10, loc="left")
    plot.set_xlabel("time [s]", size=9)
    plot.tick_params(labelsize=8)
    plot.locator_params(nbins=5)
    plot.spines[["top", "right"]].set_visible(False)

    whole, small = io.BytesIO(), io.BytesIO()
    figure.savefig(whole, format="png")
    Image.open(whole).convert("RGB").quantize(128).save(small, "png", optimize=True)
    return small.getvalue()


def main(names: list[str]) -> None:
    bounds = {}
    for name in names or stated_errors():
        result = roadster.simulate(name)
        measured = error(name, result)
        bounds[name] = bound(measured)
        print(f"{name:20} {measured:.1e}", flush=True)
        with files.atomically(PAGE.parent / "course" / f"{name}.png") as draft:
            draft.write_bytes(picture(name, result))
    page = PAGE.read_text(encoding="utf-8")
    files.write_text(PAGE, STATED.sub(lambda old: old[0].replace(old[1], bounds.get(old[2], old[1]), 1), page))


if __name__ == "__main__":
    main(sys.argv[1:])
