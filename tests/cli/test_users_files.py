"""Every command that writes: it replaces only its own unchanged files, and all of them or none."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from design_scenarios import SLED, command

import roadster
from roadster.files import Outputs, replacing, write_text

TRACK = "t,x,z,theta\n" + "".join(f"{t / 10},{t * t / 200},0,0\n" for t in range(8))
# Each command, and a file of its own that someone might also have, or might edit.
COMMANDS = {
    "run": ("run sled.toml --data-only", "trajectory.csv"),
    "design": ("design sled.toml --data-only", "designed.toml"),
    "study": ("study sled.toml --runs 5 --data-only", "summary.json"),
    "verify": ("verify sled.toml --data-only", "verification.csv"),
    "compare": ("compare sled.toml sled.toml --data-only", "comparison.csv"),
    "fit": ("fit sled.toml track.csv --vary force=5:20", "fitted.toml"),
    "derive": ("derive sled.toml", "equations.tex"),
}
SLOW = {
    "view": ("view track.csv", "animation.gif"),
    "notes": ("report sled.toml", "notes.txt"),
    "deck": ("report sled.toml", "report.pptx"),
    "demo": ("demo --data-only", "ramp/events.csv"),
}
LETTERS = Outputs("letters", ("a.txt", "b.txt", "more/*"), {"a.txt": b"Dear"})


@pytest.fixture(autouse=True)
def _in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sled.toml").write_text(SLED)
    Path("track.csv").write_text(TRACK)


def into_out(line):
    return command(*line.split(), "--out", "out")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def write_letters(text, names=("a.txt", "b.txt", "more/c.txt"), discard=()):
    with replacing("out", LETTERS, discard=discard) as draft:
        for name in names:
            write_text(draft / name, text)


@pytest.mark.parametrize(("line", "name"), (COMMANDS | SLOW).values(), ids=COMMANDS | SLOW)
def test_a_users_file_is_refused_before_any_work(line, name):
    (mine := Path("out", name)).parent.mkdir(parents=True)
    mine.write_text("mine")
    before, done = everything(), into_out(line)
    assert done.exit_code == 2
    assert done.output.startswith(f"Error: {mine}: ")
    assert everything() == before


@pytest.mark.parametrize(("line", "name"), COMMANDS.values(), ids=COMMANDS)
def test_its_own_files_are_replaced_until_they_are_edited(line, name):
    assert [into_out(line).exit_code for _ in range(2)] == [0, 0]
    with Path("out", name).open("a") as file:
        file.write("# my note\n")
    before, done = everything(), into_out(line)
    assert (done.exit_code, everything()) == (2, before)
    assert f"{name}: has changed since it was written" in done.output


@pytest.mark.parametrize(("line", "name"), COMMANDS.values(), ids=COMMANDS)
def test_a_folder_without_its_list_is_written_again_and_edits_are_kept(line, name, caplog):
    into_out(line)
    next(Path("out").glob(".roadster-*")).unlink()
    with Path("out", name).open("a") as file:
        file.write("# my note\n")
    assert into_out(line).exit_code == 0
    assert [path.name for path in Path("out").glob("replaced-*/*")] == [name]
    assert Path("out/replaced-1", name).read_text().endswith("# my note\n")
    assert "kept in" in caplog.text


def test_one_command_leaves_anothers_files_alone():
    into_out(COMMANDS["study"][0])
    before = everything()
    assert (into_out(COMMANDS["run"][0]).exit_code, everything()) == (2, before)
    assert into_out(COMMANDS["derive"][0]).exit_code == 0


def test_a_name_that_is_known_late_is_checked_too():
    Path("out/more").mkdir(parents=True)
    Path("out/more/c.txt").write_text("mine")
    before = everything()
    with pytest.raises(roadster.InputError, match=r"c\.txt: is not among"):
        write_letters("new")
    assert everything() == before
    write_letters("new", ["more/d.txt"])
    assert Path("out/more/c.txt").read_text() == "mine"


def test_other_line_ends_are_no_edit():
    write_letters("one\ntwo\n")
    Path("out/a.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    write_letters("three")
    assert Path("out/a.txt").read_text() == "three"


@pytest.mark.parametrize("name", ["events.csv", "summary.json", "trajectory.csv"])
def test_a_file_that_excel_holds_leaves_the_earlier_run_whole(name, monkeypatch):
    def replace(source, target, real=os.replace):
        if Path("out", name) in (Path(source), Path(target)):
            raise PermissionError(13, "Access is denied", str(source), None, str(target))
        real(source, target)

    into_out("run sled.toml --data-only")
    before = everything()
    monkeypatch.setattr(os, "replace", replace)
    done = into_out("run sled.toml --data-only --set mass=11 --mat")
    assert (done.exit_code, everything()) == (2, before)
    assert f"Error: {Path('out', name)}: " in done.output
    assert "close the file" in done.output


@pytest.mark.parametrize("last", range(5))
def test_ctrl_c_after_any_move_takes_them_all_back(last, monkeypatch):
    moves = []

    def replace(source, target, real=os.replace):
        real(source, target)
        moves.append(target)
        if len(moves) == last + 1:
            raise KeyboardInterrupt

    write_letters("old", ["a.txt", "b.txt"])
    before = everything()
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        write_letters("new", ["a.txt", "more/c.txt"], discard=["b.txt"])
    assert everything() == before


def test_ctrl_c_at_the_end_of_a_report_leaves_nothing(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    def render(pictures, folder, progress):
        for picture in pictures:
            picture.path = folder / f"{picture.name}.png"
            write_text(picture.path, "quicker than drawing")
        return {}

    monkeypatch.setattr("roadster.present.report.assembly.render", render)
    monkeypatch.setattr("roadster.present.report.assembly.write_page", interrupt)
    before = everything()
    assert (into_out("report sled.toml --runs 0").exit_code, everything()) == (130, before)


@pytest.mark.parametrize("last", [1, 2, 3])
def test_what_a_kill_leaves_is_cleared_by_the_next_write(last):
    script = f"""
import os
from roadster.files import Outputs, replacing
moves = []
def replace(source, target, real=os.replace):
    real(source, target)
    moves.append(target)
    if len(moves) == {last}:
        os._exit(9)
os.replace = replace
with replacing("out", {LETTERS!r}) as draft:
    for name in ("a.txt", "b.txt"):
        (draft / name).write_text("killed")
"""
    write_letters("old")
    before = everything()
    assert subprocess.call([sys.executable, "-c", script]) == 9
    assert everything().keys() > before.keys()
    write_letters("old")
    assert everything() == before


def test_two_writers_take_turns():
    def write(text):
        with replacing("out", LETTERS) as draft:
            write_text(draft / "a.txt", text)
            time.sleep(0.02)
            write_text(draft / "b.txt", text)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "wxyz"))
    assert Path("out/a.txt").read_text() == Path("out/b.txt").read_text()
    assert {path.name for path in Path("out").iterdir()} == {"a.txt", "b.txt", ".roadster-letters"}


@pytest.mark.skipif(not shutil.which("sh"), reason="the stand-in for ffmpeg is a shell script")
@pytest.mark.parametrize("reading", ["cat >/dev/null", ":"], ids=["at the end", "at once"])
def test_a_movie_that_ffmpeg_fails_to_finish_is_not_written(reading, monkeypatch):
    pytest.importorskip("imageio_ffmpeg")
    script = f'#!/bin/sh\n{reading}\nfor last; do :; done\necho half >"$last"\necho No space left >&2\nexit 1\n'
    Path("ffmpeg").write_text(script)
    Path("ffmpeg").chmod(0o700)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(Path("ffmpeg").absolute()))
    before, done = everything(), into_out("view track.csv --video")
    assert (done.exit_code, everything()) == (2, before)
    assert "animation.mp4: ffmpeg did not finish it (No space left)" in done.output
