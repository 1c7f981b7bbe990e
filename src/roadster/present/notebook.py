"""Self-contained HTML for notebooks."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from roadster.present import style
from roadster.present.render2d.animation import Film, write_gif
from roadster.present.scene import Scene
from roadster.present.scene.from_result import scene_from_result

if TYPE_CHECKING:
    from roadster.results import Result


def film_html(scene: Scene) -> str:
    gif = io.BytesIO()
    write_gif(Film(scene), gif)
    source = base64.b64encode(gif.getvalue()).decode("ascii")
    return f'<img alt="{escape(scene.title)}" style="max-width:100%" src="data:image/gif;base64,{source}">'


def _row(cells: Sequence[str], tag: str = "td") -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def result_html(result: Result) -> str:
    """The verdict, each requirement with its margin, any warnings, and the animation."""
    from roadster.scenario.metrics import METRICS

    scene = scene_from_result(result)
    verdict, color = ("passed", style.PASS) if result.passed else ("failed", style.FAIL)
    parts = [f'<h4>{escape(scene.title)}: <span style="color:{style.tint(color)}">{verdict}</span></h4>']
    if scene.crash is not None:
        parts.append(f"<p>{escape(scene.crash.text)}</p>")
    if result.requirements:
        rows = [_row(("Requirement", "Value", "Least", "Most", "Margin", "Unit", "Met"), "th")]
        for check in result.requirements:
            figures = [
                "" if value is None else f"{value:.4g}" for value in (check.value, check.min, check.max, check.margin)
            ]
            rows.append(
                _row(
                    (
                        f"{check.body}.{check.metric}",
                        *figures,
                        METRICS[check.metric][0],
                        "yes" if check.passed else "no",
                    )
                )
            )
        parts.append(f"<table>{''.join(rows)}</table>")
    parts += [f"<p>Warning: {escape(warning)}</p>" for warning in result.warnings]
    return f"<div>{''.join(parts)}{film_html(scene)}</div>"
