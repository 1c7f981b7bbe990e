"""Commands and thrusters, as functions of time and state."""

import math
from collections import defaultdict

import sympy as sp

from roadster.analysis.derive.bodies import Mover
from roadster.analysis.derive.contacts import add_fan
from roadster.analysis.derive.sheet import Expression, Matrix, Owner, Sheet, length, smoothstep, unit_interval, when
from roadster.analysis.derive.surfaces import Surface
from roadster.scenario import Body, Command, Gust

# Past this many thrust commands a sum of them tells a reader nothing, and each nozzle's force becomes an input.
LISTED_BURNS = 64


def thrust_is_input(body: Body) -> bool:
    burns = sum(command.thrust is not None for command in body.all_commands().values())
    return body.control is not None or burns > LISTED_BURNS


def derived_commands(body: Body) -> dict[str, Command]:
    """The commands that get equations. The others act through an input."""
    actions = {"force", "torque", "suction", "deflect"} | (set() if thrust_is_input(body) else {"thrust"})
    return {name: command for name, command in body.all_commands().items() if command.action in actions}


def add_commands(sheet: Sheet, mover: Mover, surfaces: list[Surface]) -> None:
    """Load a body with its commands, and with the forces that enter as inputs."""
    body = mover.body
    thrusts: dict[str, Matrix] = defaultdict(lambda: sp.zeros(3, 1))
    suctions: dict[str, Expression] = defaultdict(int)
    for name, command in derived_commands(body).items():
        if command.deflect is not None:
            continue  # it acts through the air
        owner = (*mover.owner, name)
        signal = signal_of(sheet, command, owner)
        if command.force is not None:
            arm = None if command.at is None else mover.arm("r", name, command.at)
            mover.push(sheet.vector("F", owner, command.force) * signal, command.frame, arm)
        elif command.torque is not None:
            mover.turn(sheet.vector("tau", owner, command.torque) * signal, command.frame)
        elif command.thrust is not None:
            thrust = sheet.vector("F", owner, command.thrust) * signal
            for part in body.targets(command):
                thrusts[part] += mover.R_WB.T * thrust if command.frame == "world" else thrust
        elif command.suction is not None:
            suction = sheet.parameter("S", owner, command.suction) * signal
            for part in body.targets(command):
                suctions[part] += suction
    for name, thruster in body.thrusters.items():
        if thrust_is_input(body):
            thrust = sheet.input_vector(
                "T", (*mover.owner, name), f"thrust delivered by {mover.name}.{name}: body axes"
            )
        elif name in thrusts and thruster.limit != 0:
            thrust = _delivered(sheet, mover, name, thrusts[name])
        else:
            continue
        mover.push(thrust, "body", mover.arm("r", name, thruster.at))
    for name, suction in suctions.items():
        add_fan(sheet, mover, name, suction, surfaces)
    for name, custom in body.forces.items():
        _add_input_load(sheet, mover, name, custom.frame)
    if body.hull is not None:
        _add_input_load(sheet, mover, "hull", "world")


def _add_input_load(sheet: Sheet, mover: Mover, name: str, frame: str) -> None:
    owner, meaning = (*mover.owner, name), f"of {mover.name}.{name}: {frame} axes"
    forces, moments = ("xz", "y") if mover.body.planar else ("xyz", "xyz")
    mover.push(sheet.input_vector("F", owner, f"force {meaning}", forces), frame)
    mover.turn(sheet.input_vector("M", owner, f"moment about the centre of mass {meaning}", moments), frame)


def _delivered(sheet: Sheet, mover: Mover, name: str, commanded: Matrix) -> Matrix:
    thruster, owner = mover.body.thrusters[name], (*mover.owner, name)
    thrust = sheet.define_vector("loads", "C", owner, commanded)
    if thruster.limit is not None:
        limit = sheet.parameter("T_max", owner, thruster.limit)
        thrust = thrust * limit / sp.Max(limit, length(thrust))
    if thruster.gain != 1:
        thrust = thrust * sheet.parameter("eta", owner, thruster.gain)
    return sheet.define_vector("loads", "T", owner, thrust)


def signal_of(sheet: Sheet, timed: Command | Gust, owner: Owner) -> Expression:
    """What a command's value is multiplied by: its window, with any edges, wave and curve."""
    start, end = timed.window()
    clock, name = sheet.time, ".".join(owner)
    command = timed if isinstance(timed, Command) else None
    if command and command.after:
        clock -= sheet.input("t_after", owner, f"time of the first {command.after} event, from which {name} counts")
    on = sheet.parameter("t_on", owner, start)
    off = None if math.isinf(end) else sheet.parameter("t_off", owner, end)
    if edge := sheet.parameter("t_edge", owner, min(timed.edge, (end - start) / 2)):
        rises = [(clock - on) / edge, *([] if off is None else [(off - clock) / edge])]
        signal = smoothstep(sheet.define("loads", "s", owner, unit_interval(*rises)))
    else:
        begun = sp.true if clock - on == sheet.time else clock >= on
        signal = when(sp.And(begun, sp.true if off is None else clock < off), 1)
    if command and command.wave:
        period, phase = sheet.parameter("t_wave", owner, command.wave.period), command.wave.phase
        signal *= sp.sin(2 * sp.pi * (clock - on) / period + sheet.parameter("psi_wave", owner, phase))
    if command and command.curve:
        signal *= sheet.input("c", owner, f"value of the curve of {name}")
    return signal if signal.is_Atom else sheet.define("loads", "u", owner, signal)
