"""The aerodynamics of a rocket's body."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from roadster.elements.column import Column, size
from roadster.elements.element import Arrow, Element, Read, Site, gauge
from roadster.engine.codes import FAR
from roadster.packing import vectors
from roadster.packing.arena import Record
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import Coefficient, Length
from roadster.scenario.section import Section
from roadster.scenario.tables import Curve
from roadster.scenario.tabulated import AgainstMach

if TYPE_CHECKING:
    from roadster.scenario import Scenario

_FAINT = 1e-5  # m/s^2: a motor that gives less than this counts as off


class Airframe(Section):
    """A slender body along body x. Each coefficient is a number, or a table against Mach number: a file, or rows."""

    diameter: Length
    drag: Annotated[float | Curve, AgainstMach(least=0, column="drag")]
    powered_drag: Annotated[float | Curve | None, AgainstMach(least=0, column="powered_drag")] = None
    drag_factor: Coefficient = 1.0
    normal_slope: Annotated[float | Curve | None, AgainstMach("1/rad", least=0, column="normal_slope")] = None
    centre_of_pressure: Annotated[float | Curve | None, AgainstMach("m", column="centre_of_pressure")] = None

    def _check(self) -> None:
        if self.normal_slope is not None and self.centre_of_pressure is None:
            raise Problem("is missing. Give the body x at which the normal force acts.", "centre_of_pressure")
        if self.normal_slope is None and self.centre_of_pressure is not None:
            raise Problem("is missing. Give the normal force's coefficient for each radian.", "normal_slope")


class Airframes(Element):
    key, section, path, total = "airframe", Airframe, (), "aero"

    def parts(self, holder: Any) -> Mapping[str, Any]:
        return {}

    def pack(self, site: Site) -> None:
        airframe, record = site.body.airframe, site.add().set(owner=site.owner).start(powered=0)
        assert airframe is not None
        record.set(origin_B=vectors.scale(site.packer.centres[site.name], -1.0), drag_factor=airframe.drag_factor)
        record.set(area=math.pi * airframe.diameter**2 / 4, faint_thrust=_FAINT * site.body.mass_properties()[0])
        graphs = {
            "drag": airframe.drag,
            "powered_drag": airframe.drag if airframe.powered_drag is None else airframe.powered_drag,
            "normal_slope": vectors.or_else(airframe.normal_slope, 0.0),
            "centre_of_pressure": vectors.or_else(airframe.centre_of_pressure, 0.0),
        }
        for name, graph in graphs.items():
            if isinstance(graph, Curve):
                record[name].add_values("places", graph.times)
                record[name].add_values("values", graph.values)
            else:
                record[name].set(constant=graph)
        for name, used in (("top_mach", "drag"), ("top_powered_mach", "powered_drag")):
            tables = (graphs[key] for key in (used, "normal_slope", "centre_of_pressure"))
            record.set(**{name: min((table.times[-1] for table in tables if isinstance(table, Curve)), default=FAR)})
        site.guards += [record["guard"]] * (airframe.powered_drag is not None)
        site.gauges.append(gauge(record["mach_margin"], slack=1e-3, floor=1.0))
        site.kept += record.words("mach_margin.extreme", 2)

    def forces(self, site: Site, body: str) -> Iterator[tuple[Record, str, float]]:
        yield site.listed[0], "force", 1.0

    def columns(self, site: Site) -> Iterator[Column]:
        record, airframe = site.listed[0], site.body.airframe
        assert airframe is not None
        air = record.words("air_velocity_B")
        if site.body.aero is None:
            yield Column("airspeed", "m/s", air, size)
        yield Column("mach", "", (record.word("mach"),))
        yield Column("dynamic_pressure", "Pa", (record.word("density"), *air), lambda rho, *v: rho * size(*v) ** 2 / 2)
        yield Column("total_angle_of_attack", "rad", air, lambda u, v, w: np.arctan2(np.hypot(v, w), u))
        if airframe.normal_slope is not None:
            yield Column("stability_margin", "", (record.word("lever"),), lambda lever: lever / airframe.diameter)

    def notices(self, site: Site, read: Read, events: Sequence[object]) -> Iterator[str]:
        beyond, time = (float(value[0]) for value in read(site.listed[0], "mach_margin.extreme", 2))
        if beyond < -0.05:
            yield (
                f"{site.name} flies Mach {-beyond:.2g} beyond its airframe's tables at t = {time:.3f} s, "
                "where their last rows are used."
            )

    def arrows(self, scenario: "Scenario", name: str) -> Iterator[Arrow]:
        airframe = scenario.bodies[name].airframe
        if airframe and not scenario.bodies[name].aero:
            x = airframe.centre_of_pressure
            yield Arrow("airframe", "", None if x is None else (x.values[0] if isinstance(x, Curve) else x, 0.0, 0.0))


ELEMENT = Airframes()
