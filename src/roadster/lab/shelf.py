"""The files that a scenario's text may name. The page has no password, so its text can open no others."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from roadster.files import atomically
from roadster.scenario.examples import FOLDER

_MISSING = "missing"  # a folder that is never made


@dataclass(frozen=True)
class Shelf:
    store: Path  # the lab's temporary folder
    opened: frozenset[str] = frozenset()  # the whole paths that a scenario named when the command line opened it
    uploaded: Mapping[str, Path] = field(default_factory=dict)  # by name in lower case

    def find(self, path: Path) -> Path:
        """A browser tells only a file's last name, so an upload answers to any path that ends in it."""
        if upload := self.uploaded.get(path.name.casefold()):
            return upload
        return path if whole(path) in self.opened else self.store / _MISSING / path.name

    def with_files(self, files: Mapping[str, bytes]) -> "Shelf":
        """Each upload has a folder of its own, so that Undo finds the earlier file of a name."""
        folder = Path(tempfile.mkdtemp(prefix="upload", dir=self.store))
        for name, contents in files.items():
            with atomically(folder / name) as draft:
                draft.write_bytes(contents)
        return replace(self, uploaded={**self.uploaded, **{name.casefold(): folder / name for name in files}})

    def lacks_a_file(self, message: str) -> bool:
        return str(self.store / _MISSING) in message

    def without_folders(self, text: str) -> str:
        """A message or a scenario's text, with the lab's own files called by their names alone."""
        for folder in (self.store / _MISSING, FOLDER, *self.store.glob("upload*"), self.store):
            prefix = f"{folder}{os.sep}"
            text = text.replace(prefix.replace("\\", "\\\\"), "").replace(prefix, "")
        return text


def whole(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 - Path.resolve would look at the disk.
