"""Every element of a scenario, written into the engine's records."""

from dataclasses import dataclass

from roadster.elements.element import Packer, Site
from roadster.elements.registry import BODY_ELEMENTS, SCENARIO_ELEMENTS
from roadster.packing.arena import Names, Record
from roadster.scenario import Scenario
from roadster.scenario.mechanism.start import Start

Sites = dict[tuple[str, str], Site]
"""By the name of the body, which is "" for the scenario, and that of the element."""


@dataclass(frozen=True)
class Parts:
    """A scenario's bodies and elements as records, which is all that its columns need."""

    scenario: Scenario
    engine: Record
    sites: Sites

    @property
    def bodies(self) -> dict[str, Record]:
        return dict(zip(self.scenario.bodies, self.engine.records("bodies"), strict=True))


def pack_elements(engine: Record, scenario: Scenario, nominal: Scenario, start: Start, names: Names) -> Sites:
    bodies = dict(zip(scenario.bodies, engine.records("bodies"), strict=True))
    centres = {name: body.mass_properties()[1] for name, body in scenario.bodies.items()}
    packer, sites = Packer(scenario, nominal, engine, bodies, centres, start, names), {}
    for elements, holders in ((BODY_ELEMENTS, scenario.bodies.items()), (SCENARIO_ELEMENTS, [("", scenario)])):
        for element in elements:
            listed = []
            for name, holder in holders:
                if element.is_on(holder):
                    _ = element.struct  # which declares its records
                    sites[name, element.name] = site = Site(element, packer, name)
                    element.pack(site)
                    listed += site.listed
            if listed:
                engine.add_references(element.name, listed)
    return sites
