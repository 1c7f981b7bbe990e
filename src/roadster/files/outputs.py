"""What a command may replace.

A hidden list in its folder keeps the checksum of each file that it wrote. It replaces only what is on that list and
has not changed since. Where the list is missing, it cannot tell what was edited, and keeps copies.
"""

import json
import logging
import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, zip_longest
from pathlib import Path

from roadster.errors import InputError
from roadster.files.drafts import copied, drafting, explained, in_a_draft, move_all

_LOG = logging.getLogger("roadster")
_BYTES_AT_ONCE = 2**20
_UNKNOWN = "unknown"  # in place of the checksum of a file that was found without a list

Listed = dict[str, list[str]]  # the checksums that each file may have


@dataclass(frozen=True)
class Outputs:
    """The files that one command writes."""

    command: str
    names: tuple[str, ...]
    """Paths inside its folder. Those with a * are checked only when it is known that they will be written."""
    marks: Mapping[str, bytes]
    """Files, and words in them, by which a folder that has no list is known as this command's."""

    def list_in(self, folder: Path) -> Path:
        return folder / f".roadster-{self.command}"

    def found_in(self, folder: Path) -> list[str]:
        found = (path for name in self.names for path in folder.glob(name) if path.is_file())
        return sorted({path.relative_to(folder).as_posix() for path in found})


def checksum(pieces: Iterable[bytes]) -> str:
    """The same for Windows and Unix line ends, which Git may exchange."""
    total = 0
    for piece in pieces:
        total = zlib.crc32(piece.replace(b"\r", b""), total)
    return format(total, "08x")


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield file.read(len(BOM_UTF8)).removeprefix(BOM_UTF8)
        while piece := file.read(_BYTES_AT_ONCE):
            yield piece


def _listed(folder: Path, outputs: Outputs) -> Listed:
    with suppress(OSError, ValueError, AttributeError, TypeError):
        return {name: list(sums) for name, sums in json.loads(outputs.list_in(folder).read_bytes()).items()}
    for name, mark in outputs.marks.items():
        if (folder / name).is_file() and any(mark in piece for piece in _pieces(folder / name)):
            return {found: [_UNKNOWN] for found in outputs.found_in(folder)}
    return {}


def _require_replaceable(folder: Path, names: Iterable[str], listed: Listed) -> None:
    for name in names:
        if not os.path.lexists(path := folder / name):
            continue
        if not (name in listed and path.is_file()):
            reason = "is not among the files that this command wrote there"
        elif _UNKNOWN in listed[name] or checksum(_pieces(path)) in listed[name]:
            continue
        else:
            reason = "has changed since it was written"
        raise InputError(f"{path}: {reason}, and would be lost. Move that file, or choose another folder with --out.")


def require_room(folder: Path, outputs: Outputs, spare: Collection[str] = ()) -> None:
    """Refuse, before any long work, a folder that has someone's file under any name but those to `spare`."""
    with explained(folder):
        names = [name for name in outputs.names if "*" not in name and name not in spare]
        _require_replaceable(folder, names, _listed(folder, outputs))


@contextmanager
def replacing(
    folder: str | os.PathLike[str], outputs: Outputs, spare: Collection[str] = (), discard: Collection[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder to write in. Once the block succeeds, its files all go into `folder`, or none does.

    `discard` names earlier output to delete along with that.
    """
    folder = Path(folder)
    if in_a_draft(folder):
        yield folder
        return
    require_room(folder, outputs, spare)
    with drafting(folder, outputs.command) as draft:
        yield draft
        drafted = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
        _put_in_place(draft, folder, outputs, drafted, [name for name in discard if name not in drafted])


def _same(new: Path, old: Path) -> bool:
    return old.is_file() and all(ours == theirs for ours, theirs in zip_longest(_pieces(new), _pieces(old)))


def _put_in_place(draft: Path, folder: Path, outputs: Outputs, drafted: list[str], discard: list[str]) -> None:
    listed = _listed(folder, outputs)
    sums = {name: [checksum(_pieces(draft / name))] for name in drafted}
    discard = [name for name in discard if os.path.lexists(folder / name)]
    lost = [name for name in drafted if os.path.lexists(folder / name) and not _same(draft / name, folder / name)]
    _require_replaceable(folder, lost + discard, listed)
    doubtful = [name for name in lost + discard if _UNKNOWN in listed[name]]
    kept = next(place for number in count(1) if not os.path.lexists(place := folder / f"replaced-{number}"))

    # A kill may leave old files beside new ones, so the list admits both until every file is in.
    either = listed | {name: listed.get(name, []) + own for name, own in sums.items()}
    final = {name: own for name, own in (listed | sums).items() if name not in discard}
    for name, content in (("either", either), ("final", final)):
        (draft.parent / name).write_bytes(json.dumps(content, indent=0, sort_keys=True).encode())
    copies = [(copied(folder / name, draft.parent / "kept" / name), kept / name) for name in doubtful]
    moves = [*copies, (draft.parent / "either", outputs.list_in(folder))]
    moves += [(draft / name, folder / name) for name in drafted]
    moves += [(folder / name, draft.parent / f"discarded-{index}") for index, name in enumerate(discard)]
    move_all([*moves, (draft.parent / "final", outputs.list_in(folder))], draft.parent)
    if doubtful:
        _LOG.warning(
            "%s had no list of its files as they were written, so those replaced are kept in %s.", folder, kept
        )
