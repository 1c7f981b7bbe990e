"""Running one formula's instructions in all lanes.

Each comparison keeps its answer through a step, so that the formula is smooth there, and has a guard that says when
the answer must change. The branch that is carried on past that point may leave its domain, as max(0, x) ^ 1.5 does.
The formula is then run again with exact answers.
"""

import math

from roadster.engine.codes import HYSTERESIS
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, anywhere, atan2, cos, exp, floor, lanes, mask, only, sin, sqrt, where
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Engine
from roadster.engine.model.laws import (
    ACOS,
    ADD,
    ASIN,
    AT_MOST,
    ATAN,
    ATAN2,
    BELOW,
    CHOOSE,
    COS,
    COSH,
    DIVIDE,
    EXP,
    FLOOR,
    KINK,
    MULTIPLY,
    POWER,
    SIN,
    SINH,
    SQRT,
    SUBTRACT,
    TAN,
    TANH,
    Instruction,
    Law,
    Switch,
)


@inlined
def _finite(value: Lanes) -> Mask:
    return abs(value) < math.inf


@inlined
def _unless_nan(test: Lanes, value: Lanes) -> Lanes:
    return where(abs(test) >= 0.0, value, test)


@inlined
def _compare(switch: Switch, gap: Lanes, strict: bool, loose: Mask) -> Lanes:
    switch.exact = where(gap > 0.0 if strict else gap >= 0.0, 1.0, 0.0)
    switch.guard.value = guard = where(switch.held > 0.0, gap, -gap) * switch.scale + HYSTERESIS
    switch.due = (guard < 0.0) | (gap == 0.0)  # An exact tie is no noise: a load that has gone, or a whole number.
    # A switch is found slightly late. Even there, min(x, 6) must not exceed 6.
    loose |= (guard > -2.0) & (switch.effect == KINK)
    return _unless_nan(gap, where(loose, switch.exact, switch.held))


@inlined
def _round_down(switch: Switch, value: Lanes, loose: Mask) -> Lanes:
    switch.exact = floor(value)
    switch.guard.value = (value - switch.held) * switch.scale + HYSTERESIS
    switch.upper_guard.value = (switch.held + 1.0 - value) * switch.scale + HYSTERESIS
    switch.due = (switch.guard.value < 0.0) | (switch.upper_guard.value < 0.0) | (value == switch.exact)
    return where(loose | ~_finite(value), switch.exact, switch.held)


@compiled
def _in_one_lane(code: int, first: float, second: float) -> float:
    if code == POWER:
        return math.pow(first, second)
    if code == TAN:
        return math.tan(first)
    if code == ASIN:
        return math.asin(first)
    if code == ACOS:
        return math.acos(first)
    if code == ATAN:
        return math.atan(first)
    if code == SINH:
        return math.sinh(first)
    if code == COSH:
        return math.cosh(first)
    return math.tanh(first) if code == TANH else math.log(first)


@compiled
def _function(instruction: Instruction) -> Lanes:
    code, first, second = instruction.code, instruction.first.value, instruction.second.value
    if code == SIN:
        return sin(first)
    if code == COS:
        return cos(first)
    if code == EXP:
        return exp(first)
    if code == ATAN2:  # The third says whether the first is held to be negative, and so carries the angle past pi.
        crossed = where(first < 0.0, 1.0, 0.0) - instruction.third.value
        return atan2(first + 0.0, second) + where(second < 0.0, math.tau * crossed, 0.0)
    value = lanes(_in_one_lane(code, first[0], second[0]))
    for lane in range(1, LANES):
        if first[lane] != first[0] or second[lane] != second[0]:
            value = where(only(lane), _in_one_lane(code, first[lane], second[lane]), value)
    return value


@compiled
def _execute(law: Law, loose: Mask) -> Lanes:
    for instruction in law.instructions:
        code, first, second = instruction.code, instruction.first.value, instruction.second.value
        if code == MULTIPLY:
            instruction.value = first * second
        elif code == ADD:
            instruction.value = first + second
        elif code == SUBTRACT:
            instruction.value = first - second
        elif code == DIVIDE:
            instruction.value = first / second
        elif code == CHOOSE:
            instruction.value = _unless_nan(first, where(first > 0.0, second, instruction.third.value))
        elif BELOW <= code <= AT_MOST:
            instruction.value = _compare(instruction.switch, second - first, code == BELOW, loose)
        elif code == FLOOR:
            instruction.value = _round_down(instruction.switch, first, loose)
        elif code == SQRT:
            instruction.value = sqrt(first)
        else:
            instruction.value = _function(instruction)
    return law.result.value


@compiled
def run(engine: Engine, law: Law, wanted: Mask, loose: Mask) -> Lanes:
    """Its value in the `wanted` lanes, and zero in the others. The `loose` lanes hold no answers."""
    spend(engine, 5 * len(law.instructions))
    value, law.faulty = _execute(law, loose), mask(False)
    if anywhere(wanted & ~_finite(value)):
        value = _execute(law, loose | ~_finite(value))
        law.faulty = wanted & engine.busy & ~_finite(value)
        for cell in law.reads:
            law.faulty &= _finite(cell.value)
        laws = engine.laws
        faulty = law.faulty | (engine.mirrored and anywhere(law.faulty))  # One run may try four states at once.
        laws.culprit = where(faulty & ~laws.faulty, law.number, laws.culprit)
        laws.faulty |= faulty
    law.value = where(wanted & _finite(value), value, 0.0)
    return law.value
