"""How a notebook shows an object whose drawing is in a layer above its own. `roadster` itself fills this in."""

from collections.abc import Callable
from typing import Any

TO_HTML: dict[str, Callable[[Any], str]] = {}
