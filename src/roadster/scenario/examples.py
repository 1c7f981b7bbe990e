"""The bundled examples."""

import re
import tomllib
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "examples"
OTHER = "Other"
_SUBJECT = re.compile(r"^# Subject: (.+)", re.MULTILINE)


def example_files() -> dict[str, Path]:
    """Each example's file, by name."""
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"), key=lambda path: path.stem)}


def summary(path: Path) -> str:
    """An example's `description`, or else its first comment line."""
    text = path.read_text(encoding="utf-8")
    comments = (line.lstrip("# ") for line in text.splitlines() if line.startswith("#") and not _SUBJECT.match(line))
    return str(tomllib.loads(text).get("description") or next(comments, ""))


def subject(path: Path) -> str:
    """What an example's `# Subject: ...` line says, or else that of the example that it extends."""
    text = path.read_text(encoding="utf-8")
    if stated := _SUBJECT.search(text):
        return stated[1].strip()
    parent = example_files().get(tomllib.loads(text).get("extends", ""))
    return subject(parent) if parent else OTHER


def examples_by_subject() -> dict[str, dict[str, Path]]:
    """The subjects in alphabetical order, with the examples that state none last."""
    groups: dict[str, dict[str, Path]] = {}
    for name, path in example_files().items():
        groups.setdefault(subject(path), {})[name] = path
    return {title: groups[title] for title in sorted(groups, key=lambda title: (title == OTHER, title))}
