"""Where a rim comes nearest to a line or another rim, or furthest from an arc's axis.

Seen along a line, the rim is an ellipse and the line a point. There are two such places if that point lies inside the
ellipse's evolute, one in each half of the rim, and otherwise one. So there are two features, each of which starts its
search in its own half. A feature counts only where its answer is sure to move smoothly.
"""

from roadster.engine.codes import BENT, RIM
from roadster.engine.collision.solids import follow, put_on_rim, radial_toward
from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    across,
    anywhere,
    clip,
    cross,
    dot,
    least,
    mask,
    most,
    norm,
    sign,
    sqrt,
    unit,
    where,
)
from roadster.engine.model import Feature

FOLD = 0.1
"""A place whose `firmness` is less than this is about to vanish, or to merge with the other."""

_STEPS = 30
_MERGED = 0.02  # radians from the line between the halves
_SQUARE = 1e-4  # sine of the angle within which a line is along a rim's axis


@compiled
def _slide(rim: Feature, radial: Vec3, other: Feature, sense: float) -> None:
    """Newton's method for the point of a rim that is nearest to a line or another rim; or, by `sense`, furthest."""
    going, stride, radius = mask(True), 0.7, rim.length
    for _ in range(_STEPS):
        put_on_rim(rim, radial)
        follow(other, rim.point)
        if not anywhere(going):
            break
        apart, along = rim.point - other.point, dot(rim.tangent, other.tangent)
        slope = sense * dot(apart, rim.tangent)
        bend = sense * (radius * (1.0 - along * along / (1.0 - dot(apart, other.curving))) - dot(apart, radial))
        level = (abs(bend) < 1e-12 * radius) & (abs(slope) < 1e-12 * radius)
        turn = where(level, 0.0, clip(where(bend > 0.0, -slope / bend, -sign(slope)), -stride, stride))
        radial = where(going, unit(radial + rim.tangent * turn), radial)
        going, stride = going & (abs(turn) > 1e-8), 0.85 * stride


@compiled
def _first_guess(rim: Feature, other: Feature) -> tuple[Vec3, Vec3]:
    """The spokes to where the two cross, seen along the rim's axis, and to the middle of the rim's own half."""
    toward = across(other.start - rim.start, rim.direction)
    if other.kind == BENT:
        aside = radial_toward(rim, cross(other.direction, other.start - rim.start)) * (1 - rim.index % 4)
        return aside, aside
    if other.kind == RIM:
        apart, spoke = norm(toward), radial_toward(rim, toward)
        cosine = (rim.length * rim.length + apart * apart - other.length * other.length) / (2.0 * rim.length * apart)
        aside = cross(rim.direction, spoke)
    else:
        slanted = norm(across(other.direction, rim.direction)) > _SQUARE
        aside = where(slanted, radial_toward(rim, other.direction), cross(rim.direction, radial_toward(rim, toward)))
        spoke = cross(aside, rim.direction)
        cosine = where(slanted, dot(toward, spoke) / rim.length, 1.0)
    cosine, aside = clip(cosine, -1.0, 1.0), aside * (1 - 2 * (rim.index % 2))
    return spoke * cosine + aside * sqrt(1.0 - cosine * cosine), aside


@compiled
def find_on_rim(rim: Feature, other: Feature) -> None:
    _slide(rim, _first_guess(rim, other)[0], other, -1.0 if other.kind == BENT else 1.0)


@compiled
def firmness(first: Feature, second: Feature) -> tuple[Lanes, Lanes]:
    """How sharply the distance grows away from two features' points, and what that would be for straight ones."""
    apart, common = first.point - second.point, cross(first.tangent, second.tangent)
    own, other = dot(apart, first.curving), -dot(apart, second.curving)
    straight = where(
        dot(first.tangent, first.tangent) * dot(second.tangent, second.tangent) > 0.0, dot(common, common), 1.0
    )
    return straight + own + other + own * other, straight


@compiled
def rim_margin(rim: Feature, other: Feature) -> Lanes:
    """Positive while the place found is in the rim's own half and is firm, or else is the only one."""
    radius, line, toward = rim.length, other.tangent, other.point - rim.start
    major, narrowing = radial_toward(rim, cross(rim.direction, line)), abs(dot(rim.direction, line))
    only_one = abs(dot(toward, major)) + narrowing * abs(dot(toward, cross(line, major)))
    only_one -= radius * (1.0 - narrowing * narrowing)
    own_half = dot(rim.point - rim.start, _first_guess(rim, other)[1])
    if other.kind == BENT:  # As the two places merge, the first stands for both.
        return most(own_half + _MERGED * radius * (1 - rim.index % 4), only_one)
    firm, straight = firmness(rim, other)
    firm = radius * least(abs(firm) / most(straight, 1e-300) - FOLD, 1.0)
    return most(least(own_half, firm), only_one)
