"""Warnings about a run: things that it did as asked, but that were probably not meant."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from roadster.elements.element import Element
from roadster.elements.registry import ELEMENTS, orders
from roadster.results.doubts import doubts, open_ledger
from roadster.results.run import Recording
from roadster.results.summary import Event, Metrics
from roadster.scenario import Command, Run
from roadster.scenario.meshes.notices import inexact_contacts
from roadster.scenario.visuals import missing_meshes

_MOST_ALIKE = 10


def notices(runs: Iterable[tuple[Recording, Sequence[Event]]], metrics: Metrics) -> tuple[str, ...]:
    """For the runs of a scenario's islands, each with its events."""
    runs = list(runs)
    stopped = any(recording.status for recording, _ in runs)  # It says why, and its last step is not booked.
    found = [] if stopped else list(open_ledger(runs[0][0].plan.model.scenario, metrics))
    for kind in zip(*(_kinds(recording, events, metrics) for recording, events in runs), strict=True):
        alike = list(dict.fromkeys(itertools.chain(*kind)))
        found += alike[:_MOST_ALIKE]
        if len(alike) > _MOST_ALIKE:
            found.append(f"The same goes for {len(alike) - _MOST_ALIKE:,} more.")
    return tuple(found)


def _kinds(recording: Recording, events: Sequence[Event], metrics: Metrics) -> tuple[Iterable[str], ...]:
    bodies = recording.plan.model.scenario.bodies
    own = [_element_notices(recording, events, element) for element in ELEMENTS]
    files = missing_meshes(bodies), inexact_contacts(bodies)
    return (*doubts(recording, events, metrics), *own, _command_notices(recording), *files)


def _element_notices(recording: Recording, events: Sequence[Event], element: Element) -> Iterator[str]:
    for site in recording.plan.model.sites.values():
        if site.element is element:
            yield from element.notices(site, recording.outcomes.read, events)


def _command_notices(recording: Recording) -> Iterator[str]:
    model = recording.plan.model
    over = model.scenario.run.duration if recording.status else recording.end_time
    for (_, holder, name), command, _, body in orders(model.scenario):
        yield from command.file_warnings() if isinstance(command, Command) else ()
        trigger = model.triggers[(body, command.after) if command.after else None]
        origin, label = float(recording.outcomes.read(trigger, "time")[0]), f"The command {holder}.{name}"
        if math.isinf(origin):
            yield f"{label} never acted: there was no {command.after} event."
            continue
        start, end = (origin + time for time in command.window())
        if start >= over:
            yield f"{label} never acted: it starts at t = {start:g} s, when the run is over."
        elif _falls_between_steps(model.scenario.run, *_acting(command, start, end)):
            yield f"{label} falls between two steps, so the classroom method never applies it. Shorten run.step."
        else:
            yield from _cut_burn(label, command, end - start, over - start)


def _acting(command: Command, start: float, end: float) -> tuple[float, float]:
    """The part of a window that its curve, if it has one, covers."""
    times = command.curve.times if command.curve else (0.0, math.inf)
    return start + max(times[0], 0.0), min(end, start + times[-1])


def _falls_between_steps(run: Run, start: float, end: float) -> bool:
    if run.method != "classroom" or run.step is None:
        return False
    return start < end <= (math.ceil(start / run.step - 1e-9) + 1e-9) * run.step


def _cut_burn(label: str, command: Command, window: float, run_left: float) -> Iterator[str]:
    if command.curve is None or min(window, run_left) >= command.curve.times[-1]:
        return
    times, values, cut = np.array(command.curve.times), np.abs(command.curve.values), min(window, run_left)
    values, later = values / (values.max() or 1.0) / 2, times > cut  # Scaled, so that no sum overflows.
    edge = [] if later[0] else [cut]
    lost = np.trapezoid(np.append(np.interp(edge, times, values), values[later]), np.append(edge, times[later]))
    if lost > 0:
        share, cause = lost / np.trapezoid(values, times), "its window" if window < run_left else "the end of the run"
        yield (
            f"{label} is cut short by {cause}, {cut:g} s into a curve of {times[-1]:g} s: "
            f"{100 * share:.3g} % of its impulse is not delivered."
        )
