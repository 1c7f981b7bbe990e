"""Commands: their value between two breakpoints, and its delivery to the elements."""

from roadster.engine.codes import GUST
from roadster.engine.elements.hooks import clear, obey
from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import Lanes, sin
from roadster.engine.lookup import smoothstep
from roadster.engine.model import Engine


@compiled
def clear_commands(engine: Engine) -> None:
    engine.wind = engine.steady_wind
    clear(engine)


@compiled
def apply_commands(engine: Engine, time: Lanes) -> None:
    clear_commands(engine)
    for command in engine.live:
        scale = smoothstep(command.ramp + command.ramp_rate * (time - command.ramp_time))
        scale *= command.level + command.level_rate * (time - command.level_time)
        if command.waves:
            scale *= sin(command.frequency * (time - command.began) + command.phase)
        if command.element == GUST:
            engine.wind += command.value * scale
        else:
            obey(engine, command, command.value * scale)
