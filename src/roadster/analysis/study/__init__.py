"""Many runs of one scenario: Monte Carlo over its `[scatter]`, a grid over its parameters, or both."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from roadster.analysis.arguments import LARGEST_SEED, as_scenario, usable_cores, whole_number
from roadster.analysis.study import folder
from roadster.analysis.study.outcome import Study
from roadster.analysis.study.plan import MOST_RUNS, Block, Grid, Plan, make_plan
from roadster.analysis.study.table import Table
from roadster.analysis.study.workers import Threads, Workers, run_rows
from roadster.errors import InputError
from roadster.scenario import Scenario
from roadster.scenario.metrics import METRICS

__all__ = ["Study", "open_study", "study"]

DEFAULT_RUNS = 1000
MOST_WORKERS = 1024


def study(
    scenario: Scenario | str | os.PathLike[str],
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    *,
    grid: Grid | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Callable[[float], object] | None = None,
) -> Study:
    """Run a scenario `runs` times (1,000 unless told), each with its own draws from `[scatter]`.

    `grid` gives parameters lists of values. Each combination is run once as stated, or `runs` times with scatter.
    `workers` threads share the work, one for each core unless told, or else the Dask cluster at `scheduler` does.
    With `out` the rows stream to that folder, and the same study resumes there. `progress` is told the fraction done.
    """
    seed = whole_number("seed", seed, 0, LARGEST_SEED)
    metrics = METRICS if out is None or overwrite else folder.stored_metrics(Path(out))
    plan = make_plan(as_scenario(scenario), seed, grid, runs is not None or not grid, metrics)
    repeats = (1 if plan.grid else DEFAULT_RUNS) if runs is None else whole_number("runs", runs, 1, MOST_RUNS)
    rows = repeats * plan.cells
    if rows > MOST_RUNS:
        raise InputError(f"{plan.cells:,} cells of {repeats:,} runs are too many. Keep to {MOST_RUNS:,} runs in all.")
    table = Table((*plan.inputs, *plan.outputs), rows)
    with ExitStack() as stack:
        hands = stack.enter_context(closing(_workers(plan, workers, scheduler)))
        file = None if out is None else stack.enter_context(folder.appending(Path(out), plan, table, rows, overwrite))

        def deliver(block: Block) -> None:
            table.append(block)
            if file:
                file.write(folder.as_lines(block))
                file.flush()

        run_rows(plan, hands, range(table.count, rows), deliver, progress or (lambda fraction: None))
        finished = Study(plan, table)
        if out is not None:
            folder.finish(Path(out), plan, table, finished.summary())
    return finished


def _workers(plan: Plan, workers: int | None, scheduler: str | None) -> Workers:
    if scheduler is not None:
        from roadster.analysis.study.cluster import Cluster

        if workers is not None:
            raise InputError("A cluster has its own workers. Give workers or a scheduler, not both.")
        return Cluster(plan, scheduler)
    if workers is not None:
        return Threads(plan, whole_number("workers", workers, 1, MOST_WORKERS))
    # A Python force holds the GIL, and may not expect to be called from two threads.
    return Threads(plan, 1 if plan.scenario._runs_python else usable_cores())


def open_study(path: str | os.PathLike[str]) -> Study:
    """The finished study in a folder. Nothing is simulated."""
    plan, rows, python_forces = folder.read_stored(Path(path))
    table, source = Table((*plan.inputs, *plan.outputs), rows), Path(path, folder.ROWS)
    try:
        with source.open("rb") as file:
            folder.read_rows(file, source, plan, table, rows)
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror}). Run the study again.") from None
    if table.count < rows:
        raise InputError(f"{path}: holds {table.count:,} of its {rows:,} runs. Finish it with `roadster study FOLDER`.")
    folder.require_as_written(Path(path), table)
    return Study(plan, table, replayable=not python_forces)
