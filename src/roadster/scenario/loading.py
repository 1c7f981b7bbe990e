"""Reading a scenario file, and the files that it extends."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roadster.errors import InputError
from roadster.scenario import limits
from roadster.scenario.examples import example_files
from roadster.scenario.merging import gathered, merge
from roadster.scenario.model import LONGEST_NAME, UNSAFE_IN_NAME, WINDOWS_DEVICE, Scenario, require_format, validate
from roadster.scenario.parameters import with_values
from roadster.scenario.problems import KeyPath, Problem, backslash_hint, shown, suggestion
from roadster.scenario.run import Run
from roadster.scenario.section import describe, follow
from roadster.scenario.tables.text import read_text
from roadster.scenario.tabulated import FILE_KEYS
from roadster.scenario.urdf import SUFFIXES, read_urdf

RUN_FOLDER_FILE = "scenario.toml"
_AS_SET = " (as set)"
# tomllib's time and memory grow with the square of a dotted key's length. No key of a scenario has this many parts.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){40}""")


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
    if not isinstance(scenario, str | os.PathLike):
        raise InputError(f"{shown(scenario)} is not a scenario's name. Pass a path, or the name of an example.")
    try:
        path = _locate(os.fspath(scenario), Path())
    except Problem as problem:
        raise InputError(f"{shown(os.fspath(scenario))} {problem}") from None
    layers = _read_chain(path)
    if path.suffix.lower() in SUFFIXES and "run.duration" not in (parameters or {}):
        raise InputError(
            f"{path}: describes a robot, but not how long to run it. Add --set run.duration=5, or write a scenario "
            f'that starts with extends = "{path.name}".'
        )
    return _assemble(layers, path, parameters)


def load_text(text: str, name: str) -> Scenario:
    """Load a scenario from someone who may not read this computer's files. It can extend only a bundled example."""
    layer, examples = _parse_layer(text, Path(name)), example_files()
    for key_path in _named_files({key: layer.document.get(key) for key in ("bodies", "joints")}, ()):
        remedy = "Put the rows in the scenario itself: the scenario.toml of a run's folder has them so."
        remedy = "Remove it." if key_path[-1] == "mesh" else remedy
        raise layer.error(Problem(f"names a file, which an uploaded scenario may not. {remedy}"), *key_path)
    parent = layer.document.get("extends")
    if parent is not None and not (isinstance(parent, str) and parent in examples):
        hint = suggestion(str(parent), examples)
        raise layer.error(
            Problem(f"is not a bundled example, and an upload can extend nothing else. {hint}"), "extends"
        )
    layer.document.pop("extends", None)
    return _assemble([layer, *(_read_chain(examples[parent]) if parent else ())], Path(name), None)


def _named_files(table: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The keys that name a file, at any depth."""
    waiting = [(path, table)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [((*path, key), inner) for key, inner in value.items()]
        elif path[-1] in (*FILE_KEYS, "mesh") and isinstance(value, str):
            yield path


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


def _read_chain(path: Path) -> list[Layer]:
    """The file, then the one that it extends, and so on."""
    layers: list[Layer] = []
    seen: list[Path] = []
    while True:
        layer = _read_layer(path)
        layers.append(layer)
        seen.append(path.resolve())
        if "extends" not in layer.document:
            return layers
        try:
            parent = layer.document["extends"]
            if not isinstance(parent, str):
                raise Problem("is not the name of one file or example. Put one in quotes.")
            path = _locate(_portable(parent), path.parent, extending=path)
            if path.resolve() in seen:
                cycle = " -> ".join(file.name for file in (*seen[seen.index(path.resolve()) :], path))
                raise Problem(f"makes a cycle ({cycle}). Remove one of these extends.")
            if len(layers) > limits.EXTENDS_DEPTH:
                raise Problem(f"makes a chain of more than {limits.EXTENDS_DEPTH} files. Merge some of them.")
        except Problem as problem:
            raise layer.error(problem, "extends") from None
        del layer.document["extends"]


def _parse_layer(text: str, path: Path) -> Layer:
    layer = Layer(str(path), _parse(text, path))
    try:
        require_format(layer.document.get("format", 1))
    except Problem as problem:
        raise layer.error(problem, "format") from None
    for key in layer.document:
        if key != "extends" and key not in Scenario.model_fields:
            raise layer.error(
                Problem(f"is not a known key. {suggestion(key, ['extends', *Scenario.model_fields])}", key)
            )
    return layer


def _read_layer(path: Path) -> Layer:
    if path.suffix.lower() in SUFFIXES:
        return Layer(str(path), read_urdf(path))
    layer = _parse_layer(read_text(path, limits.FILE_BYTES), path)
    for body in (*_tables_in(layer.document.get("bodies")), *_tables_in(layer.document.get("joints"))):
        aero = body.get("aero")
        wings = _tables_in(aero.get("wings")) if isinstance(aero, dict) else []
        for table in (body, *_tables_in(body.get("commands")), *wings):
            for key in FILE_KEYS:
                if isinstance(table.get(key), str):
                    table[key] = str(path.parent / _portable(table[key]))
        for visual in _tables_in(body.get("visuals")):
            # A mesh is not copied into a stored run, which must find it from anywhere.
            if isinstance(visual.get("mesh"), str) and "://" not in visual["mesh"]:
                visual["mesh"] = str(path.parent.absolute() / _portable(visual["mesh"]))
    return layer


def _portable(name: str) -> str:
    """A path written on Windows, in the form that every system takes."""
    return name.replace("\\", "/")


def _tables_in(table: Any) -> list[dict[str, Any]]:
    return [entry for entry in table.values() if isinstance(entry, dict)] if isinstance(table, dict) else []


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        if _ENDLESS_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = (text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]).strip()
        reason = str(error)[:200]
        raise InputError(
            f"{path}: is not valid TOML: {reason}, in {shown(line)}. {_toml_remedy(line, reason)}"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path}: has a key, list or number far too deep or long for a scenario. Shorten it."
        ) from None


def _toml_remedy(line: str, reason: str) -> str:
    if re.search("[\u201c\u201d\u2018\u2019\u201e]", line):
        return 'Replace the curly quotes with straight ones (").'
    if re.search("[\u00a0\u202f\u2212\u2013\u200b]", line):
        return "Retype the line: it holds a typeset space or dash."
    if line.startswith("```"):
        return "Remove the lines of backticks, which are Markdown."
    if "\\" in line:
        return "Write paths with / in place of \\."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "Write true and false in lower case."
    if "twice" in reason or "overwrite" in reason or "Duplicate" in reason or "mutate" in reason:
        return "Give each key and each table once."
    if re.search(r"=\s*-?\d+,\d+\s*(#|$)", line):
        return "Write decimals with a point."
    if re.search(r"[=\[,\s-]\.\d|\d\.(?![\w])", line):
        return "Put a digit on both sides of a decimal point, as in 0.5."
    return 'Check its brackets and commas, and put text, units and formulas in quotes, as in mass = "2000 kg".'
