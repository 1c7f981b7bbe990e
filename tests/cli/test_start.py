"""start.py, up to the point where pip would install."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(os.name == "nt", reason="Windows copies the interpreter")
def test_the_interpreter_is_linked_even_over_a_broken_copy(tmp_path, monkeypatch):
    for name in ("start.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (python := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\nexit 127\n")
    python.chmod(0o700)
    (tmp_path / ".venv/mine").write_text("kept")
    monkeypatch.setattr("venv.EnvBuilder._setup_pip", lambda *arguments: None)
    monkeypatch.setattr("subprocess.call", lambda *arguments, **options: 0)
    runpy.run_path(tmp_path / "start.py")["install"]("video")
    assert python.is_symlink()
    prefix = subprocess.check_output([python, "-c", "import sys; print(sys.prefix)"], text=True).strip()
    assert Path(prefix, "mine").read_text() == "kept"
