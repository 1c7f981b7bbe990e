"""Reading a scenario file, and the files that it extends."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roadster.errors import InputError
from roadster.scenario import limits
from roadster.scenario.examples import example_files
from roadster.scenario.faults import describe, follow
from roadster.scenario.merging import gathered, merge
from roadster.scenario.model import LONGEST_NAME, UNSAFE_IN_NAME, WINDOWS_DEVICE, Scenario, require_format, validate
from roadster.scenario.parameters import with_values
from roadster.scenario.problems import KeyPath, Problem, backslash_hint, shown, suggestion
from roadster.scenario.run import Run
from roadster.scenario.tables.text import read_text
from roadster.scenario.tabulated import names_file
from roadster.scenario.toml_text import parse_toml
from roadster.scenario.urdf import SUFFIXES, Collisions, checked_keys, read_urdf

RUN_FOLDER_FILE = "scenario.toml"
_AS_SET = " (as set)"
_TABLES_WITH_FILES = ("world", "bodies", "joints", "surfaces")

Finder = Callable[[Path], Path]
"""Given a path that a scenario names, the file to read for it."""


@dataclass(frozen=True)
class Layer:
    """One file of an `extends` chain, or the values set on top of them."""

    origin: str
    document: dict[str, Any]

    def error(self, problem: Problem, *path: str) -> InputError:
        return InputError(describe(self.document, (*path, *problem.path), str(problem), self.origin))


def load(scenario: str | os.PathLike[str], parameters: Mapping[str, Any] | None = None) -> Scenario:
    """Load a scenario file, a bundled example by its name, or the scenario of a run's folder.

    `parameters` gives other values to those of `[parameters]`: SI numbers, numbers with units, or formulas.
    A name with dots, such as "run.duration", sets that field instead.
    """
    return load_file(locate(scenario), parameters)


def locate(scenario: str | os.PathLike[str]) -> Path:
    """The file that `load` starts from."""
    if not isinstance(scenario, str | os.PathLike):
        raise InputError(f"{shown(scenario)} is not a scenario's name. Pass a path, or the name of an example.")
    try:
        return _locate(os.fspath(scenario), Path())
    except Problem as problem:
        raise InputError(f"{shown(os.fspath(scenario))} {problem}") from None


def load_file(path: Path, parameters: Mapping[str, Any] | None = None, find: Finder = Path) -> Scenario:
    of_robot = {name: value for name, value in (parameters or {}).items() if str(name).startswith("urdf.")}
    settings = Layer(f"{path}{_AS_SET}", gathered(of_robot))
    layers = _read_chain(_read_layer(path, [settings], find), path, find, settings)
    if path.suffix.lower() in SUFFIXES and "run.duration" not in (parameters or {}):
        raise InputError(
            f"{path}: describes a robot, but not how long to run it. Add --set run.duration=5, or write a scenario "
            f'that starts with extends = "{path.name}".'
        )
    return _assemble(layers, path, {name: value for name, value in (parameters or {}).items() if name not in of_robot})


def load_text(text: str, path: str | Path, find: Finder | None = None) -> Scenario:
    """Load the text of someone who may not read this computer's files: only the examples, and what `find` gives."""
    path = Path(path)
    return _assemble(_read_chain(_parse_layer(text, path), path, find or _no_file), path, None)


def _no_file(path: Path) -> Path:
    raise Problem("names a file, which an uploaded scenario may not. Put its contents in the scenario itself.")


def _named_files(document: dict[str, Any]) -> Iterator[tuple[dict[str, Any], tuple[str, ...]]]:
    """Each table with a key that names a file, and that key's whole path."""
    waiting: list[tuple[Any, tuple[str, ...]]] = [(document.get(key), (key,)) for key in _TABLES_WITH_FILES]
    while waiting:
        table, path = waiting.pop()
        for key, value in table.items() if isinstance(table, dict) else ():
            if names_file(key, value):
                yield table, (*path, key)
            elif isinstance(value, dict):
                waiting.append((value, (*path, key)))


def _assemble(layers: list[Layer], path: Path, parameters: Mapping[str, Any] | None) -> Scenario:
    document: dict[str, Any] = {}
    for layer in reversed(layers):
        # A name and a description belong to one file, and are not inherited.
        inherited = {key: value for key, value in document.items() if key not in ("name", "description")}
        try:
            document = merge(Scenario, inherited, layer.document, strict=True)
        except Problem as problem:
            raise layer.error(problem) from None
    document.setdefault("name", _name_from(path))
    if parameters:
        document, layer = _with_settings(document, parameters, f"{path}{_AS_SET}")
        layers.insert(0, layer)
    return validate(document, lambda key_path: _origin(layers, document, key_path))


def _with_settings(document: dict[str, Any], settings: Mapping[str, Any], origin: str) -> tuple[dict[str, Any], Layer]:
    values = {name: value for name, value in settings.items() if "." not in str(name)}
    fields = gathered({name: value for name, value in settings.items() if name not in values})
    try:
        document = merge(Scenario, document, fields, strict=False)
    except Problem as problem:
        raise Layer(origin, fields).error(problem) from None
    layer = Layer(origin, fields | {"parameters": values} if values else fields)
    known = document.get("parameters", {})
    if isinstance(known, Mapping):  # otherwise validation reports it
        try:
            document["parameters"] = with_values(known, values)
        except Problem as problem:
            if problem.path[0] in Run.model_fields.keys() - known.keys():
                problem = Problem(f"is not a parameter. Did you mean run.{problem.path[0]}?", *problem.path)
            raise layer.error(problem, "parameters") from None
    return document, layer


def _origin(layers: list[Layer], document: Mapping[str, Any], path: KeyPath) -> str:
    """The file that set a path, or else the last to touch the nearest table above it."""
    reach = follow(document, path)[0]
    if reach == 0:
        return layers[0].origin.removesuffix(_AS_SET)
    return max(layers, key=lambda layer: min(follow(layer.document, path)[0], reach)).origin


def _name_from(path: Path) -> str:
    name = UNSAFE_IN_NAME.sub("_", path.stem[: LONGEST_NAME - 1])
    return f"_{name}" if WINDOWS_DEVICE.match(name) else name


def _locate(name: str, folder: Path, extending: Path | None = None) -> Path:
    """A file comes first, then an example, then a run's folder."""
    path, examples = folder / name, example_files()
    suffix = ".urdf" if path.suffix == ".urdf" else ".toml"
    try:
        # A file called `roll` may extend the example of that name.
        if path.is_file() and not (name in examples and extending and path.samefile(extending)):
            return path
        if name in examples:
            return examples[name]
        if (path / RUN_FOLDER_FILE).is_file() and name:
            return path / RUN_FOLDER_FILE
        if path.is_dir():
            raise Problem(f"is a folder with no {RUN_FOLDER_FILE}. Name a scenario file, an example or a run's folder.")
        neighbours = [str(Path(name).with_name(file.name)) for file in path.parent.glob(f"*{suffix}")]
    except OSError as error:
        raise Problem(f"cannot be opened ({error.strerror}). Check the path.{backslash_hint(name)}") from None
    except Problem:
        raise
    except ValueError:
        raise Problem("is not a usable path. Check it.") from None
    hint = backslash_hint(name) or f" {suggestion(name, [*neighbours, *examples])}"
    raise Problem(f"is neither a file nor a bundled example.{hint}")


def _parent(name: str, extending: Path, find: Finder) -> Path:
    """What `extends` names. A finder other than `Path` gets to choose the file, and no folder is listed for a hint."""
    if find is Path:
        return _locate(name, extending.parent, extending)
    examples = example_files()
    for candidate in (extending.parent / name, extending.parent / name / RUN_FOLDER_FILE):
        with suppress(Problem):
            if os.path.isfile(found := find(candidate)) and not (name in examples and found == extending):  # noqa: PTH113
                return found
        if name in examples:
            return examples[name]
    raise Problem(f"is neither a bundled example nor a file that was uploaded or opened. {suggestion(name, examples)}")


def _read_chain(layer: Layer, path: Path, find: Finder, *above: Layer) -> list[Layer]:
    """The layer read from a path, then the one that it extends, and so on."""
    layers: list[Layer] = []
    seen: list[Path] = []
    while True:
        find = Path if path in example_files().values() and layers else find  # An example may read its own files.
        _place_files(layer, path.parent, find)
        layers.append(layer)
        seen.append(path.resolve())
        if "extends" not in layer.document:
            for asking in (*above, *layers):
                if asking.document.pop("urdf", None) is not None and path.suffix.lower() not in SUFFIXES:
                    raise asking.error(Problem("is for a scenario that extends a URDF file. Remove it."), "urdf")
            return layers
        try:
            parent = layer.document["extends"]
            if not isinstance(parent, str):
                raise Problem("is not the name of one file or example. Put one in quotes.")
            path = _parent(_portable(parent), path, find)
            if path.resolve() in seen:
                cycle = " -> ".join(file.name for file in (*seen[seen.index(path.resolve()) :], path))
                raise Problem(f"makes a cycle ({cycle}). Remove one of these extends.")
            if len(layers) > limits.EXTENDS_DEPTH:
                raise Problem(f"makes a chain of more than {limits.EXTENDS_DEPTH} files. Merge some of them.")
        except Problem as problem:
            raise layer.error(problem, "extends") from None
        del layer.document["extends"]
        layer = _read_layer(path, [*above, *layers], find)


def _parse_layer(text: str, path: Path) -> Layer:
    layer = Layer(str(path), parse_toml(text, path))
    try:
        require_format(layer.document.get("format", 1))
    except Problem as problem:
        raise layer.error(problem, "format") from None
    for key in layer.document:
        if key not in ("extends", "urdf") and key not in Scenario.model_fields:
            raise layer.error(
                Problem(f"is not a known key. {suggestion(key, ['extends', 'urdf', *Scenario.model_fields])}", key)
            )
    return layer


def _read_layer(path: Path, above: Sequence[Layer] = (), find: Finder = Path) -> Layer:
    """The layers `above` say, in their tables `urdf`, how a robot is to be read."""
    if path.suffix.lower() not in SUFFIXES:
        return _parse_layer(read_text(path, limits.FILE_BYTES), path)
    keys: dict[str, Any] = {}
    for layer in reversed(above):
        try:
            keys |= checked_keys(layer.document.get("urdf", {}))
        except Problem as problem:
            raise layer.error(problem, "urdf") from None
    return Layer(str(path), read_urdf(path, Collisions.from_keys(keys, find)))


def _place_files(layer: Layer, folder: Path, find: Finder) -> None:
    """Make the paths of a layer, which are relative to its file, lead to the files from here."""
    for table, key_path in _named_files(layer.document):
        name = table[key_path[-1]]
        # A drawing's mesh is not copied into a stored run, which must find it from anywhere.
        drawn = key_path[-3:-2] == ("visuals",)
        if not (drawn and "://" in name and find is Path):
            try:
                table[key_path[-1]] = str(find((folder.absolute() if drawn else folder) / _portable(name)))
            except Problem as problem:
                raise layer.error(problem, *key_path) from None


def _portable(name: str) -> str:
    """A path written on Windows, in the form that every system takes."""
    return name.replace("\\", "/")


def descent(name: str, folder: Path) -> list[tuple[Path, str]]:
    """The file and name of the scenario that a name in a folder stands for, and then of each that it extends."""
    line: list[tuple[Path, str]] = []
    parent: object = name
    while isinstance(parent, str) and len(line) <= limits.EXTENDS_DEPTH:
        try:
            path = _locate(_portable(parent), folder, line[-1][0] if line else None)
        except Problem as problem:
            if line:  # Loading words this fault, with its place.
                break
            raise InputError(f"{shown(parent)} {problem}") from None
        document = _read_layer(path).document
        line.append((path, str(document.get("name", _name_from(path)))))
        parent, folder = document.get("extends"), path.parent
    return line
