"""The numbers that stand for kinds of things inside the engine, and its shared tolerances."""

from roadster.engine.registry import EVENTS

PLANE, BOX, ARC, MESH = range(4)

# A solid's role, which orders the two of a pair; its form; and the kinds of its features, with faces last.
OF_WHEEL, OF_CONTACT, OF_HULL, OF_SURFACE = range(4)
POINT, CONVEX, DISC, CYLINDER, SHEET = range(5)
CORNER, QUARTER, EDGE, AXIS, RIM, FACE, CAP, FLAT, BENT, KINDS = range(10)

# Which two features a pair holds, and the law between them.
POINT_SURFACE, SPHERES, VERTEX_SURFACE, HULL_CORNER, EDGE_EDGE, CLEARANCE, FEATURES = range(7)
SPRING, RIGID, BUMP_STOP, MEASURED = range(4)

GUST = -1
"""Stands for the element of a command that adds to the wind."""

ADAPTIVE_5, ADAPTIVE_8, RK4, CLASSROOM = range(4)

TOUCH, LIFT, TAKEOFF, TOUCHDOWN, IMPACT, SCRAPE, CRASH = range(7)
EVENT_KINDS = ("touch", "lift", "takeoff", "touchdown", "impact", "scrape", "crash", *EVENTS)

# The first entries of the table of names.
NO_NAME, BELLY, BUMPER, SIDE, ROOF, HULL = range(6)
FIXED_NAMES = ("", "belly", "bumper", "side", "roof", "hull")

GOING, DONE, OVERFLOW, COLLAPSE, TOO_MANY_STEPS, CHATTER, STARTS_INSIDE, TOO_MANY_PAIRS, CUSTOM_FAILED = range(9)
NEEDS_SYSTEMS, TOO_LARGE_FOR_IMPLICIT, UNSOLVED, UNRESISTED, LOCKED, SHAKY = range(20, 26)
LAW_NOT_FINITE, LAW_CHATTERS = range(40, 42)

ADVANCE, BEGIN, RESTART, EVALUATE, PLAY, ENCLOSE, OBSERVE, HOLD = range(8)

FAR = 1e30
"""Stands for "no limit" where infinity would turn a difference into NaN."""

HYSTERESIS = 0.25
"""Added to every guard, so that rounding noise about zero switches nothing."""

GENTLE = 1e-3
"""Metres a second. A rigid contact that closes more slowly, as after a fall of 50 nm, was only set down."""

RIGID_SHARPNESS = 1e12
"""Impacts are located to a picometre, whatever the tolerance."""

CLOSED = 1e-11
"""Metres. Once one impact is located, contacts this close take part in it; it never starts one."""

LIFT_ACCELERATION = 1e-6
"""Outward acceleration, in m/s^2, at which a resting contact counts as lifted; well above the solver's noise."""

LIFT_GAP = 1e-9
"""And the gap, in metres, at which one that bears no load does."""

STILL = 1e-7
"""Metres a second. A contact that closes more slowly than this makes no impact."""

EXCHANGED = 29
"""Words between the engine and a Python force, for each body: the time and its state in, a force and a moment out."""

EVENT_DRAIN = 4096
"""The engine returns to Python once it has logged this many events."""

FORCES, FORCES_AND_SPEEDS = 1, 2
"""What the samples of a mechanism can do without."""

HUGE = 1e100
"""A state beyond this has overflowed: its square is about to."""
