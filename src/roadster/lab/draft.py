"""One state of a scenario in the lab: its text, its files, and what the controls have changed since."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from roadster.errors import InputError
from roadster.lab.rewriting import differences, rewritten
from roadster.lab.shelf import Shelf, whole
from roadster.lab.trial import without_obstacles
from roadster.scenario import Scenario, limits
from roadster.scenario.loading import load_file, load_text, locate
from roadster.scenario.tables.text import read_text

LONGEST_TEXT = 500_000  # characters that the editor takes


@dataclass(frozen=True, eq=False)
class Draft:
    path: Path  # where the text is taken to lie
    shelf: Shelf
    written: str  # the text as it was opened or last applied
    basis: Scenario  # what that text describes
    scenario: Scenario  # with the changes since, and with its obstacles even while they are switched off
    obstacles: bool = True

    @classmethod
    def from_text(cls, text: str, path: Path, shelf: Shelf) -> "Draft":
        scenario = load_text(text, path, shelf.find)
        return cls(path, shelf, text, scenario, scenario)

    @classmethod
    def from_file(cls, name: str | os.PathLike[str], settings: Mapping[str, Any], store: Path) -> "Draft":
        """What the command line names, which may read any file. Its text may go on reading those."""
        path, named = locate(name), set[str]()

        def note(file: Path) -> Path:
            named.add(whole(file))
            return file

        try:
            scenario = load_file(path, settings, note)
        except InputError:
            load_file(path, settings)  # Without a finder, the message can offer the names of neighbouring files.
            raise
        shelf = Shelf(store, frozenset(named))
        with suppress(InputError):  # A URDF file, or a base that needs its settings, is written out in full.
            return cls.from_text(read_text(path, limits.FILE_BYTES), path, shelf).changed(scenario)
        return cls(path.with_suffix(".toml"), shelf, scenario.to_toml(), scenario, scenario)

    def changed(self, scenario: Scenario) -> "Draft":
        return replace(self, scenario=scenario)

    def with_text(self, text: str, shelf: Shelf | None = None) -> "Draft":
        return replace(Draft.from_text(text, self.path, shelf or self.shelf), obstacles=self.obstacles)

    def with_text_begun_at(self, text: str, earlier: "Draft") -> "Draft":
        """A text that was edited while the controls went on. Their changes stay, where the text made none."""
        typed = self.with_text(text)
        own = [change.path for change in differences(earlier.scenario, typed.scenario)]
        kept = [
            change
            for change in differences(earlier.scenario, self.scenario)
            if not any(path[: len(change.path)] == change.path[: len(path)] for path in own)
        ]
        return self.with_text(rewritten(text, kept)) if kept else typed

    def to_run(self) -> Scenario:
        return self.scenario if self.obstacles else without_obstacles(self.scenario)

    @cached_property
    def text(self) -> str:
        """The text of `scenario`. Where the changes do not fit into the written one, it is written out in full."""
        if not (changes := differences(self.basis, self.scenario)):
            return self.written
        if len(self.written) <= LONGEST_TEXT:
            with suppress(ValueError, TypeError, TOMLKitError):
                if self.with_text(text := rewritten(self.written, changes)).scenario == self.scenario:
                    return text
        return self.in_full()

    def in_full(self) -> str:
        """One text that extends nothing, and holds its tables."""
        return self.shelf.without_folders(self.scenario.to_toml())


def stated_parameters(text: str) -> set[str]:
    """Those that a text states, and does not just inherit."""
    return set(tomllib.loads(text).get("parameters") or ())
