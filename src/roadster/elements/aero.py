"""A body's aerodynamics: drag, rate damping and lifting surfaces."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from roadster.elements.column import Column, derived, each, size, to_world
from roadster.elements.element import Element, Part, Read, Site, gauge
from roadster.engine.codes import FAR
from roadster.errors import InputError
from roadster.packing import vectors
from roadster.packing.arena import Record
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import ZERO, Coefficient, Direction, Point, Quantity, Vector, vector
from roadster.scenario.section import Frozen, Named, Rule, Section
from roadster.scenario.tabulated import OptionalPolar, as_polar
from roadster.scenario.world import has_direction

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws

Deflect = Annotated[float | None, Quantity("rad")]

_STALL_WIDTH = math.radians(10)  # past the stall, the coefficients reach a flat plate's over this angle
_AS_STATED = ("area", "incidence", "lift_slope", "stall", "zero_lift_drag", "induced_drag", "control_effect")


class Wing(Section):
    """A lifting surface whose chord is body x. Its coefficients come from a `polar`, or from a slope with stall."""

    at: Point
    area: Annotated[float, Quantity("m^2", above=0)]
    normal: Direction = (0.0, 0.0, -1.0)
    incidence: Annotated[float, Quantity("rad", least=-math.pi / 2, most=math.pi / 2)] = 0.0
    polar: OptionalPolar = None
    lift_slope: Annotated[float, Quantity("1/rad", least=0)] = math.tau
    stall: Annotated[float, Quantity("rad", above=0, most=math.pi / 2)] = math.radians(15)
    zero_lift_drag: Coefficient = 0.01
    induced_drag: Coefficient = 0.05
    control_effect: Annotated[float, Quantity()] = 0.5
    max_deflection: Annotated[float | None, Quantity("rad", least=0, most=math.pi)] = None

    alternatives: ClassVar = ((("polar",), ("lift_slope", "stall", "zero_lift_drag", "induced_drag")),)

    @classmethod
    def alternatives_in(cls, table: Mapping[str, Any]) -> tuple[tuple[tuple[str, ...], ...], ...]:
        """A polar that gives only lift leaves the keys of drag in use."""
        with contextlib.suppress(Problem):  # the field itself reports a faulty polar
            if as_polar(table.get("polar")).drag:
                return super().alternatives_in(table)
        return ((("polar",), ("lift_slope", "stall")),)

    def _rules(self) -> Iterator[Rule]:
        yield has_direction("normal", self.normal)
        x, y, z = self.normal
        along_chord = y * y + z * z < 1e-12 * x * x
        yield Rule(
            "normal", along_chord, "lies along the chord (body x). Give the direction of lift, such as [0, 0, -1]."
        )


class Aero(Section):
    """Drag at the centre of mass, damping of the body rates, and wings."""

    linear_drag: Annotated[float, Quantity("N*s/m", least=0)] = 0.0
    drag_area: Annotated[float | Vector, Quantity("m^2", shapes=((), (3,)), least=0)] = 0.0
    rate_damping: Annotated[Vector, vector("m^4", least=0)] = ZERO
    wings: Named[Wing] = Frozen()

    def _areas(self) -> Vector:
        return self.drag_area if isinstance(self.drag_area, tuple) else (self.drag_area,) * 3


class Aerodynamics(Element):
    key, section, path, noun, total = "aero", Aero, ("aero", "wings"), "wing", "aero"
    actions: ClassVar = {"deflect": Deflect}

    def parts(self, holder: Any) -> Mapping[str, Wing]:
        return holder.aero.wings if holder.aero else {}

    def pack(self, site: Site) -> None:
        aero, own = site.body.aero, site.add().set(owner=site.owner)
        assert aero is not None
        own.set(linear_drag=aero.linear_drag, drag_area_B=aero._areas(), rate_damping_B=aero.rate_damping)
        for record, wing, _ in site.add_parts(own, "wings"):
            record.set(normal_B=vectors.unit(wing.normal), max_deflection=vectors.or_else(wing.max_deflection, FAR))
            record.set(**{name: getattr(wing, name) for name in _AS_STATED})
            if polar := wing.polar:
                record.set(zero_lift_drag=min(polar.drag, default=wing.zero_lift_drag))
                for name, values in (("angles", polar.angles), ("lifts", polar.lift), ("drags", polar.drag)):
                    record.add_values(name, values)
            for margin in ("polar_margin", "deflection_margin"):
                site.gauges.append(gauge(record[margin], slack=1e-3, floor=1.0))
                site.kept += record.words(f"{margin}.extreme", 2)

    def forces(self, site: Site, body: str) -> Iterator[tuple[Record, str, float]]:
        yield site.listed[0], "force", 1.0

    def columns(self, site: Site) -> Iterator[Column]:
        def lift_and_drag(*v: Any) -> tuple[Any, Any]:
            along = vectors.unit(to_world(v[:9], v[9:12]))
            return vectors.dot(v[12:], vectors.unit(vectors.cross(v[3:6], along))), -vectors.dot(v[12:], along)

        air, force = site.listed[0].words("air_velocity_B"), site.listed[0].words("force")
        yield Column("airspeed", "m/s", air, size)
        yield Column("angle_of_attack", "rad", air, lambda u, v, w: np.arctan2(w, u))
        yield from derived("lift drag", "N", site.owner.words("R", 9) + air + force, lift_and_drag)

    def part_columns(self, part: Part) -> Iterator[Column]:
        words = part.record.word("deflection"), part.record.word("angle_of_attack")
        return each("deflection angle_of_attack", "rad", words)

    def notices(self, site: Site, read: Read, events: Sequence[object]) -> Iterator[str]:
        for label, (record, wing, name) in site.parts.items():
            beyond, time = (float(value[0]) for value in read(record, "polar_margin.extreme", 2))
            if wing.polar and beyond < 0:
                yield (
                    f"{name}.{label} flies {math.degrees(-beyond):.3g} deg beyond its polar at t = {time:.3f} s, "
                    "where it is taken to be a flat plate."
                )
            beyond, time = (float(value[0]) for value in read(record, "deflection_margin.extreme", 2))
            if beyond < -1e-12:
                excess = math.degrees(-beyond)
                yield f"{name}.{label} is asked for {excess:.3g} deg past max_deflection at t = {time:.3f} s."

    def derive(self, laws: "Laws") -> None:
        import sympy as sp

        sheet, mover, world = laws.sheet, laws.mover, laws.scenario.world
        aero, owner, relative = mover.body.aero, mover.owner, mover.velocity - laws.wind
        assert aero is not None
        if world.atmosphere:
            raise InputError(f"{laws.scenario.name}: derive has no equations for world.atmosphere. Remove it.")
        mover.push(-sheet.parameter("b", owner, aero.linear_drag) * relative, "world")
        if not (any(aero._areas()) or any(aero.rate_damping) or aero.wings):
            return
        if isinstance(world.air_density, str):
            density = sheet.input("rho", owner, f"density of the standard atmosphere at the height of {mover.name}")
        else:
            density = sheet.parameter("rho", owner, world.air_density)
        sheet.label("air", f"{mover.name} through the air")
        relative_B = sheet.define_vector("air", "U", owner, mover.R_WB.T * relative)
        flux = density * sheet.define("air", "U", owner, laws.length(relative_B))
        mover.push(-flux * sp.diag(*sheet.vector("A", owner, aero._areas())) * relative_B / 2, "body")
        mover.turn(-flux * sp.diag(*sheet.vector("D", owner, aero.rate_damping)) * mover.w_B / 4, "body")
        deflections = laws.commanded("deflect", "delta")
        for name, wing in aero.wings.items():
            arm = mover.arm("r", name, wing.at)
            sheet.label("air", f"{mover.name}.{name}")
            flow_B, deflection = relative_B + mover.w_B.cross(arm), deflections.get(name, 0)
            mover.push(_wing_force(laws, wing, (*owner, name), flow_B, density, deflection), "body", arm)


def _wing_force(
    laws: "Laws", wing: Wing, owner: tuple[str, ...], velocity_B: Any, density: Any, deflection: Any
) -> Any:
    """Lift across and drag against the flow in the plane of the chord and the normal. Body axes."""
    import sympy as sp

    sheet, (x, y, z) = laws.sheet, wing.normal
    normal, chord = (
        laws.unit_vector(sheet, "n", owner, (x, y, z)),
        laws.unit_vector(sheet, "c", owner, (y * y + z * z, -x * y, -x * z)),
    )
    forward = sheet.define("air", "U_c", owner, velocity_B.dot(chord))
    sinking = sheet.define("air", "U_n", owner, -velocity_B.dot(normal))
    angle = sheet.parameter("i", owner, wing.incidence)
    if deflection != 0:
        if wing.max_deflection is not None:
            deflection = _within(deflection, sheet.parameter("delta_max", owner, wing.max_deflection))
        angle += sheet.parameter("eta", owner, wing.control_effect) * sheet.define("air", "delta", owner, deflection)
    # The flow's direction turned by that angle, so that the sum stays within half a turn. Still air has none.
    turned = sp.rot_ccw_axis3(angle)[:2, :2] * sp.Matrix([forward, sinking])
    speed = sheet.define("air", "U", owner, sp.sqrt(forward**2 + sinking**2))
    attack = sheet.define("air", "alpha", owner, laws.when(speed > 0, sp.atan2(turned[1], turned[0])))
    lift, drag = _coefficients(laws, wing, owner, attack)
    direction = lift * (sinking * chord + forward * normal) + drag * (sinking * normal - forward * chord)
    return sheet.define_vector(
        "air", "F", owner, density * sheet.parameter("S", owner, wing.area) * speed * direction / 2
    )


def _coefficients(laws: "Laws", wing: Wing, owner: tuple[str, ...], attack: Any) -> tuple[Any, Any]:
    import sympy as sp

    sheet = laws.sheet
    if wing.polar is not None:
        meaning = f"coefficients of the wing's polar at {attack}"
        return sheet.input("C_L", owner, meaning), sheet.input("C_D", owner, meaning)
    stall = sheet.parameter("alpha_stall", owner, wing.stall)
    attached = sheet.define("air", "C_La", owner, sheet.parameter("a", owner, wing.lift_slope) * _within(attack, stall))
    stalled = laws.smoothstep(sheet.define("air", "s", owner, laws.unit_interval((abs(attack) - stall) / _STALL_WIDTH)))
    induced = sheet.parameter("k", owner, wing.induced_drag) * attached**2
    drag = (
        sheet.parameter("C_D0", owner, wing.zero_lift_drag)
        + (1 - stalled) * induced
        + 2 * stalled * sp.sin(attack) ** 2
    )
    lift = (1 - stalled) * attached + stalled * sp.sin(2 * attack)
    return sheet.define("air", "C_L", owner, lift), sheet.define("air", "C_D", owner, drag)


def _within(value: Any, limit: Any) -> Any:
    import sympy as sp

    return sp.Max(-limit, sp.Min(limit, value, evaluate=False), evaluate=False)


ELEMENT = Aerodynamics()
