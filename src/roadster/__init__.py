"""A rigid-body simulator that designs manoeuvres and checks them.

Names are imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from roadster.display import TO_HTML

if TYPE_CHECKING:
    from roadster.analysis.compare import compare as compare
    from roadster.analysis.derive import derive as derive
    from roadster.analysis.design import design as design
    from roadster.analysis.fit import fit as fit
    from roadster.analysis.modes import linearize as linearize
    from roadster.analysis.ramp_balance import needed_normal_load as needed_normal_load
    from roadster.analysis.study import open_study as open_study
    from roadster.analysis.study import study as study
    from roadster.analysis.trim import trim as trim
    from roadster.analysis.verify import verify as verify
    from roadster.errors import InputError as InputError
    from roadster.errors import SolverError as SolverError
    from roadster.learning import environment as environment
    from roadster.packing.custom import State as State
    from roadster.results import Result as Result
    from roadster.results import simulate as simulate
    from roadster.results.opening import open_run as open_run
    from roadster.results.stepping import Simulation as Simulation
    from roadster.scenario import Aero as Aero
    from roadster.scenario import Arc as Arc
    from roadster.scenario import Body as Body
    from roadster.scenario import Bounds as Bounds
    from roadster.scenario import Box as Box
    from roadster.scenario import Cavity as Cavity
    from roadster.scenario import Command as Command
    from roadster.scenario import Contact as Contact
    from roadster.scenario import Control as Control
    from roadster.scenario import CustomForce as CustomForce
    from roadster.scenario import Descent as Descent
    from roadster.scenario import Design as Design
    from roadster.scenario import Fan as Fan
    from roadster.scenario import Gust as Gust
    from roadster.scenario import Hull as Hull
    from roadster.scenario import Joint as Joint
    from roadster.scenario import JointCommand as JointCommand
    from roadster.scenario import Measure as Measure
    from roadster.scenario import Mesh as Mesh
    from roadster.scenario import Noise as Noise
    from roadster.scenario import Occasion as Occasion
    from roadster.scenario import Parameter as Parameter
    from roadster.scenario import Plane as Plane
    from roadster.scenario import PointMass as PointMass
    from roadster.scenario import Requirement as Requirement
    from roadster.scenario import Run as Run
    from roadster.scenario import Scenario as Scenario
    from roadster.scenario import Spread as Spread
    from roadster.scenario import Terrain as Terrain
    from roadster.scenario import Thruster as Thruster
    from roadster.scenario import Turn as Turn
    from roadster.scenario import Tyre as Tyre
    from roadster.scenario import Wave as Wave
    from roadster.scenario import Wing as Wing
    from roadster.scenario import World as World
    from roadster.scenario import load as load

# The public names of each module. Each also needs its line above, for type checkers and editors.
_EXPORTS = {
    "roadster.analysis.ramp_balance": "needed_normal_load",
    "roadster.analysis.derive": "derive",
    "roadster.analysis.fit": "fit",
    "roadster.analysis.modes": "linearize",
    "roadster.analysis.trim": "trim",
    "roadster.analysis.verify": "verify",
    "roadster.analysis.compare": "compare",
    "roadster.analysis.design": "design",
    "roadster.analysis.study": "study open_study",
    "roadster.errors": "InputError SolverError",
    "roadster.learning": "environment",
    "roadster.packing.custom": "State",
    "roadster.results": "Result simulate",
    "roadster.results.opening": "open_run",
    "roadster.results.stepping": "Simulation",
    "roadster.scenario": (
        "load Scenario Parameter Run World Gust Plane Box Cavity Arc Body PointMass Contact Thruster Fan Hull Aero "
        "Wing Command Wave Control Turn Descent Noise Requirement Design Bounds Spread CustomForce Joint JointCommand "
        "Occasion Measure Mesh Terrain Tyre"
    ),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def _result_html(result: "Result") -> str:
    from roadster.present.notebook import result_html

    return result_html(result)


TO_HTML["Result"] = _result_html

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("roadster")
        if name not in _HOMES:
            raise AttributeError(f"module 'roadster' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)
