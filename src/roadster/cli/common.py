"""What the commands share: their options, loading a scenario, progress bars and exit statuses."""

import functools
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec

import typer

from roadster.errors import InputError, SolverError

if TYPE_CHECKING:
    from roadster.scenario import Scenario

ANSWER_IS_NO, BAD_INPUT, SOLVER_FAILED, INTERNAL_ERROR, INTERRUPTED = 1, 2, 3, 70, 130

# Work that ends sooner than this shows no bar, and does not pay for importing Rich.
_QUIET_SECONDS = 0.5
_A_TURN = 6.3  # radians, rounded up. A larger bare angle was probably meant in degrees.

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A scenario file, a bundled example's name, or a run's folder.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help='Change a parameter (mass=2100, "speed=72 km/h") or a field (run.duration=8). May be repeated.',
    ),
]
OutOption = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The folder to write to. By default one under results/.")
]

Arguments = ParamSpec("Arguments")


def load_scenario(scenario: str, settings: Sequence[str] | None = None) -> "Scenario":
    """The scenario that SCENARIO and --set describe."""
    from roadster.scenario import load

    values = parse_settings(settings)
    loaded = load(scenario, values)
    _note_surprises(scenario)
    for name in sorted(values.keys() & loaded.parameters.keys()):
        angle, parameter = values[name], loaded.parameters[name]
        if isinstance(angle, int | float) and abs(angle) > _A_TURN and parameter.unit == "deg":
            complain(
                f"Note: a bare number is in radians, so {name} is {angle / parameter.scale:,.0f} deg. "
                f'For degrees, write --set "{name}={angle:g} deg".'
            )
    return loaded


def _note_surprises(scenario: str) -> None:
    """Say so where the file that was loaded is not all that the name seems to stand for."""
    from roadster.scenario.loading import RUN_FOLDER_FILE, locate

    path, stored = locate(scenario), Path(scenario, RUN_FOLDER_FILE)
    if os.path.isfile(stored) and not path.samefile(stored):  # noqa: PTH113 - it never raises
        complain(f"Note: this is the bundled example {scenario}. For the folder of that name, write ./{scenario}.")
    records = [path.with_name(name) for name in ("summary.json", "study.json") if path.name == RUN_FOLDER_FILE]
    if any(record.is_file() and b'"python_forces": true' in record.read_bytes() for record in records):
        complain(f"Note: {scenario} was made with Python forces or a controller, which scenario.toml does not hold.")


def parse_settings(settings: Sequence[str] | None) -> dict[str, Any]:
    """Each NAME=VALUE of --set. A value is read as TOML where it can be, and is otherwise text."""
    import tomllib

    values: dict[str, Any] = {}
    for setting in settings or ():
        name, _, text = (part.strip() for part in setting.partition("="))
        if not name or not text:
            raise InputError(f'--set {setting!r} is not NAME=VALUE. Write one such as --set "mass=2100 kg".')
        if name in values:
            raise InputError(f"--set gives {name!r} twice. Keep one.")
        try:
            (values[name],) = tomllib.loads(f"value = {text}").values()
        except (ValueError, RecursionError):
            values[name] = text
    return values


def number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def output_folder(out: Path | None, name: str, command: str = "run") -> Path:
    """The folder of --out, or the default one. It is checked now, before any long work, and is not created."""
    folder = out or Path("results", name if command == "run" else f"{name}-{command}")
    try:
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    except (OSError, StopIteration):
        raise InputError(f"--out {folder}: cannot be reached. Choose another folder.") from None
    if not nearest.is_dir():
        raise InputError(f"--out {folder}: {nearest} is a file. Choose a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"--out {folder}: {nearest} cannot be written to. Choose another folder.")
    return folder


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Yield `update(fraction, note="")`, which draws a bar on a terminal once the work proves slow."""
    began = time.monotonic()
    with ExitStack() as stack:

        @functools.cache
        def bar() -> tuple[Any, Any]:
            from rich import console, progress

            display = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
                progress.TextColumn("{task.fields[note]}", markup=False),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            return stack.enter_context(display), display.add_task(label, total=1.0, note="")

        def update(fraction: float, note: str = "") -> None:
            if time.monotonic() - began > _QUIET_SECONDS and sys.stderr.isatty():
                display, task = bar()
                display.update(task, completed=fraction, note=note)

        yield update


def complain(message: object) -> None:
    """Print to standard error, with any control character from a user's file spelt out."""
    typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], str(message)), err=True)


def with_exit_status(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Turn a command's exceptions into a message and an exit status. ROADSTER_TRACEBACK=1 lets them through."""

    @functools.wraps(command)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            command(*arguments, **options)
        except (typer.Exit, typer.Abort, typer.BadParameter, BrokenPipeError):
            raise
        except (Exception, KeyboardInterrupt) as error:
            if os.environ.get("ROADSTER_TRACEBACK"):
                raise
            status, message = _outcome(error)
            complain(message)
            raise typer.Exit(status) from None

    return guarded


def _outcome(error: BaseException) -> tuple[int, str]:
    match error:
        case KeyboardInterrupt():
            return INTERRUPTED, "Interrupted."
        case InputError():
            return BAD_INPUT, f"Error: {error}"
        case SolverError():
            return SOLVER_FAILED, f"Error: {error}"
        case MemoryError():
            return BAD_INPUT, "Error: this needs more memory than there is. Shorten the run, or raise run.sample."
        case OSError():
            return BAD_INPUT, f"Error: {error}. Check the path, its permissions and the free space."
    return INTERNAL_ERROR, (
        f"Internal error: {type(error).__name__}: {error}\n"
        "This is a fault in roadster. Set ROADSTER_TRACEBACK=1 and run again for the details to report."
    )
