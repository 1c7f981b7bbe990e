"""The page's HTML. Every text passes through `escape` here; viser's Markdown, which runs code, is never used."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from roadster.present import style
from roadster.present.markup import table_row
from roadster.present.style import Color, tint
from roadster.results import Result
from roadster.results.verdict import bounds_text, crash_text, first_failure, shown, value_text

STYLE_SHEET = f"""<style>
.lab {{ margin: 0 .65em .6em; font-size: 12.5px; line-height: 1.4; overflow-wrap: anywhere; color: {tint(style.INK)} }}
.lab.note {{ color: {tint(style.MUTED)}; font-size: 12px }}
.lab.banner {{ padding: .45em .7em; border-radius: 4px; color: white; white-space: pre-line }}
.lab.banner b {{ font-size: 16px; margin-right: .6em }}
.lab table {{ width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }}
.lab td, .lab th {{ padding: 1px 4px; text-align: right; white-space: nowrap; border-bottom: 1px solid #eef0f3 }}
.lab th {{ font-weight: 500; color: {tint(style.MUTED)} }}
.lab td:first-child, .lab th:first-child {{ text-align: left; white-space: normal }}
.lab tr.failed {{ color: {tint(style.FAIL)}; font-weight: 600 }}
.lab tr.chosen {{ background: #dcebfa }}
.uplot .u-title {{ font-size: 12.5px; font-weight: 600; text-align: left; padding-left: .7em }}
.uplot .u-legend {{ font-size: 11px }}
.u-over::after {{ content: ""; position: absolute; top: 0; bottom: 0; left: var(--now, 0); pointer-events: none;
  border-left: 1.5px solid {tint(style.INK)} }}
</style>"""
MOST_WARNINGS = 3


def note(text: str) -> str:
    marked = re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
    return f'<div class="lab note">{marked}</div>' if text else ""


def banner(name: str, heading: str, text: str, color: Color) -> str:
    paint = f'style="background:{tint(color)}"'
    return f'<div id="{name}" class="lab banner" role="status" {paint}><b>{escape(heading)}</b> {escape(text)}</div>'


def table(name: str, heading: Sequence[str], rows: Iterable[Sequence[str]], marks: Sequence[str] = ()) -> str:
    """`marks` gives each row's class: "", "failed" or "chosen"."""
    lines = [table_row(heading, "th")] if heading else []
    lines += [table_row(row, mark=marks[index] if marks else "") for index, row in enumerate(rows)]
    return f'<div id="{name}" class="lab"><table>{"".join(lines)}</table></div>'


def refusal(message: str) -> str:
    text = message if len(message) <= 700 else message[:700] + "…"
    return banner("message", "Not applied", f"{text}\nThe last good run is still shown.", (176, 84, 0))


def verdict(result: Result) -> str:
    """Passed or failed, why, and each requirement."""
    checks, several = result.requirements, len(result.scenario.bodies) > 1
    if result.passed:
        reason = "Every requirement is met." if checks else "No crash, and the scenario states no requirements."
        parts = [banner("verdict", "PASSED", reason, style.PASS)]
    else:
        parts = [banner("verdict", "FAILED", crash_text(result) or first_failure(result) or "", style.FAIL)]
    rows = [
        (
            f"{check.body}.{check.metric}" if several else check.metric,
            value_text(check),
            bounds_text(check),
        )
        for check in checks
    ]
    if rows:
        marks = ["" if check.passed else "failed" for check in checks]
        parts.append(table("requirements", ("Requirement", "Value", "Must be"), rows, marks))
    parts += [note(f"Warning: {warning}") for warning in result.warnings[:MOST_WARNINGS]]
    if len(result.warnings) > MOST_WARNINGS:
        parts.append(note(f"`roadster run` lists all {len(result.warnings)} warnings."))
    return "".join(parts)


def comparison(before: Result, now: Result) -> str:
    """The verdict of two runs, and the parameters and required metrics in which they differ."""
    rows = [("verdict", *("passed" if result.passed else "failed" for result in (before, now)))]
    for name, new in now.scenario.parameters.items():
        values = (before.scenario.parameters[name].value, new.value)
        rows.append((name, *(f"{value / new.scale:.5g} {new.unit}" for value in values)))
    for check in now.requirements:
        figures = (result.metrics[check.body][check.metric] for result in (before, now))
        rows.append((check.metric, *(shown(check.metric, figure, check.min, check.max) for figure in figures)))
    return table("comparison", ("", "Baseline", "Now"), rows[:1] + [row for row in rows[1:] if row[1] != row[2]])
