"""Set Roadster up in .venv beside this file, then run it. Needs only Python.

python start.py demo          or any other roadster command
python start.py test          the tests; further arguments go to pytest
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
_COMPILE = "from roadster.engine.jit.entry import compile_everything; compile_everything()"
IN_PARALLEL = ("-n", "auto", "--dist", "loadgroup")  # the browser tests are one group, and share a browser


def install(extra: str) -> None:
    """Install once for each state of pyproject.toml and each place of the checkout."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == state:
        return
    print(f"Installing Roadster into {ENVIRONMENT}. This takes a minute or two, once.", flush=True)
    pip = [PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet"]
    if not PYTHON.exists() or subprocess.run([*pip, "--version"], capture_output=True).returncode:
        # A copy of uv's or mise's Python cannot find its library. Windows needs a privilege for links.
        for earlier in ENVIRONMENT.glob("bin/python*"):
            earlier.unlink()
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([*pip, "install", "--editable", f".[{extra}]"], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above. Run the same command again to retry.")
    stamp.write_text(state)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Roadster needs Python 3.11 or later.")
    if arguments[:1] != ["test"]:
        install("video")
        status = subprocess.call([PYTHON, "-m", "roadster", *arguments])
        if arguments[:1] == ["demo"] and not shutil.which("roadster"):
            print("Type `python start.py` wherever a command says `roadster`.")
        return status
    install("test")
    # Compile the engine here, or each test process would.
    compiled = subprocess.call([PYTHON, "-c", _COMPILE], cwd=ROOT)
    return compiled or subprocess.call([PYTHON, "-m", "pytest", *IN_PARALLEL, *arguments[1:]], cwd=ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
