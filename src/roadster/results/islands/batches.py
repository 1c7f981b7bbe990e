"""The runs of a batch as islands, where that is quicker than sharing the engine's lanes."""

import functools
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadster.engine import codes
from roadster.engine.jit.layout import LANES
from roadster.errors import InputError
from roadster.results.islands.running import PACKING_STEPS, Islands, run_apart, shared_steps
from roadster.results.islands.ties import may_part
from roadster.results.plan import Plan
from roadster.results.run import Progress
from roadster.scenario import Scenario


def runs_apart(
    scenario: Scenario,
    drawn: Mapping[str, ArrayLike],
    stated: Mapping[str, ArrayLike],
    possible: NDArray[np.bool_],
    most_steps: float,
    progress: Progress | None,
) -> Iterator[tuple[int, Islands]]:
    """Some of the `possible` runs, by number. Those whose bodies meet, or that fail, are left to the lanes."""
    if not may_part(scenario) or not possible.any():
        return
    done = 0

    def tell(share: float) -> None:
        if progress:
            progress(done / len(possible))

    def values(arrays: Mapping[str, ArrayLike], run: int) -> dict[str, float]:
        return {name: float(np.broadcast_to(own, len(possible))[run]) for name, own in arrays.items()}

    if not (verdict := _verdict_on(scenario, most_steps)):
        islands = _finished(scenario, most_steps, tell)
        verdict.append(islands is not None and _beats_lanes(islands))
    for run in np.flatnonzero(possible & verdict[0]).tolist():
        own = scenario.with_parameters(values(stated, run)) if stated else scenario
        own = own.with_drawn({**own.drawn, **values(drawn, run)}) if drawn else own
        if islands := _finished(own, most_steps, tell):
            yield run, islands
            done += 1


@functools.lru_cache(maxsize=2)
def _verdict_on(scenario: Scenario, most_steps: float) -> list[bool]:
    """A place for whether islands are worth trying. The stated scenario decides, so no run depends on its batch."""
    return []


def _beats_lanes(islands: Islands) -> bool:
    return shared_steps(islands.parts) > LANES * (PACKING_STEPS + max(part.steps for part in islands.parts))


def _finished(scenario: Scenario, most_steps: float, progress: Progress) -> Islands | None:
    try:
        islands = run_apart(Plan(scenario, most_steps=most_steps), progress)
    except InputError:  # The stated scenario need not be one that can start.
        return None
    return islands if islands and all(part.status == codes.GOING for part in islands.parts) else None
