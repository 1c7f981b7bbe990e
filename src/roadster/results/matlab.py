"""A result as a MATLAB file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.io import savemat

from roadster.errors import InputError
from roadster.results.summary import Event

if TYPE_CHECKING:
    from roadster.results.result import Result

_DESCRIPTION = b"MATLAB 5.0 MAT-file, written by roadster"
_LONGEST_NAME = 63
_DESCRIPTION_BYTES = 116  # the free text that a MAT-file begins with


def _legal(names: Iterable[str]) -> list[str]:
    found: dict[str, str] = {}
    for name in names:
        legal = re.sub(r"\A(?![A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))[:_LONGEST_NAME]
        if found.setdefault(legal, name) != name:
            raise InputError(
                f"{found[legal]} and {name} would both be {legal} in MATLAB, whose names are at most {_LONGEST_NAME} "
                "ASCII letters, digits and _. Rename that body or part, or leave out --mat."
            )
    return list(found)


def write_matlab(path: Path, result: Result) -> None:
    metrics = [
        {name: np.nan if value is None else value for name, value in own.items()} for own in result.metrics.values()
    ]
    events = {
        field: np.array([event[index] for event in result.events], dtype=object if kind is str else float)
        for index, (field, kind) in enumerate(Event.__annotations__.items())
    }
    variables = dict(zip(_legal(result.columns), (result[name] for name in result.columns), strict=True))
    records = {"metrics": dict(zip(_legal(result.metrics), metrics, strict=True)), "events": events}
    write_variables(path, variables | records | {"passed": result.passed})


def write_variables(path: Path, variables: Mapping[str, object]) -> None:
    with path.open("wb") as file:
        savemat(file, variables, long_field_names=True, oned_as="column")
        # SciPy puts the date here, which would make two equal runs differ.
        file.seek(0)
        file.write(_DESCRIPTION.ljust(_DESCRIPTION_BYTES))
