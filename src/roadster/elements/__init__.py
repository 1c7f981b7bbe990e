"""Each element's Python half: its keys, packing, columns, warnings, arrows and SymPy law. `element` says how."""

# Bodies are made of elements, and elements of scenario tables. Whichever is asked for, that package loads first.
import roadster.scenario  # noqa: F401
