"""The folder from which a report can be made again."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from roadster.analysis.export import write_json
from roadster.errors import InputError
from roadster.files import Outputs, atomically, spreadsheet_text, write_text
from roadster.present.report.chapters import Chapter
from roadster.scenario import Scenario, load
from roadster.scenario.tables.text import MEGABYTE, read_text

MANIFEST = "bundle.json"
REPORT = Outputs(
    "report",
    ("report.pptx", "report.html", "notes.txt", f"bundle/{MANIFEST}", "bundle/README.txt", "bundle/**/*", "figures/*"),
    {f"bundle/{MANIFEST}": b'"fingerprints"'},
)
_PACKAGES = "roadster numba llvmlite numpy scipy sympy pydantic pint matplotlib pillow python-pptx"
_FORCES = ("N", "N*m")
_README = """\
This folder makes the report again: every run, check, figure and animation.
With Roadster installed, run this command here:

    roadster report . --out reproduced

It says whether each figure's data came out the same.

scenarios/        one stand-alone file for each run, with every parameter and command
forces/           each run's force histories, in seconds, newtons and newton metres
requirements.txt  the versions that made it, for `pip install -r requirements.txt`
bundle.json       the order of the runs, the report's options, and the range of every plotted curve
"""


@dataclass(frozen=True)
class Recipe:
    """All that a report is made from."""

    scenarios: Sequence[Scenario]
    labels: Sequence[str]
    title: str
    speakers: Sequence[str]
    runs: int
    seed: int
    template: Path | None = None
    fingerprints: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Those of the report that is being made again."""


class _Manifest(BaseModel, strict=True):
    scenarios: list[tuple[str, str]]  # a file's stem, and its label
    title: str
    speakers: list[str]
    runs: int
    seed: int
    template: bool
    fingerprints: dict[str, list[float]]


def _write_forces(chapter: Chapter, path: Path) -> None:
    result = chapter.result
    names = ["t", *(name for name in result.columns if result.unit(name) in _FORCES or name.endswith("_deflection"))]
    names = [name for name in names if np.any(result[name])]
    with atomically(path) as draft:
        table, header = np.column_stack([result[name] for name in names]), ",".join(map(spreadsheet_text, names))
        np.savetxt(draft, table + 0.0, "%.9g", ",", header=header, comments="", encoding="utf-8")


def write_bundle(
    recipe: Recipe, chapters: Sequence[Chapter], fingerprints: dict[str, list[float]], folder: Path
) -> None:
    for chapter in chapters:
        write_text(folder / "scenarios" / f"{chapter.key}.toml", chapter.scenario.to_toml())
        _write_forces(chapter, folder / "forces" / f"{chapter.key}.csv")
    if recipe.template is not None:
        with atomically(folder / "template.pptx") as draft:
            draft.write_bytes(recipe.template.read_bytes())
    versions = [f"{name}=={metadata.version(name)}" for name in _PACKAGES.split()]
    machine = f"# Made with Python {platform.python_version()} on {platform.system()} {platform.machine()}."
    # Roadster is installed from its source. Asked for by name, pip might fetch someone else's package.
    versions = [f"# {line}" if line.startswith("roadster==") else line for line in versions]
    write_text(folder / "requirements.txt", "\n".join([machine, *versions, ""]))
    write_text(folder / "README.txt", _README)
    manifest = _Manifest(
        scenarios=[(chapter.key, chapter.label) for chapter in chapters],
        title=recipe.title,
        speakers=list(recipe.speakers),
        runs=recipe.runs,
        seed=recipe.seed,
        template=recipe.template is not None,
        fingerprints=fingerprints,
    )
    write_json(folder / MANIFEST, manifest.model_dump())


def read_bundle(folder: Path) -> Recipe:
    path = folder / MANIFEST
    text = read_text(path, 16 * MEGABYTE)
    try:
        known = json.loads(text)["format"] == 1
        manifest = _Manifest.model_validate_json(text) if known else None
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{path}: is not as `roadster report` wrote it. Give the files in scenarios/ instead."
        ) from None
    if manifest is None:
        raise InputError(f"{path}: its format is not one that this version reads. Upgrade roadster.")
    scenarios = [load(folder / "scenarios" / f"{Path(stem).name}.toml") for stem, _ in manifest.scenarios]
    labels, template = (
        [label for _, label in manifest.scenarios],
        folder / "template.pptx" if manifest.template else None,
    )
    return Recipe(
        scenarios,
        labels,
        manifest.title,
        manifest.speakers,
        manifest.runs,
        manifest.seed,
        template,
        manifest.fingerprints,
    )


def changed_figures(before: Mapping[str, Sequence[float]], after: Mapping[str, Sequence[float]]) -> list[str]:
    """The figures whose curves do not span what they did, allowing for another machine's rounding."""

    def same(first: Sequence[float], second: Sequence[float]) -> bool:
        return len(first) == len(second) and np.allclose(first, second, rtol=1e-4, atol=1e-6)

    return [
        name
        for name in {**before, **after}
        if not (name in before and name in after and same(before[name], after[name]))
    ]
