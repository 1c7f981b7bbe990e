"""Calling the ffmpeg that the video extra brings."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from roadster.errors import InputError
from roadster.present import style


def run_ffmpeg(arguments: Sequence[str | Path], failure: str, remedy: str, folder: Path | None = None) -> None:
    import imageio_ffmpeg

    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-y", "-v", "error", *arguments]
    done = subprocess.run(command, capture_output=True, check=False, cwd=folder)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise InputError(f"{failure} ({style.plain(said, 200)}). {remedy}")
