"""The list of elements. Each is `engine/elements/NAME.py` and `elements/NAME.py`, and has one line here."""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    record: str  # the kind of record that its hooks are called for
    works: tuple[str, ...] = ()  # its terms in the energy ledger
    events: tuple[str, ...] = ()


ELEMENTS = (
    Entry("thrusters", "Body", works=("thrust",), events=("saturate",)),
    Entry("applied", "Applied", works=("applied",)),
    Entry("contacts", "Contact", works=("drive", "friction", "damping")),
    Entry("fans", "Fan", works=("suction",), events=("seal", "release")),
    Entry("aero", "Aero", works=("aero",)),
    Entry("custom", "Custom", works=("custom",)),
    Entry("joints", "Joint", works=("friction", "damping", "motor"), events=("limit", "taut", "release")),
    Entry("tanks", "Tankage", works=("exhaust",), events=("empty",)),
    Entry("crush", "Crush", works=("crush",)),
    Entry("airframes", "Airframe", works=("aero",)),
    Entry("parachutes", "Parachute", works=("aero",)),
    Entry("wheels", "Chassis", works=("drive", "friction", "steering")),
)

WORKS = tuple(dict.fromkeys(work for entry in ELEMENTS for work in entry.works))
EVENTS = tuple(dict.fromkeys(event for entry in ELEMENTS for event in entry.events))
