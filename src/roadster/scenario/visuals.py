"""Shapes that a body is drawn with. They touch nothing and weigh nothing."""

import os
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import StrictStr

from roadster.orientation import FLIP, Floats, matrix_from_euler
from roadster.scenario.problems import Problem, listed, shown
from roadster.scenario.quantities import ZERO, Angles, Point, Quantity, Vector, vector
from roadster.scenario.section import Section


class Visual(Section):
    """A box, cylinder or sphere that fills `size`, or a `mesh` file whose numbers are multiplied by `scale`."""

    shape: Literal["box", "cylinder", "sphere", "mesh"]
    size: Annotated[Vector | None, vector("m", least=0)] = None
    mesh: StrictStr | None = None
    scale: Annotated[Vector | None, vector("")] = None
    at: Point = ZERO
    attitude: Angles = ZERO
    color: Annotated[Vector | None, Quantity(shapes=((3,),), least=0, most=1)] = None

    def matrix(self) -> Floats:
        """A vertex v of the file, or of the shape that fills a centred unit cube, is at `at` + matrix v."""
        return np.asarray(FLIP @ matrix_from_euler(*self.attitude) @ FLIP * (self.size or self.scale or 1.0))

    def _check(self) -> None:
        needed, *meaningless = ("mesh", "size") if self.shape == "mesh" else ("size", "mesh", "scale")
        if getattr(self, needed) is None:
            raise Problem(f"is missing. A {self.shape} needs it.", needed)
        for key in meaningless:
            if getattr(self, key) is not None:
                raise Problem(f"has no meaning for a {self.shape}. Remove it.", key)


def missing_meshes(bodies: Mapping[str, Any]) -> Iterator[str]:
    """One warning for them all, since a robot's meshes go missing together."""
    missing = [
        (name, visual.mesh)
        for name, body in bodies.items()
        for visual in body.visuals.values()
        if visual.mesh is not None and not os.path.isfile(visual.mesh)  # noqa: PTH113 - Path raises for a long name.
    ]
    if missing:
        files = list(dict.fromkeys(file for _, file in missing))
        first = f"{shown(files[0] if len(files[0]) < 80 else '...' + files[0][-77:])}"
        which = f"The mesh {first} is" if len(files) == 1 else f"The mesh {first} and {len(files) - 1:,} more are"
        owners = listed(list(dict.fromkeys(name for name, _ in missing)))
        yield f"{which} missing, and so left out of the drawing of {owners}. The motion is not affected."
