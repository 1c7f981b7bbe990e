"""The ramp's force balance, as sliders and a sketch. It stands apart from the run."""

from functools import partial
from itertools import groupby

import numpy as np

from roadster.analysis.ramp_balance import needed_normal_load
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.style import FORCE_COLORS, tint
from roadster.results.outcomes import STANDARD_GRAVITY

_DEGREES = np.arange(181.0)
_CENTRE, _RADIUS = np.array([105.0, 135.0]), 95.0  # of the sketch, in pixels
# Each slider's label, span and first value.
_INPUTS = {
    "Angle β [deg]": ((0.0, 180.0), 110.0),
    "Speed v [m/s]": ((0.0, 25.0), 6.0),
    "Suction S / mg": ((0.0, 3.0), 1.5),
    "Radius R [m]": ((2.0, 30.0), 10.0),
    "COM height h [m]": ((0.0, 1.5), 0.6),
}


class RampCalculator(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._values = {label: value for label, (_, value) in _INPUTS.items()}
        self._answer = _balance(*self._values.values())

    def _set(self, label: str, entry: str) -> None:
        values = self._values | {label: controls.number(entry)}
        self._answer, self._values = _balance(*values.values()), values

    def html(self) -> str:
        parts = [markup.note("For a point mass, N = S + m v² / (R \N{MINUS SIGN} h) + m g cos β")]
        for label, value in self._values.items():
            action, span = partial(self._set, label), _INPUTS[label][0]
            parts.append(controls.slider(self.bench, f"ramp:{label}", label, controls.decimal(value), action, span))
        return "".join(parts) + self._answer


def _balance(angle: float, speed: float, suction: float, radius: float, height: float) -> str:
    angles = np.radians([angle, *_DEGREES])
    load, *along = needed_normal_load(1 / STANDARD_GRAVITY, radius, height, speed, angles, suction)
    text = "The wheels press on the ramp." if load >= 0 else "Contact cannot pull, so the car leaves the ramp."
    lost = _DEGREES[np.less(along, 0)]
    rest = f"It would let go from about {lost[0]:g}° on." if len(lost) else "It would hold all the way to 180°."
    return (
        markup.banner("balance", f"N / mg = {load:.2f}", text, style.PASS if load >= 0 else style.FAIL)
        + markup.note(rest)
        + _sketch(angles[0], load, suction, np.less(along, 0).tolist())
    )


def _outward(angle: float) -> Floats:
    """From the ramp's centre, with y down the page."""
    return np.array([np.sin(angle), np.cos(angle)])


def _path(points: list[Floats], color: style.Color, width: float) -> str:
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{corners}" fill="none" stroke="{tint(color)}" stroke-width="{width}"/>'


def _arrow(tail: Floats, reach: Floats, kind: str, label: str) -> str:
    if (length := float(np.linalg.norm(reach))) < 1:
        return ""
    along, tip, color = reach / length, tail + reach, FORCE_COLORS[kind]
    across = np.array([-along[1], along[0]])
    x, y = tip + 10 * along
    head = _path([tip - 6 * along + 4 * across, tip, tip - 6 * along - 4 * across], color, 2.5)
    text = f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="middle" fill="{tint(color)}">{label}</text>'
    return _path([tail, tip], color, 2.5) + head + text


def _sketch(angle: float, load: float, suction: float, lets_go: list[bool]) -> str:
    """The arc, red where the car would fall off, and the three forces to one scale."""
    parts = [_path([_CENTRE + np.array([-100, _RADIUS]), _CENTRE + np.array([0, _RADIUS])], style.STRUCTURE, 4)]
    for falls, run in groupby(range(180), lambda degree: lets_go[degree]):
        degrees = list(run)
        arc = [_CENTRE + _RADIUS * _outward(np.radians(degree)) for degree in (*degrees, degrees[-1] + 1)]
        parts.append(_path(arc, style.FAIL if falls else style.STRUCTURE, 4))
    out, ahead = _outward(angle), _outward(angle + np.pi / 2)
    car, scale = _CENTRE + (_RADIUS - 10) * out, min(30.0, 90 / max(load, 1.0), 45 / max(suction, 1.0))
    parts += [
        _path([car - 16 * ahead, car + 16 * ahead], style.BODY_COLORS[0], 10),
        _arrow(car, np.array([0, scale]), "gravity", "mg"),
        _arrow(car, out * suction * scale, "suction", "S"),
        _arrow(car, -out * max(load, 0) * scale, "contact", "N"),
    ]
    frame = 'viewBox="0 -20 270 305" width="100%" height="210" font-size="15" role="img"'
    return f"<div><svg {frame}>{''.join(parts)}</svg></div>"
