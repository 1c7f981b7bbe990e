"""The folder from which a report can be made again: its outline, and a copy of every file that this names."""

import json
import platform
import shutil
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from roadster.analysis.export import write_json
from roadster.errors import InputError
from roadster.files import atomically, spreadsheet_text, write_text
from roadster.present.report.chapters import FOLDERS, Chapter
from roadster.present.report.outline import OUTLINE, Outline, as_outline, outline_text, read_outline
from roadster.scenario.tables.text import MEGABYTE, read_text

MANIFEST = "bundle.json"
_PACKAGES = "roadster numba llvmlite numpy scipy sympy pydantic pint matplotlib pillow python-pptx"
_FORCES = ("N", "N*m")
_PLACES = {"trajectory": "tables", "picture": "pictures", "code": "code", "template": "template"}
_NOT_CODE = ("__pycache__", "node_modules", "venv", "results")
_MOST_CODE_FILES, _MOST_CODE_BYTES = 2000, 200 * MEGABYTE
_README = """\
This folder makes the report again: every run, check, figure and animation.
With Roadster installed, run this command here:

    roadster report . --out reproduced

It says whether each figure's data came out the same.

talk.toml         the outline: the runs, and the slides in order
scenarios/        one stand-alone file for each run, with every parameter and command
forces/           each run's force histories from Roadster, in seconds, newtons and newton metres
tables/, code/    the authors' own results and programs, if they gave any
requirements.txt  the versions that made it, for `pip install -r requirements.txt`
bundle.json       the range of every plotted curve
"""

Fingerprints = dict[str, list[float]]


class _Manifest(BaseModel, strict=True):
    fingerprints: Fingerprints
    # A bundle of version 0.1 has these in place of an outline.
    scenarios: list[tuple[str, str]] | None = None
    title: str = ""
    speakers: list[str] = []
    runs: int = 0
    seed: int = 0
    template: bool = False


def code_files(path: Path) -> list[Path]:
    """A file, or those in a folder. Hidden ones, Python environments and Roadster's own output are left out."""

    def inside(folder: Path) -> Iterator[Path]:
        for item in sorted(folder.iterdir()):
            if item.name.startswith(".") or item.is_symlink():
                continue
            if item.is_file():
                yield item
            elif (
                item.is_dir()
                and item.name not in _NOT_CODE
                and not (item / "pyvenv.cfg").exists()
                and not any(item.glob(".roadster-*"))
            ):
                yield from inside(item)

    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: no such file or folder of code. Check the name.")
    files, size = [], 0
    for file in inside(path) if path.is_dir() else [path]:
        files.append(file)
        size += file.stat().st_size
        if len(files) > _MOST_CODE_FILES or size > _MOST_CODE_BYTES:
            raise InputError(f"{path}: holds over {_MOST_CODE_FILES:,} files or 200 MB. Name just your programs.")
    return files


def _copy(source: Path, target: Path) -> None:
    with atomically(target) as draft:
        shutil.copyfile(source, draft)


class _Copies:
    """Each file under its own name, or in a numbered folder where that name is taken."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._places = folder, dict[tuple[str, Path], str]()

    def place(self, room: str, source: Path) -> str:
        source = source.resolve()
        if (room, source) not in self._places:
            taken = {name.casefold() for name in self._places.values()}
            names = (f"{room}/{f'{count}/' * (count > 1)}{source.name}" for count in range(1, len(taken) + 2))
            name = self._places[room, source] = next(name for name in names if name.casefold() not in taken)
            for file in code_files(source) if room == "code" else [source]:
                _copy(file, self._folder / name / file.relative_to(source))
        return self._places[room, source]


def _write_forces(chapter: Chapter, path: Path) -> None:
    result = chapter.roadster.result
    names = [
        "t",
        *(name for name in result.columns if result.unit(name) in _FORCES or name.endswith(("_deflection", "_effort"))),
    ]
    names = [name for name in names if np.any(result[name])]
    with atomically(path) as draft:
        table, header = np.column_stack([result[name] for name in names]), ",".join(map(spreadsheet_text, names))
        np.savetxt(draft, table + 0.0, "%.9g", ",", header=header, comments="", encoding="utf-8")


def _write_scenario(chapter: Chapter, folder: Path, copies: _Copies) -> str:
    """Returns what the outline should name."""
    if chapter.folder is not None:
        for file in (file for name in FOLDERS[chapter.command] for file in chapter.folder.glob(name)):
            _copy(file, folder / "scenarios" / chapter.key / file.name)
        return f"scenarios/{chapter.key}"
    meshes = {
        f"bodies.{name}.visuals.{label}.mesh": "../" + copies.place("meshes", Path(visual.mesh))
        for name, body in chapter.scenario.bodies.items()
        for label, visual in body.visuals.items()
        if visual.mesh and Path(visual.mesh).is_file()
    }
    write_text(folder / "scenarios" / f"{chapter.key}.toml", chapter.scenario.changed(meshes).to_toml())
    return f"scenarios/{chapter.key}.toml"


def write_bundle(
    outline: Outline, base: Path, chapters: Sequence[Chapter], fingerprints: Fingerprints, folder: Path
) -> None:
    copies = _Copies(folder)
    document = outline.with_files(
        lambda key, name: copies.place(_PLACES[key], base / name) if key in _PLACES else name
    ).document()
    for chapter in chapters:
        document["runs"][chapter.name] |= {"scenario": _write_scenario(chapter, folder, copies), "set": {}}
        _write_forces(chapter, folder / "forces" / f"{chapter.key}.csv")
    write_text(folder / OUTLINE, outline_text(as_outline(document, OUTLINE)))
    versions = [f"{name}=={metadata.version(name)}" for name in _PACKAGES.split()]
    machine = f"# Made with Python {platform.python_version()} on {platform.system()} {platform.machine()}."
    # Roadster is installed from its source or its wheel. Asked for by name, pip might fetch someone else's package.
    versions = [f"# {line}" if line.startswith("roadster==") else line for line in versions]
    write_text(folder / "requirements.txt", "\n".join([machine, *versions, ""]))
    write_text(folder / "README.txt", _README)
    write_json(folder / MANIFEST, {"fingerprints": fingerprints})


def read_bundle(folder: Path) -> tuple[Outline, Fingerprints, bool]:
    """Its outline, the ranges of its curves, and whether it was made with that outline's figures."""
    path = folder / MANIFEST
    text = read_text(path, 16 * MEGABYTE)
    try:
        known = json.loads(text)["format"] == 1
        found = _Manifest.model_validate_json(text) if known else None
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: is not as `roadster report` wrote it. Give its {OUTLINE} instead.") from None
    if found is None:
        raise InputError(f"{path}: its format is not one that this version reads. Upgrade roadster.")
    if found.scenarios is None:
        return read_outline(folder / OUTLINE), found.fingerprints, True
    runs: dict[str, str] = {}
    for stem, _ in found.scenarios:
        runs[stem if stem[3:] in runs else stem[3:]] = f"scenarios/{Path(stem).name}.toml"
    document = {"title": found.title, "speakers": found.speakers, "study": {"runs": found.runs, "seed": found.seed}}
    document |= {"runs": runs} | ({"template": "template.pptx"} if found.template else {})
    return as_outline(document, str(path)), found.fingerprints, False


def changed_figures(before: Mapping[str, Sequence[float]], after: Mapping[str, Sequence[float]]) -> list[str]:
    """The figures whose curves do not span what they did, allowing for another machine's rounding."""

    def same(first: Sequence[float], second: Sequence[float]) -> bool:
        return len(first) == len(second) and np.allclose(first, second, rtol=1e-4, atol=1e-6)

    return [
        name
        for name in {**before, **after}
        if not (name in before and name in after and same(before[name], after[name]))
    ]
