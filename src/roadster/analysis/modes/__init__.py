"""The linear model of a scenario about its start, and its modes. The equations are the engine's own."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from roadster.analysis.arguments import as_scenario
from roadster.analysis.modes.equilibrium import find_equilibrium, polished
from roadster.analysis.modes.matrices import Matrices
from roadster.analysis.modes.outcome import Linear
from roadster.analysis.modes.point import Point
from roadster.analysis.modes.probe import Probe
from roadster.analysis.modes.spectrum import spectrum
from roadster.analysis.modes.wording import about, warnings
from roadster.errors import InputError
from roadster.scenario import Scenario
from roadster.scenario.problems import shown, suggestion

MOST_BODIES = 100
"""The matrices are dense, so the time grows as the cube of this."""

_TRIAL = 1e-3  # units by which the constraints are tried for a singular position


def linearize(
    scenario: Scenario | str | os.PathLike[str],
    inputs: Sequence[str] = (),
    outputs: Sequence[str] | None = None,
    *,
    equilibrium: bool = False,
) -> Linear:
    """The equations for small changes from the start, which should be at rest or in steady motion.

    `inputs` are parameters that only commands' values use. `outputs` are columns, and by default the states.
    With `equilibrium`, the nearest rest or steady motion is found first and takes the start's place.
    """
    scenario, inputs = as_scenario(scenario), _names("inputs", inputs)
    _require_suitable(scenario)
    probe = Probe(scenario, inputs)
    columns = () if outputs is None else _names("outputs", outputs)
    for name in columns:
        if name not in probe.all_columns:
            raise InputError(
                f"{scenario.name}: the output {shown(name)} is not a column. {suggestion(name, probe.all_columns)}"
            )
    point = Point(probe, probe.state)
    _require_regular(point)
    point = polished(find_equilibrium(point) if equilibrium else point).as_found()
    matrices = Matrices(point, columns)
    for name, row in zip(columns, matrices.outputs, strict=True):
        if not np.isfinite(row).all():
            raise InputError(f"{scenario.name}: the output {name} has no value at the start. Choose another.")
    if not np.isfinite(matrices.rates).all():
        raise InputError(f"{scenario.name}: some force has no value close to the start. Start a little way from there.")
    return _model(scenario, point, matrices, None if outputs is None else columns)


def _model(scenario: Scenario, point: Point, matrices: Matrices, outputs: tuple[str, ...] | None) -> Linear:
    probe, sizes, count = point.probe, matrices.sizes, len(matrices.coordinates)
    states, others = tuple(own.name for own in matrices.coordinates), (*probe.inputs, *(outputs or ()))
    A, B = np.hsplit(matrices.rates * sizes[:count, None] / sizes, [count])
    C, D = np.hsplit(np.eye(count, len(sizes)) if outputs is None else matrices.outputs / sizes, [count])
    levels = [*matrices.values.tolist(), *probe.columns(point.state[None], others)[0].tolist()]
    units = [*(own.unit for own in matrices.coordinates), *(probe.all_columns[name].unit for name in others)]
    eigenvalues, modes, neutral = spectrum(point, matrices)
    return Linear(
        scenario,
        A.copy(),
        B.copy(),
        C.copy(),
        D.copy(),
        states=states,
        inputs=probe.inputs,
        outputs=states if outputs is None else outputs,
        point=dict(zip(states + others, levels, strict=True)),
        units=dict(zip(states + others, units, strict=True)),
        eigenvalues=eigenvalues,
        modes=modes,
        neutral=neutral,
        about=about(point),
        steady=point.steady and not point.doubts.periodic,
        smooth=not point.constraints.unloaded and set(matrices.rough) <= set(probe.inputs),
        warnings=tuple(warnings(point, matrices)),
        _frame=(point, matrices.changes[:, :count] / sizes[:count]),
    )


def _names(key: str, names: Any) -> tuple[str, ...]:
    names = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (None,)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f'linearize: {key} is not a list of names. Write one such as {key}=["name"].')
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"linearize: {key} has {shown(name)} twice. Keep one.")
    return tuple(names)


def _require_suitable(scenario: Scenario) -> None:
    if len(scenario.bodies) > MOST_BODIES:
        raise InputError(
            f"{scenario.name}: has {len(scenario.bodies):,} bodies, and modes are found for up to {MOST_BODIES}."
        )
    if scenario.controller is not None:
        raise InputError(
            f"{scenario.name}: its Python controller acts in steps, so it has no linear equations. Linearise the "
            "scenario without it, with the parameters that it sets as inputs."
        )
    for name, body in scenario.bodies.items():
        if body.control and not body.control.start and not body.control.after:
            raise InputError(
                f"{scenario.name}: bodies.{name}.control acts in ticks, so it has no linear equations. Remove it to "
                "linearise the body alone, or write the feedback as a formula in a command."
            )


def _require_regular(point: Point) -> None:
    change = point.freedoms @ np.random.default_rng(0).normal(size=point.freedoms.shape[1])
    if point.probe.joints and point.constraints.closed(point.moved(_TRIAL * change[None]), poses_only=True) is None:
        raise InputError(
            f"{point.probe.scenario.name}: the mechanism starts at a singular position, where its joints allow small "
            "motions that it cannot go on with. Start a little way from there."
        )
