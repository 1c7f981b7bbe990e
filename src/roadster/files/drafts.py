"""Drafting files in a hidden folder beside their places, and moving them in all or nothing."""

import os
import shutil
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import IO

from roadster.errors import InputError

_DRAFT = ".roadster-draft-"
_POLL = 0.05  # seconds between tries at a draft that another process is using


def copied(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy2(source, target, follow_symlinks=False))


def move_all(moves: Iterable[tuple[Path, Path]], scratch: Path) -> None:
    """Make each move in turn. If one fails or Ctrl-C comes, take them all back."""

    def take_back(source: Path, target: Path, earlier: Path | None) -> None:
        if not source.exists():
            target.replace(source)
            if earlier:
                earlier.replace(target)

    with ExitStack() as undo:
        for number, (source, target) in enumerate(moves):
            with explained(source if scratch in target.parents else target):
                _make_folder(target.parent, undo)
                earlier = copied(target, scratch / f"earlier-{number}") if target.exists() else None
                undo.callback(take_back, source, target, earlier)
                source.replace(target)
        undo.pop_all()


def _make_folder(folder: Path, cleanup: ExitStack) -> None:
    """The cleanup removes those of the new folders that are empty by then."""

    def remove(place: Path) -> None:
        with suppress(OSError):
            place.rmdir()

    for place in reversed(list(takewhile(lambda place: not place.exists(), (folder, *folder.parents)))):
        cleanup.callback(remove, place)
    folder.mkdir(parents=True, exist_ok=True)


def in_a_draft(path: Path) -> bool:
    return any(part.startswith(_DRAFT) for part in path.parts)


@contextmanager
def drafting(folder: Path, job: str) -> Iterator[Path]:
    """Yield an empty folder inside `folder`. A job always has the same one, so it clears what a kill left there."""
    scratch = folder / f"{_DRAFT}{job}"
    work, draft = scratch / "work", scratch / "work" / "new"
    try:
        with ExitStack() as cleanup, explained(folder):
            _make_folder(folder, cleanup)
            cleanup.enter_context(_held(scratch))
            shutil.rmtree(work, ignore_errors=True)
            cleanup.callback(shutil.rmtree, work, ignore_errors=True)
            draft.mkdir(parents=True)
            yield draft
    except InputError as error:
        error.args = (str(error).replace(str(draft), str(folder)),)  # The user knows only the final names.
        raise


@contextmanager
def _held(scratch: Path) -> Iterator[None]:
    """Wait until no one else uses this folder, and remove it afterwards."""
    path = scratch / "lock"
    with ExitStack() as stack:
        while True:
            scratch.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # The last holder has just removed it.
                file = stack.enter_context(path.open("ab"))
                if lock(file) and os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    break
            stack.close()
            time.sleep(_POLL)
        try:
            yield
        finally:
            if sys.platform == "win32":  # which cannot delete an open file
                file.close()
            with suppress(OSError):
                path.unlink()
                file.close()
                scratch.rmdir()


def lock(file: IO[bytes]) -> bool:
    """Lock a file until it is closed or the process dies. False if someone else holds it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(file.fileno(), 2**40, os.SEEK_SET)  # A Windows lock also bars readers, so it lies past the end.
            try:
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            finally:
                os.lseek(file.fileno(), 0, os.SEEK_END)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # Some network file systems have no locks.
    return True


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write this file or folder into an error that says what to do."""
    try:
        yield
    except BrokenPipeError:  # of the terminal, not of a file
        raise
    except OSError as error:
        remedy = "Check the path, its permissions and the free space."
        if isinstance(error, PermissionError):
            remedy = "If another program such as Excel has it open, close the file. Otherwise check the permissions."
            named = Path(error.filename) if isinstance(error.filename, str) else path
            path = named if path in named.parents and not in_a_draft(named) else path
        raise InputError(f"{path}: cannot be written ({error.strerror or error}). {remedy}") from error


@contextmanager
def atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft, which replaces `path` once the block succeeds. For a single file that the user named."""
    target = Path(path)
    with explained(target):
        if in_a_draft(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield target
            return
        with drafting(target.parent, str(zlib.crc32(os.fsencode(target.name)))) as draft, explained(target):
            yield draft / target.name
            (draft / target.name).replace(target)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text with Unix line ends, atomically."""
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
