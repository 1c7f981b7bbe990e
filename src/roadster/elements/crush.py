"""The crushing of contacts and hulls. Its keys are theirs, and its forces are those of their pairs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from roadster.elements.element import Element, Part, Site
from roadster.errors import InputError
from roadster.packing.vectors import ZERO
from roadster.scenario.parts import Crush

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws


class Crushing(Element):
    key, section, path, total = "contacts", Crush, (), "contact"

    def parts(self, holder: Any) -> Mapping[str, Crush]:
        """The hull's has no name."""
        return {name: part.crush for name, part in (*holder.contacts.items(), ("", holder.hull)) if part and part.crush}

    def is_on(self, holder: Any) -> bool:
        return bool(self.parts(holder))

    def pack(self, site: Site) -> None:
        for name, crush in self.parts(site.body).items():
            record = site.add()
            record.set(force=crush.force, depth=crush.depth, number=record.offset).start(yielding=0)
            site.parts[name] = Part(record, crush, site.name)
            site.states.append(record["given"].start(start=ZERO).set(unit=1.0))
            site.guards.append(record["guard"])

    def derive(self, laws: "Laws") -> None:
        raise InputError(f"{laws.scenario.name}: derive has no equations for crush. Remove it to derive the rest.")


ELEMENT = Crushing()
