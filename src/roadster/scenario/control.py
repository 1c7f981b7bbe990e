"""Feedback that steers a body with its thrusters."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, StrictBool

from roadster.scenario.quantities import ZERO, Angles, Duration, OptionalTime, Quantity, Time
from roadster.scenario.section import Rule, Section
from roadster.scenario.timing import After, ends_after_start


class Turn(Section):
    """A planned rotation: `angles` is a rotation vector in body axes, and may hold full turns."""

    angles: Angles
    start: Time = 0.0
    duration: Duration


class Descent(Section):
    """A landing burn that reaches `speed` when the centre of mass is at `height`."""

    speed: Annotated[float, Quantity("m/s", least=0)] = 1.0
    height: Annotated[float, Quantity("m")]
    deceleration: Annotated[float, Quantity("m/s^2", above=0)] = 8.0
    gain: Annotated[float, Quantity("1/s", above=0)] = 6.0
    steer: StrictBool = False


class Noise(Section):
    """One standard deviation of each sensor's error."""

    position: Annotated[float, Quantity("m", least=0)] = 0.0
    velocity: Annotated[float, Quantity("m/s", least=0)] = 0.0
    attitude: Annotated[float, Quantity("rad", least=0)] = 0.0
    rates: Annotated[float, Quantity("rad/s", least=0)] = 0.0


class Control(Section):
    """A controller that runs `rate` times a second. With `after`, all its times count from that event."""

    rate: Annotated[float, Quantity("Hz", above=0)] = 100.0
    lag: Time = 0.03
    start: Time = 0.0
    end: OptionalTime = None
    after: After | None = None
    attitude: Angles = ZERO
    bandwidth: Annotated[float, Quantity("rad/s", above=0)] = 10.0
    damping_ratio: Annotated[float, Quantity(above=0)] = 1.0
    turn: Turn | None = None
    descent: Descent | None = None
    noise: Noise = Field(default_factory=Noise)

    def _rules(self) -> Iterator[Rule]:
        return ends_after_start(self.start, self.end)
