"""Numbers in the authors' own text: `{jump.clearance}` becomes that run's value, so that it stays true."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from roadster.present.report.chapters import Chapter
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.wording import percent

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


def _values(chapter: Chapter) -> dict[str, Callable[[], str]]:
    """A metric wins over a parameter of the same name, which `parameters.NAME` still gives."""

    def parameter(name: str) -> str:
        own = chapter.scenario.parameters[name]
        return f"{own.value / own.scale:.5g} {own.unit}".strip().replace("*", "·")

    def metric(body: str, name: str) -> str:
        if chapter.result.metrics[body][name] is None:
            why = "cannot be found from its table" if chapter.own else "has no value"
            raise Problem(f"quotes {name}, which in {chapter.name} {why}. Take it out.")
        return chapter.shown(name, body)

    values: dict[str, Callable[[], str]] = {}
    for name in chapter.scenario.parameters:
        values[name] = values[f"parameters.{name}"] = partial(parameter, name)
    for body, metrics in chapter.result.metrics.items():
        values |= {f"{body}.{name}": partial(metric, body, name) for name in metrics}
    values |= {name: partial(metric, chapter.subject, name) for name in chapter.result.metrics[chapter.subject]}
    return values | (
        {"pass_rate": lambda: percent(chapter.roadster.study.pass_rate)} if chapter.roadster.has_study else {}
    )


def filled(text: str, chapters: Mapping[str, Chapter], own: Chapter | None) -> str:
    """`own` is the slide's run, which need not be named."""

    def value(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        run, _, rest = found[1].strip().partition(".")
        chapter, name = (chapters[run], rest) if rest and run in chapters else (own, found[1].strip())
        values = _values(chapter) if chapter else {}
        if name not in values:
            others = [f"{run}.{key}" for run, each in chapters.items() for key in _values(each)]
            hint = suggestion(name, values if chapter and chapter is not own else [*values, *others])
            raise Problem(
                f"quotes {shown(found[0])}, which is no run's metric or parameter. {hint} For a brace, write two."
            )
        return values[name]()

    return _FIELD.sub(value, text)
