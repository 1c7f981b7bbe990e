"""The ramp's force balance as a figure, with a run's own load drawn over it."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from roadster.analysis.ramp_balance import needed_normal_load
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.plots.charts import thinned
from roadster.results import Result
from roadster.scenario import Arc


class Climb:
    """One body's first passage along one arc, from its entry until the body is last pressed against it."""

    def __init__(self, result: Result, body: str, arc: Arc) -> None:
        parts, zero = result.scenario.bodies[body], np.zeros_like(result["t"])
        self.title, self.arc, self.gravity = result.scenario.name, arc, result.scenario.world.gravity
        self.mass = parts.mass_properties()[0]
        load = sum((result[f"{body}_{name}_normal"] for name in parts.contacts), zero)
        suction = sum((result[f"{body}_{name}_suction"] for name in parts.fans), zero)
        ahead, below = result[f"{body}_x"] - arc.entry[0], arc.entry[2] + arc.radius - result[f"{body}_z"]
        angle, height = np.arctan2(ahead, below) % (2 * np.pi), arc.radius - np.hypot(ahead, below)
        within = (angle <= arc.end_angle) & (height > 0) & (np.abs(result[f"{body}_y"] - arc.entry[1]) <= arc.width / 2)
        on = _first_stretch(within, load > 0)
        self.angle, self.load, self.suction = angle[on], load[on], suction[on]
        self.speed = np.hypot(result[f"{body}_vx"], result[f"{body}_vz"])[on]
        self.height = float(np.median(height[on][self.load > 0])) if len(self.angle) else 0.0


def _first_stretch(within: NDArray[np.bool_], pressed: NDArray[np.bool_]) -> slice:
    both = np.flatnonzero(within & pressed)
    if not len(both):
        return slice(0)
    left = np.flatnonzero(~within[both[0] :])
    stay = both[both < both[0] + left[0]] if len(left) else both
    # A body that falls off may land on the arc again; a long silence ends the climb before that.
    silences = np.flatnonzero(np.diff(stay) > 0.2 * len(stay))
    return slice(stay[0], stay[silences[0] if len(silences) else -1] + 1)


def first_climb(result: Result) -> Climb | None:
    """The first body to ride an arc that is not turned. The figure counts in weights, so it needs gravity."""
    scenario = result.scenario
    arcs = [surface for surface in scenario.surfaces.values() if surface.shape == "arc" and not any(surface.attitude)]
    climbs = (Climb(result, body, arc) for arc in arcs for body in scenario.bodies)
    return next((climb for climb in climbs if len(climb.angle) > 1 and climb.gravity > 0), None)


@style.styled()
def balance_figure(climb: Climb) -> Figure:
    weight, arc = climb.mass * climb.gravity, climb.arc
    load = partial(needed_normal_load, climb.mass, arc.radius, climb.height, gravity=climb.gravity)
    speed, suction = float(np.median(climb.speed)), float(np.median(climb.suction))
    figure = style.new_figure(f"{climb.title}: normal load needed to stay on the ramp")
    along, by_speed, ceiling = figure.subplots(1, 3, sharey=True, width_ratios=(1.7, 1, 1))
    dark, red = style.tint(style.INK), style.tint(style.FAIL)

    angles: Floats = np.linspace(0, max(np.pi, arc.end_angle), 181)
    for share in (0, 0.5, 1, 1.5):
        curve = load(share * speed, angles, suction) / weight
        along.plot(np.degrees(angles), curve, linewidth=1.1, label=f"steady at {share * speed:.3g} m/s")
    along.plot(*thinned(np.degrees(climb.angle), climb.load / weight), color=dark, label="simulated")
    needed = load(climb.speed, climb.angle, climb.suction) / weight
    along.plot(*thinned(np.degrees(climb.angle), needed), "--", color=red, label="at the run's speed and suction")
    along.set(title=f"Along the arc, with S = {suction / weight:.2f} mg", xlabel="Angle along the arc [deg]")
    along.set_ylabel("Normal load N [mg]")

    worst = min(arc.end_angle, np.pi)
    speeds = np.linspace(0, 1.5 * max(speed, np.sqrt(climb.gravity * arc.radius) / 1.2), 100)
    for share in (0, 0.5, 1, 2):
        by_speed.plot(speeds, load(speeds, worst, share * weight) / weight, linewidth=1.1, label=f"S = {share:g} mg")
    by_speed.set(title=f"At {np.degrees(worst):.0f} deg, the hardest place", xlabel="Speed [m/s]")

    shares = np.array([0, max(2.5, 1.2 * suction / weight)])
    ceiling.plot(shares, load(0, np.pi, shares * weight) / weight, linewidth=1.1, label="N = S - mg")
    spare = float(load(0, np.pi, suction)) / weight
    ceiling.plot(suction / weight, spare, "o", color=dark, label=f"this run: {'holds' if spare >= 0 else 'would fall'}")
    ceiling.set(title="At rest on the ceiling", xlabel="Suction S [mg]")

    low, high = along.get_ylim()
    for axes in (along, by_speed, ceiling):
        axes.axhspan(low, 0, color=red, alpha=0.08, linewidth=0)
        axes.set_ylim(low, high + 0.2 * (high - low))
        axes.legend(loc="upper right" if axes is along else "upper left", ncols=2 if axes is along else 1)
    along.text(0.02, 0.02, "Below zero the body falls off", color=red, transform=along.transAxes)
    return figure
