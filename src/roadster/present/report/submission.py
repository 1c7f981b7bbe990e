"""`submission.zip`: the talk, all that it was made from, and Roadster itself as a wheel."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from roadster.files import atomically

SUBMISSION = "submission.zip"
_HANDED_IN = ("report.pptx", "talk.mp4", "talk.srt", "notes.txt")
_WHEN = (1980, 1, 1, 0, 0, 0)  # the earliest that a zip can hold, so that the same files make the same zip
_README = """\
{title}

{contents}
bundle/talk.toml     the outline of the talk: its runs and its slides
bundle/scenarios/    each run's model and inputs, in a file that needs no other
bundle/forces/       each run's force histories from Roadster, in seconds, newtons and newton metres
{own}{wheel}
                     Roadster, the simulator that drew the figures

To make every figure again you need Python 3.11 or later, and a connection for the libraries that Roadster uses.
In this folder, run:

    python -m venv environment
    environment/bin/python -m pip install {wheel}
    environment/bin/python -m roadster report bundle --out reproduced

On Windows, write environment\\Scripts\\python in place of environment/bin/python. On macOS, start with python3.

The figures go to reproduced/figures, and the last command says whether they match those in the deck. For the very
versions of the libraries that made it, add `-c bundle/requirements.txt` to the second command.
"""
_CONTENTS = {
    "report.pptx": "the slides",
    "talk.mp4": "the recorded talk; talk.srt holds its subtitles",
    "notes.txt": "what is said over each slide",
    "bundle/code": "our own code",
    "bundle/tables": "the results of our own solver, from which its figures are drawn",
}


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    entry = zipfile.ZipInfo(name, _WHEN)
    entry.external_attr = 0o100644 << 16
    archive.writestr(
        entry, data, zipfile.ZIP_STORED if name.endswith((".mp4", ".pptx", ".whl")) else zipfile.ZIP_DEFLATED
    )


def _installed(information: str) -> Iterator[tuple[str, bytes]]:
    """Roadster's own files, wherever and however it is installed."""
    package, distribution = Path(__file__).parents[2], metadata.distribution("roadster")
    for path in sorted([*package.rglob("*"), *package.parent.glob("roadster_*.py")]):
        parts = path.relative_to(package.parent).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield "/".join(parts), path.read_bytes()
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        if text := distribution.read_text(name):
            yield f"{information}/{name}", text.encode()
    yield f"{information}/WHEEL", b"Wheel-Version: 1.0\nGenerator: roadster\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def wheel() -> tuple[str, bytes]:
    """Its file name and contents. An installed package has no project to build, so its files are packed as they are."""
    stem, contents, record = f"roadster-{metadata.version('roadster')}", io.BytesIO(), ""
    with zipfile.ZipFile(contents, "w") as archive:
        for name, data in _installed(f"{stem}.dist-info"):
            _add(archive, name, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            record += f"{name},sha256={digest},{len(data)}\n"
        _add(archive, f"{stem}.dist-info/RECORD", f"{record}{stem}.dist-info/RECORD,,\n".encode())
    return f"{stem}-py3-none-any.whl", contents.getvalue()


def write_submission(title: str, folder: Path) -> None:
    """Of the report that has just been written in a folder."""
    name, contents = wheel()
    lines = {
        path: f"{path + '/' * path.startswith('bundle'):21}{text}\n"
        for path, text in _CONTENTS.items()
        if (folder / path).exists()
    }
    talk, own = (
        "".join(line for path, line in lines.items() if path.startswith("bundle") == inner) for inner in (False, True)
    )
    files = [*(folder / name for name in _HANDED_IN), *sorted((folder / "bundle").rglob("*"))]
    with atomically(folder / SUBMISSION) as draft, zipfile.ZipFile(draft, "w") as archive:
        _add(archive, "README.txt", _README.format(title=title, contents=talk.rstrip(), own=own, wheel=name).encode())
        _add(archive, name, contents)
        for path in filter(Path.is_file, files):
            _add(archive, path.relative_to(folder).as_posix(), path.read_bytes())
