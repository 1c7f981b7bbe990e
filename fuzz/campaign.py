"""What all the harnesses share: the bounds-checked engine, a loop that collects findings, and a brief run.

A harness imports this first, so that the rest of Roadster is instrumented as it is imported.
"""

import argparse
import contextlib
import json
import math
import os
import random
import resource
import signal
import sys
import time
import traceback
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import atheris
import numpy as np

os.environ["ROADSTER_CHECKED"] = "1"  # so that an overrun in the engine is an exception
from roadster.engine.jit.entry import compile_everything

compile_everything()  # first, since numba cannot compile instrumented code
# Every input spends much time in these, by much the same paths, so watching them would only slow it.
_BUSY = "engine.jit.layout packing.arena packing.tracing packing.machine results.layouts results.run scenario.writing"
atheris.instrument_imports(include=["roadster"], exclude=[f"roadster.{name}" for name in _BUSY.split()]).__enter__()

import roadster  # noqa: E402
from roadster.results.verdict import verdict_lines  # noqa: E402

TESTS = Path(__file__).resolve().parents[1] / "tests"
PATIENCE = 10.0  # CPU seconds for one input, after which it counts as a hang
MOMENT = 0.25  # CPU seconds for one run, since a sound scenario may take minutes
GROWTH = 500 * 2**10  # kB by which one input may raise the peak of memory

tally: Counter[str] = Counter()


class Hang(BaseException):
    """Not an Exception, which a reader might catch."""


class Unfinished(Exception):
    """The run has had its moment."""


def fuzz(name: str, check: Callable[[Path], None], seeds: Iterable[bytes], edit: Callable, raw: float = 0.05) -> None:
    """`check` is given each input as a file of this name. `edit(data, rng)` changes one so that it still parses.

    A share `raw` of the changes are libFuzzer's own, to the bytes.
    """
    parser = argparse.ArgumentParser(epilog="Any other option, such as -max_total_time=600, goes to libFuzzer.")
    parser.add_argument("folder", type=Path, help="for the corpus, the findings and the tally")
    parser.add_argument("--replay", nargs="+", type=Path, default=(), metavar="FILE", help="try only these inputs")
    arguments, options = parser.parse_known_args()
    corpus, findings, work = (arguments.folder / part for part in ("corpus", "findings", "work"))
    for folder in (corpus, findings, work):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)

    sound: dict[bytes, None] = {}  # the inputs that were accepted, and whose runs came to their end

    def attempt(data: bytes) -> None:
        (work / name).write_bytes(data)
        tally["inputs"] += 1
        troubled = tally["stopped"] + tally["unfinished"]
        try:
            with _limits(), warnings.catch_warnings(action="error"):
                check(work / name)
            if troubled == tally["stopped"] + tally["unfinished"]:
                sound[data] = None
        except roadster.InputError:
            tally["refused"] += 1
        except (Exception, Hang) as fault:
            _keep(fault, data, findings, name)
        (arguments.folder / "tally.json").write_text(json.dumps(tally))

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        rng = random.Random(seed)
        if sound and data not in sound and rng.random() < 0.9:  # One more edit seldom mends a file.
            data = rng.choice([*sound])
        with contextlib.suppress(ValueError):  # from an input that does not parse
            if rng.random() > raw:
                return edit(data, rng)[:longest]
        return atheris.Mutate(data, longest)

    for file in arguments.replay:
        attempt(file.read_bytes())
    if not arguments.replay:
        limits = ["-timeout=120", "-rss_limit_mb=4000", "-max_len=20000", "-len_control=0", "-mutate_depth=3"]
        command = [sys.argv[0], *limits, f"-artifact_prefix={findings}/", *options, str(corpus)]
        atheris.Setup(
            command, attempt, custom_mutator=mutate, custom_crossover=lambda own, _, *rest: mutate(own, *rest)
        )
        atheris.Fuzz()


@contextlib.contextmanager
def _limits() -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise Hang(f"still at work after {PATIENCE:g} s")

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak < GROWTH, "it takes too much memory"


def _keep(fault: BaseException, data: bytes, findings: Path, name: str) -> None:
    """The first input that fails in each place, beside its traceback."""
    frames = traceback.extract_tb(fault.__traceback__)
    last = [frame for frame in frames if "site-packages" not in frame.filename and frame.name != "interrupt"][-1]
    words = "".join(filter(str.isalpha, str(fault)))[:40]
    label = f"{type(fault).__name__}-{Path(last.filename).stem}-{last.lineno}-{zlib.crc32(words.encode()):08x}"
    tally[label] += 1
    if tally[label] == 1:
        (findings / f"{label}-{name}").write_bytes(data)
        (findings / f"{label}.log").write_text("".join(traceback.format_exception(fault)), errors="backslashreplace")
        print(f"Finding {label}: {fault!r:.200}", file=sys.stderr)


def use(scenario: roadster.Scenario, folder: Path) -> None:
    """Store a scenario and read it back, run it, and read all that the run gives."""
    (folder / "stored.toml").write_text(scenario.to_toml(), encoding="utf-8")
    with never_refused():
        assert roadster.load(folder / "stored.toml") == scenario, "the stored scenario is another"
    deadline = time.process_time() + MOMENT

    def progress(_: float) -> None:
        if time.process_time() > deadline:
            raise Unfinished

    try:
        result = roadster.simulate(scenario, progress)
    except Unfinished:
        tally["unfinished"] += 1
        return
    except roadster.SolverError as error:
        result = error.result
    tally["stopped" if result.failure else "simulated"] += 1
    with never_refused():
        assert verdict_lines(result)
        if result.passed and result.steps < 2000 and len(result["t"]) < 10_000:  # Reading more would take long.
            _require_numbers(result)


def _require_numbers(result: roadster.Result) -> None:
    for name in result.columns:
        if not name.endswith("_gap"):  # which is NaN where nothing faces the contact
            assert np.isfinite(result[name]).all(), f"a run passes with no number in {name.rpartition('_')[2]}"
    for metrics in result.metrics.values():
        for name, value in metrics.items():
            assert value is None or not math.isnan(value), f"a run passes with NaN for {name}"
    assert len(result.at(result["t"][-1] / 3)[result.columns[1]]) == 1


def use_file(path: Path) -> None:
    use(roadster.load(path), path.parent)


@contextlib.contextmanager
def never_refused() -> Iterator[None]:
    """Around work on what Roadster has already accepted, or has itself written."""
    try:
        yield
    except roadster.InputError as error:
        raise AssertionError(f"refused after all: {str(error).rpartition(': ')[2]}") from error
