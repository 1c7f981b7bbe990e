"""The bundled examples."""

import tomllib
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "examples"


def example_files() -> dict[str, Path]:
    """Each example's file, by name."""
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"), key=lambda path: path.stem)}


def summary(path: Path) -> str:
    """An example's `description`, or else its first comment line."""
    text = path.read_text(encoding="utf-8")
    comments = (line.lstrip("# ") for line in text.splitlines() if line.startswith("#"))
    return str(tomllib.loads(text).get("description") or next(comments, ""))
