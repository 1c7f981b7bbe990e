"""The cost of a user's own law: as a formula in a study, and as Python that steps a run.

python benchmarks/laws.py    # status 1 if a target is missed
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import roadster

CART_POLE = Path(__file__).parents[1] / "tests" / "cases" / "cart-pole.toml"
RUNS, TICK = 2000, 0.005


def least_time(work: Callable[[], object], repeats: int = 5) -> float:
    """In seconds of this process's own, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times[1:])


def study_cost(label: str, effort: str | float | None, lean: float = 0.2) -> tuple[float, float]:
    """Returns the time for a run and for a step."""
    changes = {"parameters.lean": lean, "scatter.lean.sd": 0.01, "joints.pivot.position": "= lean"}
    scenario = roadster.load(CART_POLE).changed(changes)
    if effort is not None:
        scenario = scenario.changed({"joints.rail.commands.balance.effort": effort})
    seconds, steps = (
        least_time(lambda: roadster.study(scenario, RUNS, workers=1), 3) / RUNS,
        roadster.simulate(scenario).steps,
    )
    print(f"  {label:<50}{seconds * 1e6:7.0f} us a run, {steps:4} steps, {seconds / steps * 1e6:5.2f} us a step")
    return seconds, seconds / steps


def puck() -> roadster.Scenario:
    body = {"mass": 2, "size": [1, 1, 1], "commands": {"go": {"force": ["= push", 0, 0]}}}
    return roadster.Scenario(run={"duration": 10}, world={"gravity": 0}, parameters={"push": 0}, bodies={"b": body})


def tick_cost(label: str, scenario: roadster.Scenario, name: str, level: float, columns: list[str]) -> float:
    sim, (first, second, third) = roadster.Simulation(scenario, inputs=[name]), columns

    def run() -> None:
        sim.reset()
        while not sim.done:
            sim.advance(TICK, {name: level - 1e-3 * (sim[first] + sim[second] + sim[third])})

    seconds = least_time(run) / round(scenario.run.duration / TICK)
    print(f"  {label:<50}{seconds * 1e6:7.1f} us")
    return seconds


def step_cost(copies: int) -> None:
    envs = roadster.environment(puck(), {"push": (-1, 1)}, ["b_x", "b_vx"], "= -(b_x - 1) ^ 2", TICK, copies=copies)
    actions = np.ones((copies, 1))
    envs.reset(seed=0)
    seconds = least_time(lambda: [envs.step(actions) for _ in range(100)]) / (100 * copies)
    print(f"  {f'a free body, in each of {copies} copies':<50}{seconds * 1e6:7.1f} us")


if __name__ == "__main__":
    print(f"A study of the cart-pole, of {RUNS:,} runs on one thread:")
    law, push = study_cost("with its feedback formula", None), study_cost("with a constant push", 1.0)
    print(f"  The formula costs {law[0] / push[0]:.2f} times as much for a run, and {law[1] / push[1]:.2f} for a step.")
    print("One tick of 5 ms, with three columns read:")
    tick = tick_cost("a free body", puck(), "push", 1.0, ["b_x", "b_vx", "b_pitch"])
    tick_cost("the quadcopter", roadster.load("quadcopter"), "front_left", 3.0, ["quad_x", "quad_vx", "quad_pitch"])
    pushed = roadster.load(CART_POLE).changed({"parameters.push": 0, "joints.rail.commands.balance.effort": "= push"})
    tick_cost("the cart-pole", pushed, "push", 0.0, ["rail_position", "rail_velocity", "pivot_position"])
    step_cost(256)
    sys.exit(law[0] > 2 * push[0] or tick > 50e-6)
