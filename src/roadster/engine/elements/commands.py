"""Commands: their value between two breakpoints, and its delivery to the elements."""

from roadster.engine.codes import GUST
from roadster.engine.elements.hooks import clear, obey
from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import Lanes
from roadster.engine.lookup import smoothstep
from roadster.engine.model import Command, Engine
from roadster.engine.series import cos, sin


@compiled
def clear_commands(engine: Engine) -> None:
    engine.wind = engine.steady_wind
    clear(engine)


@compiled
def _differentiate(command: Command, time: Lanes, scale: Lanes) -> None:
    x = command.ramp + command.ramp_rate * (time - command.ramp_time)
    level = command.level + command.level_rate * (time - command.level_time)
    rate = 6.0 * x * (1.0 - x) * command.ramp_rate * level + smoothstep(x) * command.level_rate
    if command.waves:
        angle = command.frequency * (time - command.began) + command.phase
        rate = rate * sin(angle) + smoothstep(x) * level * command.frequency * cos(angle)
    command.scale_rate, command.rate = rate, command.value.x * rate + command.value_rate * scale


@compiled
def apply_commands(engine: Engine, time: Lanes) -> None:
    clear_commands(engine)
    for command in engine.live:
        scale = smoothstep(command.ramp + command.ramp_rate * (time - command.ramp_time))
        scale *= command.level + command.level_rate * (time - command.level_time)
        if command.waves:
            scale *= sin(command.frequency * (time - command.began) + command.phase)
        if command.differentiated:
            _differentiate(command, time, scale)
        if command.element == GUST:
            engine.wind += command.value * scale
        else:
            obey(engine, command, command.value * scale)
