"""The numbers of a run that a talk quotes, as sentences and table rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadster.analysis.motion import turning_axis
from roadster.orientation import Floats, quat_to_matrix
from roadster.present.report import joint_slides
from roadster.present.report.chapters import Chapter, rounded
from roadster.present.report.content import Headlines, Table, tables
from roadster.results import Result
from roadster.results.summary import Check
from roadster.results.verdict import bounds_text, limit_texts
from roadster.wording import counted, kilo, three

_NAMES = {"peak_g": "peak acceleration", "max_penetration": "penetration", "final_z": "final height"}
_COUNTS = {1: "its requirement", 2: "both requirements"}
_FLIGHT = "touchdown_speed touchdown_tilt touchdown_rate clearance landing_error peak_g thrust_impulse"
_ANY_RUN = "max_penetration peak_normal_load peak_g final_z final_speed final_x"


def metric_name(metric: str) -> str:
    return _NAMES.get(metric, metric.replace("_", " "))


def flies(chapter: Chapter) -> bool:
    """Whether it leaves the ground under power and comes back to it."""
    return chapter.value("touchdown_time") is not None and chapter.thrusts


def _bounds(check: Check) -> str:
    """Without their unit, which the value beside them has."""
    low, high = (text.partition(" ")[0] for text in limit_texts(check))
    return f"≤ {high}" if check.min is None else f"≥ {low}" if check.max is None else f"{low} to {high}"


def _results(chapter: Chapter) -> list[tuple[str, str, str]]:
    """Each requirement, failures first, then the other metrics that suit the run."""
    rows = []
    for check in sorted(chapter.result.requirements, key=lambda check: check.passed):
        name = chapter.whose(check.body) + metric_name(check.metric)
        rows.append(
            (name, chapter.shown(check.metric, check.body), _bounds(check) + ("" if check.passed else " MISSED"))
        )
    others = _FLIGHT if flies(chapter) else _ANY_RUN
    if chapter.is_mechanism:
        peaks = () if chapter.own else joint_slides.peaks(chapter)
        rows, others = rows + [(*peak, "") for peak in peaks], "peak_normal_load final_speed"
    for name, body in chapter.scenario.bodies.items():
        free = [own for own in body.measures if own not in body.requirements and not chapter.own]
        rows += [(chapter.whose(name) + metric_name(own), chapter.shown(own, name), "") for own in free]
    for metric in ["propellant_used", *others.split()]:
        if metric not in chapter.body.requirements and rounded(chapter.value(metric)) and len(rows) < 10:
            rows.append((chapter.whose(chapter.subject) + metric_name(metric), chapter.shown(metric), ""))
    return rows or [("final speed", chapter.shown("final_speed"), "")]


def results_tables(chapter: Chapter) -> list[Table]:
    unjudged = chapter.own.unjudged if chapter.own else []
    rows = _results(chapter)
    rows += [(chapter.whose(own.body) + metric_name(own.metric), "not in our table", _bounds(own)) for own in unjudged]
    if not any(required for *_, required in rows):
        return tables(("Figure", "Value"), [row[:2] for row in rows])
    return tables(("Figure", "Value", "Required"), rows, 11)


def headlines(chapter: Chapter) -> Headlines:
    """The four results that say most: any that is missed, and then those that are not simply zero."""
    rows = sorted(_results(chapter), key=lambda row: ("MISSED" not in row[2], row[1].startswith("0 ")))
    brief = [
        (value, name, "" if len(required) > 16 and "MISSED" not in required else required)
        for name, value, required in rows
    ]
    return Headlines([(value, name + f" ({required})" * bool(required)) for value, name, required in brief[:4]])


def shortfall(result: Result) -> str:
    """A clause on how a run fails, or nothing."""
    if result.crash is not None:
        return f"crashes at {three(result.crash.t)} s"
    missed = sum(not check.passed for check in result.requirements)
    if len(result.requirements) == 1:
        return "misses its requirement" * missed
    return f"misses {missed} of its {len(result.requirements)} requirements" * bool(missed)


def outcome(chapter: Chapter) -> str:
    """A clause on how the run ends."""
    return shortfall(chapter.result) or motion_clause(chapter)


def motion_clause(chapter: Chapter) -> str:
    result = chapter.result
    impacts = sum(event.kind == "impact" for event in result.events)
    if flies(chapter):
        clearance = chapter.value("clearance")
        clears = "" if clearance is None else f"clears by {three(clearance)} m and "
        return f"{clears}lands at {three(chapter.value('touchdown_speed') or 0)} m/s"
    if impacts:
        return f"has {counted(impacts, 'impact')} in {three(chapter.scenario.run.duration)} s"
    if chapter.is_mechanism:
        return _joint_outcome(chapter)
    path = result.vector(f"{chapter.subject}_", "x y z")
    run, speed = float(np.hypot(*(path[-1] - path[0])[:2])), chapter.value("final_speed") or 0.0
    if speed > 0.01:
        return f"covers {three(float(np.linalg.norm(path[-1] - path[0])))} m and ends at {three(speed)} m/s"
    return f"stops after {three(run)} m" if run > 0.1 else f"settles at a height of {path[-1, 2]:.4g} m"


def _joint_outcome(chapter: Chapter) -> str:
    """A jointed body may go round and round, so where it ends says little unless it stops there."""
    result, name = chapter.result, chapter.subject
    top, path = float(result[f"{name}_speed"].max()), result.vector(f"{name}_", "x y z")
    if top < 1e-6:
        rate = np.degrees(np.linalg.norm(result.vector(f"{name}_", "p q r"), axis=1).max())
        return f"turns in place at up to {three(rate)} deg/s" if rate > 1e-3 else "stays at rest"
    if result[f"{name}_speed"][result["t"] >= 0.9 * result["t"][-1]].max() < 0.01 * top:
        return f"comes to rest {three(float(np.linalg.norm(path[-1] - path[0])))} m from its start"
    return f"moves at up to {three(top)} m/s"


def verdict(chapter: Chapter) -> str:
    result, count = chapter.result, len(chapter.result.requirements)
    if not result.passed:
        missed = [check for check in result.requirements if not check.passed]
        if result.crash or not missed:
            return f"It {shortfall(result)}."
        check = min(missed, key=lambda check: np.inf if check.time is None else check.time)
        name, value = chapter.whose(check.body) + metric_name(check.metric), chapter.shown(check.metric, check.body)
        return f"The {name} is {value}, and must be {bounds_text(check)}.".replace("*", "·")
    doubt = " Roadster's run of it fails." * (not chapter.roadster.result.passed)
    if chapter.own and (unjudged := len(chapter.own.unjudged)):
        return f"It meets {count} of its {count + unjudged} requirements; our table cannot show the rest.{doubt}"
    return (f"It meets {_COUNTS.get(count, f'all {count} requirements')}." * bool(count) + doubt).strip()


def status(chapter: Chapter) -> str:
    """The verdict in a word or two."""
    if not chapter.result.passed:
        return "FAILS"
    if chapter.own and chapter.own.unjudged:
        return "partly judged"
    return "passes" if chapter.result.requirements else "no requirements"


def flight(chapter: Chapter) -> str:
    landing = chapter.value("touchdown_time")
    takeoffs = [time for time in chapter.times("takeoff") if landing is not None and time < landing]
    if chapter.result.crash or not (flies(chapter) and takeoffs and landing):
        return ""
    top = float(chapter.result[f"{chapter.subject}_z"].max())
    return f"It takes off at {three(takeoffs[-1])} s, reaches {three(top)} m, and touches down at {three(landing)} s."


def touchdown(chapter: Chapter) -> str:
    if chapter.value("touchdown_time") is None:
        return ""
    time, speed, tilt = (chapter.shown(f"touchdown_{key}") for key in ("time", "speed", "tilt"))
    return f"It touches down at {time}, at {speed} and {tilt} from upright."


def reach(chapter: Chapter) -> str:
    heights, speeds = (chapter.result[f"{chapter.subject}_{key}"].round(7) + 0.0 for key in ("z", "speed"))
    low, high = three(heights.min()), three(heights.max())
    span = f"at a height of {low} m" if low == high else f"between heights of {low} m and {high} m"
    return f"The centre of mass stays {span}, and its top speed is {three(speeds.max())} m/s."


def loads(chapter: Chapter) -> Iterator[str]:
    if impulse := chapter.value("thrust_impulse"):
        yield f"The thrust impulse is {kilo(impulse, 'N·s')}."
    if chapter.value("peak_g") == np.inf:
        yield f"Rigid impacts leave the peak loads unbounded. The fastest is at {chapter.shown('impact_speed')}."
        return
    if load := chapter.value("peak_normal_load"):
        depth = 1e3 * (chapter.value("max_penetration") or 0)
        deepest = f", and the deepest penetration {three(depth)} mm" if depth > 1e-3 else ""
        yield f"The peak load on one support is {kilo(load, 'N')}{deepest}."
    elif depth := rounded(chapter.value("max_penetration")) or 0.0:
        yield f"The deepest penetration is {three(1e3 * depth)} mm."
    if peak := rounded(chapter.value("peak_g")):
        yield f"The peak acceleration is {three(peak)} g."


def rotation(chapter: Chapter) -> Iterator[str]:
    """How far it turns, and the angular impulse that starts and stops the turn."""
    result, name = chapter.result, chapter.subject
    axis = turning_axis(result, name)
    rate = np.degrees(np.linalg.norm(result.vector(f"{name}_", "p q r"), axis=1).max())
    if chapter.turns:
        yield f"It makes {abs(chapter.value(f'{axis}_turns') or 0):.3f} turns in {axis}, at up to {three(rate)} deg/s."
    if (
        f"{name}_angular_impulse_x" in result
        and np.ptp(impulse := result.vector(f"{name}_angular_impulse_", "x y z")) > 1e-6
    ):
        about = impulse[:, np.ptp(impulse, axis=0).argmax()]
        steps = np.diff(about) * np.sign(about[np.argmax(np.abs(about) > 0.1 * np.abs(about).max())])
        given, taken = (kilo(float(np.maximum(sign * steps, 0).sum()), "N·m·s") for sign in (1, -1))
        yield f"The thrusters give {given} of angular impulse, and take back {taken}."
    if flies(chapter) and not result.crash:
        tilt, spin = (np.degrees(chapter.value(f"touchdown_{key}") or 0) for key in ("tilt", "rate"))
        yield f"It lands {tilt:.2f} deg from upright, turning at {spin:.2f} deg/s."


def seal(chapter: Chapter) -> Iterator[str]:
    for fan in list(chapter.body.fans.values())[:1]:
        gap, angle = three(1e3 * fan.max_gap), three(np.degrees(fan.facing))
        yield f"A fan pulls only within {gap} mm and {angle} deg of a surface."
    for time in chapter.times("release")[:1]:
        then = chapter.result.at([time])
        arcs = [name for name, surface in chapter.scenario.surfaces.items() if surface.shape == "arc"]
        where = f", {np.degrees(then[f'{chapter.subject}_{arcs[0]}_angle'][0]):.0f} deg along the arc" if arcs else ""
        yield f"The first seal lets go at {three(time)} s{where}, at {three(then[f'{chapter.subject}_speed'][0])} m/s."


def squashed_skirt(chapter: Chapter) -> Iterator[str]:
    gaps = [chapter.result[f"{chapter.subject}_{fan}_gap"] for fan in chapter.body.fans]
    if (depth := -np.nanmin([0 * chapter.result["t"], *gaps])) > 1e-4:
        yield (
            f"The gap falls to -{three(1e3 * depth)} mm where the load squeezes the suspension: "
            "the skirt is taken to be soft, so it folds and still seals."
        )


class Balance(NamedTuple):
    """The lift of the nozzles ahead of the centre of mass and behind it, at the moment of greatest thrust."""

    time: float
    forces: Floats
    arms: Floats
    tilt: float  # the largest pitch in the run


def thrust_balance(chapter: Chapter) -> Balance | None:
    """For a run that is lifted at both ends by a schedule, and is not meant to turn."""
    result, name, body = chapter.result, chapter.subject, chapter.body
    if chapter.turns or body.control or not chapter.value("thrust_impulse"):
        return None
    row = int(result[f"{name}_thrust_z"].argmax())
    down = quat_to_matrix(result.vector(f"{name}_", "qw qx qy qz")[row])[:, 2]
    lifts = np.array([-result.vector(f"{name}_{part}_", "fx fy fz")[row] @ down for part in body.thrusters])
    ahead = np.array([part.at[0] for part in body.thrusters.values()]) - body.mass_properties()[1][0]
    forces = np.array([lifts[ahead > 0].sum(), lifts[ahead < 0].sum()])
    if forces.min() <= 0:
        return None
    arms = np.abs([lifts[side] @ ahead[side] for side in (ahead > 0, ahead < 0)]) / forces
    return Balance(float(result["t"][row]), forces, arms, float(np.abs(result[f"{name}_pitch"]).max()))
