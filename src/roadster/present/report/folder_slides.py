"""The slides made from the folders of `design` and `fit`."""

import csv
import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from matplotlib.figure import Figure
from pydantic import BaseModel, FiniteFloat, ValidationError

from roadster.analysis.design.summary import ROBUST
from roadster.errors import InputError, SolverError
from roadster.present import style
from roadster.present.report import facts, slide_plots
from roadster.present.report.chapters import FOLDERS, Chapter, Simulated
from roadster.present.report.content import Slide, Table, tables
from roadster.results import simulate
from roadster.scenario.tables.text import read_text
from roadster.wording import counted, percent, three

Record = TypeVar("Record", bound=BaseModel)


class _Design(BaseModel):
    feasible: bool
    parameters: dict[str, FiniteFloat]
    first_guess: dict[str, FiniteFloat]
    pass_rate: float | None
    runs: int


class _Error(BaseModel):
    position: float | None
    angle: float | None


class _Fit(BaseModel):
    parameters: dict[str, FiniteFloat]
    stated: dict[str, FiniteFloat] = {}
    errors: dict[str, _Error]
    warnings: list[str] = []


def _damaged(path: Path, command: str) -> InputError:
    return InputError(f"{path}: is not as `roadster {command}` wrote it. Run that again, or name the scenario's file.")


def read_record(chapter: Chapter, kind: type[Record]) -> Record:
    """What the command found. Its parameters must still be those of the folder's scenario."""
    assert chapter.folder is not None
    path, known = chapter.folder / FOLDERS[chapter.command][0], chapter.scenario.parameters
    with suppress(ValidationError):
        record = kind.model_validate_json(read_text(path))
        values = getattr(record, "parameters", {})
        if all(name in known and np.isclose(value, known[name].value, 1e-9, 0) for name, value in values.items()):
            return record
    raise _damaged(path, chapter.command)


def _values(
    chapter: Chapter, heading: tuple[str, ...], before: Mapping[str, float], after: Mapping[str, float]
) -> list[Table]:
    def text(name: str, value: float | None) -> str:
        own = chapter.scenario.parameters[name]
        return "" if value is None else f"{value / own.scale:.4g} {own.unit}".strip().replace("*", "·")

    rows = [(style.plain(name, 22), text(name, before.get(name)), text(name, value)) for name, value in after.items()]
    return tables(heading, rows, 8)


def design(chapter: Chapter) -> Iterator[Slide]:
    if chapter.command != "design":
        return
    found, blocks = read_record(chapter, _Design), []
    name, was = "Design" if found.feasible else "Nearest miss", "could not be run"
    with suppress(InputError, SolverError):
        guess = Chapter("", "first guess", Simulated(simulate(chapter.scenario.with_parameters(found.first_guess))))
        was, labels = facts.shortfall(guess.result) or "passes too", ("First guess", name)
        blocks = [
            chapter.figure("design", "The first guess and the design", slide_plots.pair_figure, guess, chapter, labels)
        ]
    caption = f"The first guess {was}. After {found.runs:,} runs, the {name.lower()} {facts.outcome(chapter)}."
    script = [
        "We let a search choose these values, with our requirements as its constraints.",
        f"Our first guess {was}.",
    ]
    script.append("Look at how the search has moved the curves.")
    if found.pass_rate is not None:
        caption += f" With scatter it passes {percent(found.pass_rate)}" + (
            ", so it is not robust." if found.pass_rate < ROBUST else "."
        )
    title = "a search finds a design that passes" if chapter.result.passed else "a search finds no design that passes"
    for number, rows in enumerate(
        _values(chapter, ("Parameter", "First guess", name), found.first_guess, found.parameters)
    ):
        yield Slide(title + ", continued" * bool(number), [*blocks, rows], caption, script, 0.48)


@style.styled()
def _errors_figure(errors: Mapping[str, list[float]], label: str) -> Figure:
    figure = style.new_figure(size=slide_plots.HALF_SIZE)
    axes, words = figure.subplots(), {"before": "as stated", "after": "fitted", "test": "fitted, on\nother recordings"}
    for place, own in enumerate(errors.values()):
        axes.bar(place, np.mean(own), 0.6, color=style.tint(style.SERIES_COLORS[0] if place else style.STRUCTURE))
        axes.plot(place + np.linspace(-0.2, 0.2, len(own) + 2)[1:-1], own, ".", color=style.tint(style.INK))
    axes.set_xticks(range(len(errors)), [words.get(stage, stage) for stage in errors], color=style.tint(style.INK))
    axes.set_title(f"{label}; a dot for each recording")
    return figure


def fit(chapter: Chapter) -> Iterator[Slide]:
    if chapter.command != "fit" or chapter.folder is None:
        return
    found, path = read_record(chapter, _Fit), chapter.folder / "errors.csv"
    errors: dict[str, list[float]] = {}
    try:
        key, unit, factor = (
            ("angle", "deg", 180 / np.pi) if found.errors["after"].position is None else ("position", "mm", 1e3)
        )
        for row in csv.DictReader(io.StringIO(read_text(path))):
            errors.setdefault(row["stage"], []).extend([factor * float(row[key])] if row[key] else [])
        before, after = (three(float(np.mean(errors[stage]))) for stage in ("before", "after"))
    except (KeyError, ValueError, TypeError, csv.Error):
        raise _damaged(path, "fit") from None
    count = len(errors["after"])
    caption = f"The mean {key} error over {counted(count, 'recording')} goes from {before} to {after} {unit}."
    caption += (
        f" On recordings left out of the fit it is {three(float(np.mean(errors['test'])))} {unit}."
        if errors.get("test")
        else ""
    )
    caption += "".join(f" {style.plain(text, 130)}" for text in found.warnings[:1])
    script = ["We adjusted these parameters until the model followed our recordings.", "Look at how the error changes."]
    picture = chapter.figure("fit", "The errors before and after", _errors_figure, errors, f"Mean error [{unit}]")
    for number, rows in enumerate(_values(chapter, ("Parameter", "Stated", "Fitted"), found.stated, found.parameters)):
        yield Slide("the model fitted to recordings" + ", continued" * bool(number), [picture, rows], caption, script)
