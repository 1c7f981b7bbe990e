"""A worksheet as plain text, as a LaTeX document, and as a few lines for a slide."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from roadster.analysis.derive.balance import legend, steps
from roadster.analysis.derive.sheet import Equation, Expression, Matrix, Rate, Sheet, in_ascii
from roadster.analysis.derive.topics import TOPICS

_WIDTH = 110
_DIGITS = 6
# Roughly the most operations that fit one line of a slide.
_SLIDE_OPERATIONS = 28
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
}
_SUMS = "Newton-Euler sums of {}"
_SUMS_NOTE = "In the symbols of its free-body diagram, which hold in this section only, while no hull touches."
_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1.2ex}
\setlength{\lineskiplimit}{3pt}
\setlength{\lineskip}{4pt}
\raggedright
% Set inline so that a long equation breaks across lines.
\newcommand{\eq}[1]{\par\hangindent=4em\hspace*{1em}$\displaystyle #1$\par}
\begin{document}"""


class _InertiaFirst(Printer):  # type: ignore[misc]
    def __init__(self, sheet: Sheet, settings: dict[str, Any] | None = None) -> None:
        super().__init__(settings)
        self._places = sheet.places

    def _as_ordered_terms(self, expression: Any, order: Any = None) -> list[Any]:
        """A mechanism's terms in accelerations, then those in velocities, then the rest."""

        def rank(term: Any) -> tuple[int, list[int]]:
            rates = [base for factor in sp.Mul.make_args(term) if isinstance(base := factor.as_base_exp()[0], Rate)]
            return -max((rate.order for rate in rates), default=0), sorted(self._places[rate.name] for rate in rates)

        return sorted(super()._as_ordered_terms(expression, order), key=rank)


class _Text(_InertiaFirst, StrPrinter):  # type: ignore[misc]
    def _print_Float(self, number: Any) -> str:
        return f"{float(number):.{_DIGITS}g}"

    def _print_Piecewise(self, cases: Any) -> str:
        *guarded, last = cases.args
        choices = "".join(f"{self._print(value)} if {self._print(condition)} else " for value, condition in guarded)
        return f"({choices}{self._print(last.expr)})"


class _Latex(_InertiaFirst, LatexPrinter):  # type: ignore[misc]
    def _print_Float(self, number: Any) -> str:
        digits, _, exponent = f"{float(number):.{_DIGITS}g}".partition("e")
        return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits

    def _print_Piecewise(self, cases: Any) -> str:
        *guarded, last = cases.args
        choices = "".join(
            rf"{self._print(value)} \text{{ if }} {self._print(condition)} \allowbreak\text{{ else }} "
            for value, condition in guarded
        )
        return f"[{choices}{self._print(last.expr)}]"


def _topics(sheet: Sheet, details: bool) -> Iterator[tuple[str, list[Equation], int]]:
    """Each topic that has equations, those to show, and how many are held back."""
    for key in TOPICS:
        if equations := sheet.topics.get(key):
            shown = [equation for equation in equations if details or not equation.detail]
            yield key, shown, len(equations) - len(shown)


def _forms(sheet: Sheet, equation: Equation) -> Iterator[tuple[Expression | None, Expression]]:
    """An equation in symbols, then with numbers if it has parameters. The left side is None where it is unchanged."""
    yield equation.left, equation.right
    left, right = (sheet.with_parameters(side) for side in (equation.left, equation.right))
    if (left, right) != (equation.left, equation.right):
        yield None if left == equation.left else left, right


def as_text(sheet: Sheet, name: str, details: bool) -> str:
    """Plain text, with expressions in Python's syntax."""
    show = _Text(sheet).doprint
    lines = [f"Equations of {name}", "SI units and radians. Each equation is given in symbols, then with numbers."]
    for balance in sheet.balances:
        title = _SUMS.format(balance.body)
        lines += ["", title, "-" * len(title), _SUMS_NOTE, ""]
        for label, law in steps(balance):
            lines += [f"  # {label}", *_wrapped("  ", law.text, "      ")]
        lines += ["", *(line for sentence in legend(balance) for line in _wrapped("  ", sentence, "      "))]
    for key, equations, hidden in _topics(sheet, details):
        topic = TOPICS[key]
        lines += ["", topic.title, "-" * len(topic.title), *textwrap.wrap(topic.note, _WIDTH)]
        lines += [f"    {law.text}" for law in topic.laws] + [""]
        for equation in equations:
            lines += [f"  # {equation.label}"] if equation.label else []
            for left, right in _forms(sheet, equation):
                lead = f"  {' ' * len(show(equation.left)) if left is None else show(left)} = "
                if right.is_Matrix:
                    lines += _matrix_lines(sheet, lead, right)
                elif len(lead) > _WIDTH // 2:
                    lines += _wrapped("  ", "= " * (left is None) + (lead.lstrip(" =") + show(right)), "      ")
                else:
                    lines += _wrapped(lead, show(right))
        lines += [f"  ... and {hidden} more in the full text."] if hidden else []
    if sheet.inputs:
        lines += ["", "Inputs", "------"]
        for meaning, symbols in groupby(sheet.inputs, sheet.inputs.get):
            lines += _wrapped(f"  {', '.join(map(str, symbols))}: ", str(meaning))
    values = ", ".join(f"{symbol}={value:.{_DIGITS}g}" for symbol, value in sheet.parameters.items())
    return "\n".join([*lines, "", "Parameters", "----------", *_wrapped("  ", values), ""])


def _wrapped(lead: str, text: str, indent: str = "") -> list[str]:
    indent = indent or " " * min(len(lead), 24)
    return textwrap.wrap(
        text, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _matrix_lines(sheet: Sheet, lead: str, matrix: Matrix) -> list[str]:
    rows = matrix.table(_Text(sheet), rowstart="[ ", rowend=" ]", colsep="  ").split("\n")
    return [(" " * len(lead) if index else lead) + row for index, row in enumerate(rows)]


def _typeset(sheet: Sheet, expression: Expression) -> str:
    latex: str = _Latex(sheet, {"symbol_names": sheet.latex_names}).doprint(expression)
    # Brackets that stretch cannot be broken across lines.
    return re.sub(r"\\(?:left|right) ?([()])", r"\1", latex)


def _escaped(text: str) -> str:
    """Users' names as LaTeX text."""
    return "".join(_ESCAPES.get(sign, sign) for sign in in_ascii(text))


def as_latex(sheet: Sheet, name: str) -> str:
    """A whole document."""
    lines = [_PREAMBLE, rf"\section*{{Equations of {_escaped(name)}}}"]
    lines += ["SI units and radians. Each equation is given in symbols, then with numbers."]
    for balance in sheet.balances:
        lines += ["", rf"\subsection*{{{_escaped(_SUMS.format(balance.body))}}}", _SUMS_NOTE]
        lines += [rf"\par\textit{{{label}}}\nopagebreak\eq{{{law.latex}}}" for label, law in steps(balance)]
        lines += map(_escaped, legend(balance))
    for key, equations, _ in _topics(sheet, details=True):
        topic = TOPICS[key]
        lines += ["", rf"\subsection*{{{topic.title}}}", _escaped(topic.note)]
        lines += [rf"\[ {law.latex} \]" for law in topic.laws]
        for equation in equations:
            lines += [rf"\par\textit{{{_escaped(equation.label)}}}\nopagebreak"] if equation.label else []
            sides = ""
            for left, right in _forms(sheet, equation):
                lead = "" if left is None else (r",\qquad\allowbreak " if sides else "") + _typeset(sheet, left)
                sides += f"{lead} = {_typeset(sheet, right)}"
            lines.append(rf"\eq{{{sides}}}")
    if sheet.inputs:
        lines += ["", r"\subsection*{Inputs}"]
        for meaning, symbols in groupby(sheet.inputs, sheet.inputs.get):
            lines.append(rf"\par ${', '.join(map(sheet.latex_names.__getitem__, symbols))}$: {_escaped(str(meaning))}")
    values = [f"${sheet.latex_names[s]} = {_typeset(sheet, sp.Float(v))}$" for s, v in sheet.parameters.items()]
    return "\n".join([*lines, "", r"\subsection*{Parameters}", ",\n".join(values), r"\end{document}", ""])


def key_equations(sheet: Sheet) -> list[tuple[str, str]]:
    """Titles, each with one line of LaTeX that Matplotlib's mathtext can draw."""

    def laws(key: str) -> str:
        return r",\quad ".join(law.latex for law in TOPICS[key].laws) if key in sheet.topics else ""

    def line(equations: list[Equation], most: int = _SLIDE_OPERATIONS) -> str:
        """These equations side by side, or nothing if they do not all fit."""
        size = sum(sp.count_ops(each.left) + sp.count_ops(each.right) + 2 for each in equations)
        if size > most or any(each.right.has(sp.Piecewise) for each in equations):
            return ""
        return r",\quad ".join(f"{_typeset(sheet, each.left)} = {_typeset(sheet, each.right)}" for each in equations)

    def stated(key: str, stem: str = "") -> list[Equation]:
        return [equation for equation in sheet.topics.get(key, ()) if str(equation.left).startswith(stem)]

    support = r"N = \max(0,\ -k\,\Phi - c\,\dot{\Phi})\quad \mathrm{while}\ \Phi < 0"
    impacts = TOPICS["impacts"].laws if "impacts" in sheet.topics else ()
    lagrangian = line(stated("energy", "L")) or r"L = T - V,\quad " + laws("energy")
    sums = sheet.balances[0] if len(sheet.balances) == len(stated("velocities")) == 1 else None
    sums = sums if sums and sums.places else None
    planar = [] if sums else stated("lagrange")
    # A mechanism's equations are mostly products, which take no room. Some of them without the rest would mislead.
    forces = {each.left: each.right for each in stated("generalised", "Q") if sp.count_ops(each.right) < 12}
    written = (replace(each, right=each.right.xreplace(forces)) for each in stated("mechanism"))
    own = [(f"Equation for {each.label}", line([each], 3 * _SLIDE_OPERATIONS)) for each in written]
    whole = len(own) <= 4 and all(latex for _, latex in own)
    plain = TOPICS["lagrange"].laws[0].latex if own else ""
    candidates = [
        ("Lagrangian", lagrangian if planar or own else ""),
        ("Lagrange's equations", laws("mechanism") if "loops" in sheet.topics else "" if planar else plain),
        *(own if whole else [("Matrix form", laws("mass") if "loops" in sheet.topics else r"M\,\ddot{q} + h = Q")]),
        *(("Loop or motor", line([each])) for each in stated("loops")[: 3 * whole]),
        *((label, law.latex) for label, law in (steps(sums) if sums else ())),
        ("Euler-Lagrange equations", laws("lagrange") if planar else ""),
        *((f"Motion of {each.label}", line(planar[n : n + 3])) for n, each in enumerate(planar[:6]) if each.label),
        ("Newton-Euler equations", "" if sums else laws("newton")),
        ("Body 3-2-1 rates", line(stated("attitude")[:3])),
        *(
            ("Gap at a contact" if " against " in each.label else "Slack of a rope or limit", line([each]))
            for each in stated("constraints", "Phi")[:1]
        ),
        ("Spring support", support if stated("loads", "N_") else ""),
        ("Lift and drag of a wing", laws("air") if stated("air", "alpha") else ""),
        ("Impact", r",\quad ".join(law.latex for law in impacts[:2])),
        ("Energy at an impact", "".join(law.latex for law in impacts[2:])),
    ]
    return [(title, latex.replace(r"\frac", r"\dfrac")) for title, latex in candidates if latex]
