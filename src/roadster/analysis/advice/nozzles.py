"""What the nozzles can lift without turning the body, and how to share thrust between front and rear."""

from collections.abc import Iterator

import numpy as np

from roadster.analysis.advice.subject import Subject, figure
from roadster.orientation import Floats

_ROUNDS = 200
_CENTRED = 1e-3  # of the nozzles' spread


def balanced_lift(arms: Floats, limits: Floats) -> float:
    """The largest sum of parallel forces f, each within its limit, for which sum(f * arm) is zero.

    By duality that is the least of sum(limit * |1 - arm . w|) over w, found here by reweighted least squares since
    SciPy takes too long to import. Every w gives an upper bound, so stopping early cannot raise a false alarm.
    """
    best, residuals = float(limits.sum()), np.ones(len(limits))
    for _ in range(_ROUNDS):
        weights = np.sqrt(limits / np.maximum(residuals, 1e-9))
        residuals = abs(1 - arms @ np.linalg.lstsq(arms * weights[:, None], weights, rcond=1e-12)[0])
        best, before = min(best, float(limits @ residuals)), best
        if before - best <= 1e-9 * best:
            break
    return best


def _greatest_lift(subject: Subject) -> tuple[float, float]:
    """The most that the commands ask for along body-up, and their pitching moment then."""
    pairs = [(-s.thrust_B[row, 2], s.moment_B[row, 1]) for s in subject.schedules for row in _peak(-s.thrust_B[:, 2])]
    lift, moment = max(pairs, default=(0.0, 0.0))
    return float(lift), float(moment)


def _peak(values: Floats) -> list[int]:
    """The first row that is as large as any but for rounding, if there are rows."""
    return [int(np.argmax(values >= values.max() - 1e-9 * abs(values.max())))] if len(values) else []


def lift_limit(subject: Subject) -> Iterator[str]:
    """The nozzles cannot deliver this lift with this centre of mass."""
    body = subject.body
    limits = np.array([thruster.limit or np.inf for thruster in body.thrusters.values()])
    if len(limits) < 2 or not np.isfinite(limits).all():
        return
    asked, who = _greatest_lift(subject)[0], "its commands ask for"
    if body.control and body.control.descent:
        landing = subject.weight + subject.mass * body.control.descent.deceleration
        asked, who = max((asked, who), (landing, "its planned descent needs"))
    most = balanced_lift(np.array(list(subject.arms.values()))[:, : 1 if body.planar else 2], limits)
    if asked <= most * (1 + 1e-3):
        return
    if most < 0.999 * limits.sum():
        cause = "with the centre of mass where it is, they can give only {} without turning it. Centre the mass, raise"
    else:
        cause = "together they can give only {}. Raise"
    yield (
        f"The nozzles of {subject.name} cannot deliver the lift: {who} {subject.force_text(asked)}, and "
        f"{cause.format(subject.force_text(most))} the limits, or ask for less over a longer time."
    )


def thrust_ratio(subject: Subject) -> Iterator[str]:
    """The front-to-rear ratio that balances the pitching moment, where equal thrust in every nozzle would not."""
    ahead = np.array([arm[0] for arm in subject.arms.values()])
    if not ((ahead > 0).any() and (ahead < 0).any()) or abs(ahead.mean()) <= _CENTRED * np.ptp(ahead):
        return
    lift, moment = _greatest_lift(subject)
    if lift <= 1e-9 * subject.weight:
        return
    front, rear = float(ahead[ahead > 0].mean()), float(-ahead[ahead < 0].mean())
    if abs(moment) <= _CENTRED * lift * np.ptp(ahead):
        outcome = "The commands keep to it."
    elif subject.body.control:
        outcome = "The commands do not, so the controller has to make up the difference."
    else:
        way = "up" if moment > 0 else "down"
        outcome = f"The commands do not: they push the nose {way} with {figure(abs(moment))} N*m."
    yield (
        f"The nozzles of {subject.name} are {front:.4g} m ahead of its centre of mass and {rear:.4g} m behind it, so "
        f"the pitching moments balance at a front-to-rear thrust ratio of {rear:.4g} / {front:.4g} = "
        f"{rear / front:.4g}. {outcome}"
    )
