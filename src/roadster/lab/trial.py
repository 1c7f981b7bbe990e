"""One run, as the lab shows it."""

from collections.abc import Callable
from dataclasses import dataclass

from roadster.errors import InputError
from roadster.present.scene import Scene
from roadster.present.scene.camera import round_step
from roadster.present.scene.from_result import scene_from_result
from roadster.results import Result, simulate
from roadster.scenario import Scenario
from roadster.scenario.world import is_obstacle

MOST_FRAMES = 2000
MOST_BODIES = 50


@dataclass(frozen=True, eq=False)
class Trial:
    scenario: Scenario
    result: Result  # sampled at the frames
    frames: Scene


def run_trial(scenario: Scenario, watch: Callable[[float], object] | None = None) -> Trial:
    """Simulate, sampling only the frames to show. Events and metrics do not depend on the sampling."""
    if len(scenario.bodies) > MOST_BODIES:
        raise InputError(
            f"{scenario.name}: has {len(scenario.bodies)} bodies, and the lab shows {MOST_BODIES}. Use `roadster run`."
        )
    run = scenario.run.model_copy(update={"sample": round_step(scenario.run.duration / MOST_FRAMES)})
    result = simulate(scenario.model_copy(update={"run": run}), watch)
    return Trial(scenario, result, scene_from_result(result))


def obstacle_names(scenario: Scenario) -> list[str]:
    return [name for name, surface in scenario.surfaces.items() if is_obstacle(surface)]


def without_obstacles(scenario: Scenario) -> Scenario:
    """The scenario less its fixed obstacles, and less the goals of clearance from them."""
    gone = [f"surfaces.{name}" for name in obstacle_names(scenario)]
    if not gone:
        return scenario
    bodies = scenario.bodies.items()
    gone += [f"bodies.{name}.requirements.clearance" for name, body in bodies if "clearance" in body.requirements]
    return scenario.changed(dict.fromkeys(gone, False))
