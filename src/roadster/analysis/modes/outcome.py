"""A linear model, as `linearize` returns it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from roadster.analysis.export import write_csv, write_json
from roadster.analysis.modes.spectrum import Complexes, Mode, Stability
from roadster.errors import MissingPackageError
from roadster.files import Outputs, atomically, replacing, write_text
from roadster.orientation import Floats
from roadster.results.matlab import write_variables
from roadster.scenario import Scenario
from roadster.wording import aligned, counted

_PICTURES = ("eigenvalues.png", "eigenvalues.svg", "locus.png", "locus.svg", "mode-[0-9]*.gif", "mode-[0-9]*.html")
MODES = Outputs(
    "modes",
    ("modes.csv", "modes.json", "linear.mat", "linearised.toml", "locus.csv", "ranges.csv", *_PICTURES),
    {"modes.json": b'"eigenvalues"'},
)
_MOST_LISTED = 12
_ZERO = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Linear:
    """dx/dt = A x + B u and y = C x + D u, for small changes of the states x, inputs u and outputs y. All are in SI."""

    scenario: Scenario
    A: Floats
    B: Floats
    C: Floats
    D: Floats
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    point: Mapping[str, float]
    """The value that each state, input and output changes from."""
    units: Mapping[str, str]
    eigenvalues: Complexes
    """Those of A, from the slowest."""
    modes: tuple[Mode, ...]
    """One for each real eigenvalue and each pair, but none for the neutral states."""
    neutral: tuple[str, ...]
    """States that nothing brings back, such as a heading. Their eigenvalues are zero, or in a turn ± its rate."""
    about: str
    """In words: "rest", "steady motion (moving at 5 m/s)"."""
    steady: bool
    smooth: bool
    """No small change of a state switches a contact or a law."""
    warnings: tuple[str, ...]
    _frame: Any = field(default=None, compare=False)  # for drawing shapes: the point, and each state's change of it

    def __repr__(self) -> str:
        return f"<Linear model of {self.scenario.name}: {len(self.states)} states, {self.stability}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_frame": None}

    @property
    def stability(self) -> Stability | Literal["unknown"]:
        """That of the worst mode. The neutral states do not count, but a system with nothing else is undamped."""
        if not (self.steady and self.smooth):
            return "unknown"
        found = {mode.stability for mode in self.modes} or {"undamped" if self.states else "stable"}
        return "unstable" if "unstable" in found else "undamped" if "undamped" in found else "stable"

    @property
    def verdict(self) -> str:
        if self.stability == "unknown":
            return f"No verdict on stability, since the start is {'on a switch' if self.steady else 'not steady'}."
        if not self.modes:
            return "No modes: nothing undoes a small change." if self.states else "Nothing is free to move."
        if self.stability == "stable":
            return "Stable: every mode dies away."
        numbers = [str(index) for index, mode in enumerate(self.modes, 1) if mode.stability == self.stability]
        named, ending = (f"mode {numbers[0]}", "s") if len(numbers) == 1 else (f"modes {_some(numbers)}", "")
        if self.stability == "unstable":
            return f"Unstable: {named} grow{ending}."
        return f"Undamped: no mode grows, but {named} never die{ending} away."

    def rows(self) -> list[list[str]]:
        """The table of modes, with its heading."""
        heading = ["Mode", "Eigenvalue [1/s]", "Frequency [Hz]", "Damping ratio", "Stability", "", "Mostly"]
        return [heading, *([str(index), *_cells(mode)] for index, mode in enumerate(self.modes, 1))]

    def text(self) -> str:
        """What `roadster modes` prints."""
        lines = [f"{self.scenario.name}, linearised about {self.about}"]
        lines += [f"  {counted(len(self.states), 'state')}: {_some(self.states)}"] * bool(self.states)
        levels = [
            f"{n} = {self.point[n]:.6g} {self.units[n]}".strip() for n in self.states if abs(self.point[n]) > _ZERO
        ]
        lines += [f"  at {_some(levels)}"] * bool(levels)
        lines += ["", *aligned(self.rows()), ""] if self.modes else []
        lines += [f"  Free to drift: {_some(self.neutral)}"] * bool(self.neutral)
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self.warnings), self.verdict])

    def to_control(self) -> Any:
        """A python-control `StateSpace`, with the names of its states, inputs and outputs."""
        try:
            import control
        except ImportError:
            raise MissingPackageError("to_control needs python-control. Install it with: pip install control") from None
        names = {key: list(getattr(self, key)) for key in ("states", "inputs", "outputs")}
        return control.ss(self.A, self.B, self.C, self.D, **names)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write modes.csv, modes.json, linear.mat for MATLAB, and the scenario. Returns their paths."""
        matrices = {key: getattr(self, key) for key in "ABCD"}
        names = {key: getattr(self, key) for key in ("states", "inputs", "outputs")}
        keys = ("frequency", "natural_frequency", "damping_ratio", "stability")
        modes = [
            {"mode": index, "real": mode.eigenvalue.real, "imaginary": mode.eigenvalue.imag}
            | {key: getattr(mode, key) for key in keys}
            | {"leading": " ".join(mode.leading)}
            for index, mode in enumerate(self.modes, 1)
        ]
        document = {"scenario": self.scenario.name, "about": self.about, "steady": self.steady, **names}
        document |= {"point": self.point, "units": self.units, "eigenvalues": _pairs(self.eigenvalues)}
        document |= {
            "modes": [row | {"shape": _pairs(mode.shape)} for row, mode in zip(modes, self.modes, strict=True)]
        }
        document |= {"neutral": self.neutral, "verdict": self.verdict, "warnings": self.warnings}
        cells = {key: np.array(listed, dtype=object) for key, listed in names.items()}
        levels = {
            f"{x}0": np.array([self.point[name] for name in own]) for x, own in zip("xuy", names.values(), strict=True)
        }
        with replacing(folder, MODES) as draft:
            write_csv(
                draft / "modes.csv",
                [["mode", "real", "imaginary", *keys, "leading"], *(list(m.values()) for m in modes)],
            )
            write_json(draft / "modes.json", document | {key: matrix.tolist() for key, matrix in matrices.items()})
            write_text(draft / "linearised.toml", self.scenario.to_toml())
            with atomically(draft / "linear.mat") as path:
                write_variables(path, matrices | cells | levels | {"eigenvalues": self.eigenvalues})
        return [Path(folder, name) for name in MODES.names[:4]]


def _pairs(values: Complexes) -> list[list[float]]:
    return [[value.real, value.imag] for value in values.tolist()]


def _some(names: Any) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED + 2)
    return ", ".join(names[: _MOST_LISTED if more else None]) + more


def eigenvalue_text(value: complex, digits: int = 6) -> str:
    return f"{value.real + 0.0:.{digits}g}" + (f" ± {value.imag:.{digits}g}i" if value.imag else "")


def _cells(mode: Mode) -> list[str]:
    growth = mode.eigenvalue.real
    pace = f"{'doubles' if growth > 0 else 'halves'} in {np.log(2) / abs(growth):.3g} s" if growth else ""
    frequency = f"{mode.frequency:.5g}" if mode.frequency else "-"
    return [
        eigenvalue_text(mode.eigenvalue),
        frequency,
        f"{mode.damping_ratio:.4g}",
        mode.stability,
        pace,
        ", ".join(mode.leading),
    ]
