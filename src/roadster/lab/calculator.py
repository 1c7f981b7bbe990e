"""The ramp's force balance, as sliders and a sketch. It stands apart from the run."""

from itertools import groupby

import numpy as np

from roadster.analysis.ramp_balance import needed_normal_load
from roadster.errors import InputError
from roadster.lab import markup
from roadster.lab.bench import Bench
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.style import FORCE_COLORS, tint
from roadster.results.outcomes import STANDARD_GRAVITY

_DEGREES = np.arange(181.0)
_CENTRE, _RADIUS = np.array([105.0, 135.0]), 95.0  # of the sketch, in pixels


class RampCalculator:
    def __init__(self, bench: Bench) -> None:
        gui = bench.gui
        gui.add_html(markup.note("For a point mass, N = S + m v² / (R \N{MINUS SIGN} h) + m g cos β"))
        self._controls = [
            gui.add_slider("Angle β [deg]", 0.0, 180.0, 1.0, 110.0),
            gui.add_slider("Speed v [m/s]", 0.0, 25.0, 0.1, 6.0),
            gui.add_slider("Suction S / mg", 0.0, 3.0, 0.01, 1.5),
            gui.add_slider("Radius R [m]", 2.0, 30.0, 0.1, 10.0),
            gui.add_slider("COM height h [m]", 0.0, 1.5, 0.01, 0.6),
        ]
        for control in self._controls:
            bench.on_edit(control, lambda _: self._update())
        self._answer = gui.add_html("")
        self._update()

    def _update(self) -> None:
        angle, speed, suction, radius, height = (control.value for control in self._controls)
        angles = np.radians([angle, *_DEGREES])
        try:
            load, *along = needed_normal_load(1 / STANDARD_GRAVITY, radius, height, speed, angles, suction)
        except InputError as error:
            self._answer.content = markup.note(str(error))
            return
        text = "The wheels press on the ramp." if load >= 0 else "Contact cannot pull, so the car leaves the ramp."
        lost = _DEGREES[np.less(along, 0)]
        rest = f"It would let go from about {lost[0]:g}° on." if len(lost) else "It would hold all the way to 180°."
        self._answer.content = (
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
    return f'<div class="lab"><svg {frame}>{"".join(parts)}</svg></div>'
