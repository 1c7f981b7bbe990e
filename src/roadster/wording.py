"""Numbers and tables as commands and slides word them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roadster.scenario import Scenario


def parameter_text(scenario: "Scenario", name: str, value: float) -> str:
    """A parameter's value in the unit that it was written in."""
    parameter = scenario.parameters[name]
    return f"{value / parameter.scale:.6g} {parameter.unit}".strip()


def in_own_units(scenario: "Scenario", values: Mapping[str, float]) -> dict[str, float | str]:
    """SI values of parameters as a file should hold them: each in the unit that it was written in, with every digit."""
    stated = {name: scenario.parameters[name] for name in values}
    return {
        name: f"{values[name] / own.scale!r} {own.unit}" if own.unit else values[name] for name, own in stated.items()
    }


def percent(share: float) -> str:
    """With as many decimals as keep a near thing from reading as none or as all."""
    decimals = 1
    while 0 < share < 1 and float(f"{100 * share:.{decimals}f}") in (0, 100):
        decimals += 1
    return f"{100 * share:.{decimals}f} %"


def aligned(rows: Sequence[Sequence[str]], indent: str = "  ") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def three(value: float) -> str:
    """Three significant figures, never with an exponent unless tiny."""
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def kilo(value: float, unit: str) -> str:
    return f"{three(value / 1e3)} k{unit}" if abs(value) >= 1e3 else f"{three(value)} {unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
