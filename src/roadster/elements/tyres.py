"""The keys of a wheel's tyre, and their packing."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import StrictStr, create_model

from roadster.engine.codes import HUGE
from roadster.engine.magic_names import COEFFICIENTS, UNITS
from roadster.packing.arena import Number, Record
from roadster.packing.vectors import or_else
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Quantity
from roadster.scenario.section import Rule, Section
from roadster.scenario.tables.tir import ESSENTIAL, read_tir
from roadster.scenario.tabulated import read_file

if TYPE_CHECKING:
    from roadster.elements.contacts import Contact

Side = Literal["left", "right"]

_RELAXATION = 0.25  # metres, for a wheel with no radius: that of a small car's tyre
_OVERLOAD = 3.0  # of the nominal load, for a file that states no FZMAX
# m/s^2. A tyre's cornering stiffness is about twelve times its load, so the mass that it carries sways at
# sqrt(this / relaxation length). The carcass is given half of that motion's critical damping.
_SWAY = 120.0
_POSITIVE = {"FNOMIN", "UNLOADED_RADIUS", "FZMAX", "CAMMAX", "LONGVL", "VXLOW", "PKY4", "PCX1", "PCY1", "PKX1"}
_POSITIVE |= {"LFZO", "LCX", "LCY", "LMUX", "LMUY", "LKX", "LKY", "LSGAL"}


class _Coefficients(Section):
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    TYRESIDE: Side | None = None
    USE_MODE: Annotated[float | None, Quantity()] = None


def _field(name: str) -> Any:
    return Annotated[float | None, Quantity(UNITS.get(name, ""), above=0 if name in _POSITIVE else None)], None


if TYPE_CHECKING:
    Coefficients = _Coefficients
else:
    Coefficients = create_model(
        "Coefficients",
        __base__=_Coefficients,
        __module__=__name__,
        __doc__="Coefficients of the Magic Formula, by their names in a `.tir` file.",
        **{name: _field(name) for name in COEFFICIENTS},
    )


class Tyre(Section):
    """A brush tyre (`cornering_stiffness`, `slip_stiffness`), or the Magic Formula of a `file` with any `changes`."""

    cornering_stiffness: Annotated[float | None, Quantity("N/rad", above=0)] = None
    slip_stiffness: Annotated[float | None, Quantity("N", above=0)] = None
    file: StrictStr | None = None
    coefficients: Coefficients | None = None
    changes: Coefficients | None = None
    side: Side | None = None
    relaxation_length: Annotated[float | None, Quantity("m", above=0)] = None

    alternatives: ClassVar = (
        (("cornering_stiffness", "slip_stiffness"), ("file",), ("coefficients",)),
        (("cornering_stiffness", "slip_stiffness"), ("changes", "side")),
    )

    @classmethod
    def _as_table(cls, data: Any) -> dict[str, Any]:
        """A file is replaced by its coefficients, so that a stored scenario needs no other."""
        named = isinstance(data, str | os.PathLike)
        if not named and not isinstance(data, Mapping):
            raise Problem('is not a tyre. Write { cornering_stiffness = "50 kN/rad" }, or name a .tir file in quotes.')
        table = super()._as_table({"file": data} if named else data)
        if "file" in table:
            table["coefficients"] = dict(read_file(read_tir, table.pop("file")))
        return table

    def _check(self) -> None:
        if self.coefficients is None and self.cornering_stiffness is None:
            raise Problem("is missing. Give it for a brush tyre, or name a .tir file.", "cornering_stiffness")
        for name in ESSENTIAL if self.coefficients else ():
            if getattr(self.coefficients, name) is None:
                raise Problem("is missing. The Magic Formula cannot do without it.", "coefficients", name)

    def _rules(self) -> Iterator[Rule]:
        if self.coefficients:
            m = self.magic()
            for name in COEFFICIENTS:
                yield Rule("", abs(m[name]) >= HUGE, f"has a {name} of {HUGE:g} or more in size. Check that number.")
            axes = "gives a side force along its slip: PKY1 and PKY2 must have opposite signs, as in ISO axes."
            yield Rule("", m["PKY1"] * m["PKY2"] >= 0, f"{axes} Convert the fit.")
            yield Rule("", m["CAMMIN"] >= 0, "has a CAMMIN that is not negative. Let its range hold an upright wheel.")
            mode = abs(m["USE_MODE"]) % 10
            yield Rule("", abs(mode - 3) * abs(mode - 4) > 0, "has an unknown USE_MODE. Use 4, or 3 for uncombined.")
            excess = m["FZMAX"] / (m["FNOMIN"] * m["LFZO"]) - 1
            for name in ("PDX", "PDY", "PKX"):
                light, heavy = m[f"{name}1"] - m[f"{name}2"], m[f"{name}1"] + m[f"{name}2"] * excess
                message = f"loses all grip at a load under FZMAX. Check {name}1 and {name}2, or lower FZMAX."
                yield Rule("", light * heavy <= 0, message)

    def magic(self) -> dict[str, Any]:
        """Every coefficient, with its changes and its defaults."""
        values: dict[str, Any] = {**COEFFICIENTS, "TYRESIDE": "left", "USE_MODE": 4.0}
        for table in filter(None, (self.coefficients, self.changes)):
            values |= {name: value for name, value in table.__dict__.items() if value is not None}
        return values | {"FZMAX": or_else(values["FZMAX"], _OVERLOAD * or_else(values["FNOMIN"], 0.0))}


def check_wheel(contact: "Contact") -> None:
    for key in (key for key in ("spin_inertia", "tyre") if getattr(contact, key) is not None):
        if not contact.wheel:
            raise Problem("is only for a wheel. Add wheel = true, or remove it.", key)
        if contact.stiffness is None:
            raise Problem("needs a sprung wheel. Give stiffness and damping in place of restitution.", key)
    if contact.spin_inertia is None:
        if contact.spin is not None:
            raise Problem("is only for a wheel that spins. Add spin_inertia, or remove it.", "spin")
    elif contact.tyre and not contact.tyre.coefficients and contact.tyre.slip_stiffness is None:
        remedy = 'Add one, as in slip_stiffness = "80 kN".'
        raise Problem(f"is missing, and a wheel that spins needs it. {remedy}", "tyre", "slip_stiffness")


def _pack_magic(record: Record, tyre: Tyre, rightward: Number) -> tuple[Number, Number]:
    """Returns the cornering stiffness and the file's relaxation length, or zero, at the nominal load."""
    m = tyre.magic()
    side, mode = m.pop("TYRESIDE"), m.pop("USE_MODE")
    own = 1.0 if side == "right" else -1.0
    mounted = {"right": 1.0, "left": -1.0, None: rightward}[tyre.side]
    mirror = np.where(own * mounted < 0, -1.0, 1.0) * np.sign(mode)
    record.set(mirror=mirror, combined=abs(mode) % 10 - 3, **m)
    record.set(least_camber=np.sin(np.maximum(m["CAMMIN"], -1.5)), most_camber=np.sin(np.minimum(m["CAMMAX"], 1.5)))
    stiffness = m["PKY1"] * m["FNOMIN"] * m["LFZO"] * np.sin(m["PKY4"] * np.arctan(1 / m["PKY2"])) * m["LKY"]
    length = m["PTY1"] * 2 * m["PTY2"] / (1 + m["PTY2"] ** 2) * m["UNLOADED_RADIUS"] * m["LFZO"] * m["LSGAL"]
    return abs(stiffness), length


def pack_tyre(wheel: Record, tyre: Tyre, radius: Number, rightward: Number) -> None:
    """`rightward` is how far to the right of its vehicle's middle the wheel is."""
    length: Number = np.where(radius > 0, radius, _RELAXATION)
    if tyre.coefficients:
        stiffness, stated = _pack_magic(wheel.add_records("magic", 1)[0], tyre, rightward)
        length = np.where(stated > 0, stated, length)
    else:
        stiffness = tyre.cornering_stiffness
        wheel.set(brush=True, cornering_stiffness=stiffness, slip_stiffness=or_else(tyre.slip_stiffness, 0.0))
    length = or_else(tyre.relaxation_length, length)
    wheel.set(carcass_stiffness=stiffness / length, carcass_damping=stiffness / np.sqrt(length * _SWAY))
