"""Python gets its turn inside a long pass of the engine."""

import signal

import pytest
from scenes import FLOOR, ball, scene

from roadster.engine import codes
from roadster.results.plan import Plan

ENDLESS = 10**9  # passes


class Stop(Exception):
    pass


def stop(*_):
    raise Stop


@pytest.fixture
def machine():
    """A run of some minutes, ready to be taken in one call."""
    spinning = {f"b{i}": ball(position=[i, 0, 1], rates=[0, 0, 1e4]) for i in range(100)}
    plan = Plan(scene(500, spinning, FLOOR, gravity=0, sample=100))
    machine = plan.machine()
    machine.call(codes.ADVANCE, 100)
    return machine


def test_what_the_listener_raises_ends_the_call(machine):
    with pytest.raises(Stop):
        machine.call(codes.ADVANCE, ENDLESS, stop)
    assert machine.count("finished_runs") == 0


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends a signal")
def test_a_signal_is_handled_inside_the_call(machine):
    before = signal.signal(signal.SIGVTALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(Stop):
            machine.call(codes.ADVANCE, ENDLESS)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert machine.count("finished_runs") == 0
