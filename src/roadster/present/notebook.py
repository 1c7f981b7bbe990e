"""A result as self-contained HTML, for notebooks."""

import math
from html import escape

from roadster.present import style
from roadster.present.markup import table_row
from roadster.present.scene.from_result import scene_from_result
from roadster.present.viewers.playback import film_html
from roadster.results import Result
from roadster.scenario.metrics import metric_unit


def _figure(value: float | None) -> str:
    return "" if value in (None, -math.inf) else "unbounded" if value == math.inf else f"{value:.4g}"


def result_html(result: Result) -> str:
    """The verdict, each requirement with its margin, any warnings, and the animation."""
    scene = scene_from_result(result)
    verdict, color = ("passed", style.PASS) if result.passed else ("failed", style.FAIL)
    parts = [f'<h4>{escape(scene.title)}: <span style="color:{style.tint(color)}">{verdict}</span></h4>']
    if scene.crash is not None:
        parts.append(f"<p>{escape(scene.crash.text)}</p>")
    if result.requirements:
        rows = [table_row(("Requirement", "Value", "Least", "Most", "Margin", "Unit", "Met"), "th")]
        for check in result.requirements:
            numbers = (check.value, check.min, check.max, check.margin)
            cells = [f"{check.body}.{check.metric}", *map(_figure, numbers)]
            rows.append(table_row([*cells, metric_unit(check.metric), "yes" if check.passed else "no"]))
        parts.append(f"<table>{''.join(rows)}</table>")
    parts += [f"<p>Warning: {escape(warning)}</p>" for warning in result.warnings]
    return f"<div>{''.join(parts)}{film_html(scene)}</div>"
