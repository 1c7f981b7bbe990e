"""Sums and products as text in Python's syntax. Unlike SymPy's, their terms keep the order that they are given in."""

import re
from collections import defaultdict
from collections.abc import Sequence

_GREEK = ("theta", "beta")


def latex(text: str) -> str:
    """An equation in Python's syntax, as LaTeX that Matplotlib's mathtext can draw."""

    def symbol(found: re.Match[str]) -> str:
        letter, accent, index = found.groups()
        letter = f"\\{letter}" if letter in (*_GREEK, "sin", "cos") else letter
        return (rf"\{accent}{{{letter}}}" if accent else letter) + (f"_{{{index}}}" if index else "")

    text = re.sub(r"(sin|cos)\((\w+)\)", r"\1 \2", text)
    return re.sub(r"([A-Za-z]+?)(d?dot)?(?:_(\w+))?\b", symbol, text).replace("*", r"\,")


def signed(term: str, sign: int) -> str:
    return term if sign > 0 or not term else term[1:] if term[0] == "-" else f"-{term}"


def product_of(*factors: str) -> str:
    """Empty stands for zero, and "1" is dropped."""
    if not all(factors):
        return ""
    kept = [factor.removeprefix("-") for factor in factors if factor.removeprefix("-") != "1"]
    return signed("*".join(kept) or "1", (-1) ** sum(factor[0] == "-" for factor in factors))


def sum_of(terms: Sequence[str]) -> str:
    return " + ".join(filter(None, terms)).replace("+ -", "- ")


def bracketed(*terms: str) -> str:
    """A sum as one factor, with the sign of its first term outside the brackets."""
    kept = [term for term in terms if term]
    sign = -1 if kept and kept[0][0] == "-" else 1
    return signed(f"({sum_of([signed(term, sign) for term in kept])})", sign) if len(kept) > 1 else "".join(kept)


def gathered(pairs: Sequence[tuple[str, str]], arm_first: bool = False) -> str:
    """The sum of each force times its factor, with the forces that share a factor in one bracket."""
    shared: dict[str, list[str]] = defaultdict(list)
    for force, factor in pairs:
        if force and factor:
            shared[factor.removeprefix("-")].append(signed(force, -1 if factor[0] == "-" else 1))
    terms = shared.pop("1", [])
    groups = [(bracketed(*forces), factor) for factor, forces in shared.items()]
    return sum_of([*terms, *(product_of(*(group[::-1] if arm_first else group)) for group in groups)])


def indexed(letter: str, tag: str) -> str:
    return f"{letter}_{tag}" if tag else letter
