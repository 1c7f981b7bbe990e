"""The plots against time of wheels that steer, spin or carry tyres."""

from collections.abc import Iterator

import numpy as np

from roadster.analysis.motion import rotation
from roadster.orientation import Floats
from roadster.present.scene import TimePlot, scaled
from roadster.results import Result

_RPM = 60 / (2 * np.pi)


def slipping_wheels(result: Result) -> Iterator[tuple[str, str]]:
    """The body and the name of each wheel that has columns of slip."""
    for name, body in result.scenario.bodies.items():
        yield from ((name, label) for label in body.contacts if f"{name}_{label}_slip_angle" in result)


def has_tyres(result: Result) -> bool:
    return any(slipping_wheels(result))


def _curves(result: Result, ending: str, scale: float = 1.0) -> dict[str, Floats]:
    wheels = list(slipping_wheels(result))
    bodies, labels = ({wheel[side] for wheel in wheels} for side in (0, 1))
    texts = [label if len(bodies) == 1 else name if len(labels) == 1 else f"{name} {label}" for name, label in wheels]
    columns = {text: f"{name}_{label}_{ending}" for text, (name, label) in zip(texts, wheels, strict=True)}
    return {text: scale * result[column] for text, column in columns.items() if column in result}


def tyre_histories(result: Result) -> list[TimePlot]:
    # Pulling away with wheelspin gives ratios of hundreds, which would flatten all the rest.
    ratios = {text: np.where(abs(v) <= 200, v, np.nan) for text, v in _curves(result, "slip_ratio", 100).items()}
    panels = [
        ("Steering, right positive", "rad", {text: v for text, v in _curves(result, "steer").items() if v.any()}),
        ("Slip angle", "rad", _curves(result, "slip_angle")),
        ("Wheel spin", "rpm", _curves(result, "spin", _RPM)),
        ("Slip ratio, up to 200" if np.isnan([*ratios.values()]).any() else "Slip ratio", "%", ratios),
    ]
    return [scaled(*panel) for panel in panels if any((np.abs(v) > 1e-9).any() for v in panel[2].values())]


def peak_slips(result: Result) -> Iterator[str]:
    """Sentences for a slide."""
    if angles := {name: np.degrees(np.abs(angle).max()) for name, angle in _curves(result, "slip_angle").items()}:
        name = max(angles, key=lambda name: angles[name])
        yield f"The largest slip angle is {angles[name]:.1f} deg, at {name}."
    spins, locks = _curves(result, "spin"), {}
    for name, ratio in _curves(result, "slip_ratio").items():
        if (locked := (spins[name] == 0) & (np.abs(ratio) > 0.99)).any():
            locks[name] = result["t"][locked.argmax()]
    if locks:
        yield f"The first wheel to lock is {min(locks, key=lambda name: locks[name])}, at {min(locks.values()):.2f} s."


def driving_signals(result: Result) -> tuple[TimePlot, ...]:
    """The plots beside the animation of a vehicle that stays on the ground, if it is one."""
    if not has_tyres(result) or any(event.kind == "takeoff" for event in result.events):
        return ()
    name, plots = next(iter(result.scenario.bodies)), tyre_histories(result)
    if not plots or not result[f"{name}_speed"].any():
        return ()
    if plots[0].unit == "deg" and len(plots) > 1:
        felt = np.einsum("ni,ni->n", rotation(result, name)[:, :, 1], result.vector(f"{name}_", "ax ay az"))
        plots[1] = scaled("Sideways acceleration", "m/s²", {"right": felt})
    return (scaled("Speed", "m/s", {"speed": result[f"{name}_speed"]}), *plots[:2])
