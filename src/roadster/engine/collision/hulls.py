"""Distances between a convex hull and other shapes, in the hull's body axes."""

from roadster.engine.codes import FAR
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    anywhere,
    clip,
    cross,
    dot,
    floor,
    lanes,
    least,
    most,
    norm,
    only,
    sign,
    sqrt,
    unit,
    vec,
    where,
    zero,
)
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Hull

PARALLEL = 1e-3
"""Sine of the angle under which two edges have no one closest point, and their ends take over."""

_EXACT = 1e-12  # metres; the distance search stops when a further step could gain no more
_BLURRED = 1e-6  # metres; closer than this, rounding hides the direction from that search


@inlined
def nearest_on_segment(first: Vec3, second: Vec3) -> Vec3:
    """The point of a segment nearest the origin."""
    span = second - first
    return first + span * clip(-dot(first, span) / most(dot(span, span), 1e-300), 0.0, 1.0)


@compiled
def edge_distance(start: Vec3, span: Vec3, other_start: Vec3, other_span: Vec3) -> tuple[Vec3, Vec3, Lanes]:
    """The closest points of two segments, and how far both are from an end; negative where they do not cross."""
    apart = start - other_start
    own, other, mixed = dot(span, span), dot(other_span, other_span), dot(span, other_span)
    along, other_along = dot(span, apart), dot(other_span, apart)
    common = cross(span, other_span)
    skew = most(dot(common, common), 1e-300)
    s, t = (mixed * other_along - along * other) / skew, (own * other_along - mixed * along) / skew
    from_ends = least(least(s, 1.0 - s) * sqrt(own), least(t, 1.0 - t) * sqrt(other))
    inside = least(from_ends, sqrt(skew / other) - PARALLEL * sqrt(own))
    t = clip((mixed * clip(s, 0.0, 1.0) + other_along) / other, 0.0, 1.0)
    s = clip((mixed * t - along) / own, 0.0, 1.0)
    return start + span * s, other_start + other_span * t, inside


@compiled
def highest_face(hull: Hull, first: Vec3, second: Vec3) -> tuple[Lanes, Vec3]:
    """How far a segment lies wholly beyond one face of the core, and that face's normal: a bound on its distance."""
    height, normal = lanes(-FAR), zero()
    for face in hull.faces:
        beyond = least(dot(first, face.normal_B), dot(second, face.normal_B))
        beyond -= dot(hull.core_B[face.vertex], face.normal_B)
        normal = where(beyond > height, face.normal_B, normal)
        height = most(beyond, height)
    return height, normal


@compiled
def core_distance(hull: Hull, point: Vec3) -> tuple[Lanes, Vec3]:
    """Signed distance from the hull's core to a point, and the direction in which it grows."""
    height, normal = highest_face(hull, point, point)
    foot = point - normal * height
    over_face = (highest_face(hull, foot, foot)[0] < 1e-9) | (height <= 0.0)
    nearest = normal * FAR
    for edge in hull.edges:
        found = nearest_on_segment(point - hull.core_B[edge.first], point - hull.core_B[edge.second])
        nearest = where(dot(found, found) < dot(nearest, nearest), found, nearest)
    return where(over_face, height, norm(nearest)), where(over_face, normal, unit(nearest))


@compiled
def _lowest(hull: Hull, centre: Vec3, axes: Mat3, half: Vec3, direction: Vec3) -> tuple[Vec3, Lanes]:
    """The difference of a hull's vertex and a box's corner that lies least far along a direction, and their number."""
    lowest, level, number = zero(), lanes(FAR), lanes(0.0)
    for index in range(len(hull.vertices_B)):
        height = dot(hull.vertices_B[index], direction)
        lowest, number = where(height < level, hull.vertices_B[index], lowest), where(height < level, index, number)
        level = least(height, level)
    corner = sign(axes.T @ direction)
    return lowest - centre - axes @ (corner * half), 16.0 * number + 8.0 + dot(corner, vec(4.0, 2.0, 1.0))


@compiled
def _numbered(hull: Hull, centre: Vec3, axes: Mat3, half: Vec3, number: Lanes) -> Vec3:
    """The difference that `_lowest` gave a number to, at the present pose."""
    index, vertex = floor(number * 0.0625), zero()
    for lane in range(LANES):
        vertex = where(only(lane), hull.vertices_B[int(index[lane])], vertex)
    x = number - 16.0 * index - 8.0
    y = x - 4.0 * sign(x)
    return vertex - centre - axes @ (vec(sign(x), sign(y), y - 2.0 * sign(y)) * half)


@inlined
def _nearest_on_triangle(newest: Vec3, first: Vec3, second: Vec3) -> tuple[Vec3, Lanes]:
    """The point nearest the origin that involves the newest corner, and six times the volume seen from there."""
    nearest, other = nearest_on_segment(newest, first), nearest_on_segment(newest, second)
    nearest = where(dot(other, other) < dot(nearest, nearest), other, nearest)
    normal = cross(first - newest, second - newest)
    area, volume = dot(normal, normal), dot(normal, newest)
    sides = least(dot(cross(newest, first), normal), dot(cross(first, second), normal))
    over = (least(sides, dot(cross(second, newest), normal)) > 0.0) & (area > 1e-24)
    return where(over, normal * (volume / area), nearest), volume


@compiled
def _overlap(hull: Hull, centre: Vec3, axes: Mat3, half: Vec3) -> tuple[Lanes, Vec3]:
    """Minus the least depth of overlap along any face normal of the two shapes, and that direction."""
    separation, best, faces = lanes(-FAR), zero(), len(hull.faces)
    for index in range(faces + 6):
        if index < faces:
            direction = -hull.faces[index].normal_B
        else:
            side = index - faces
            direction = (axes.x if side < 2 else axes.y if side < 4 else axes.z) * (1.0 - 2.0 * (side % 2))
        along = dot(_lowest(hull, centre, axes, half, direction)[0], direction)
        separation, best = most(along, separation), where(along > separation, direction, best)
    return separation, best


@separate
def box_distance(
    hull: Hull, centre: Vec3, axes: Mat3, half: Vec3, wanted: Mask, simplex: Vec3
) -> tuple[Lanes, Vec3, Vec3]:
    """True distance from a box to the hull, negative in overlap, the direction from the box, and the last simplex.

    This is Gilbert, Johnson and Keerthi's search (IEEE J. Robotics and Automation 4, 1988) without branches. A simplex
    is the numbers of three points. From that of a nearby pose the search mostly ends at once; zero stands for none.
    """
    if anywhere(simplex.x == 0.0):
        simplex = where(simplex.x == 0.0, vec(1.0, 1.0, 1.0) * _lowest(hull, centre, axes, half, -centre)[1], simplex)
    a, b = _numbered(hull, centre, axes, half, simplex.x), _numbered(hull, centre, axes, half, simplex.y)
    c = _numbered(hull, centre, axes, half, simplex.z)
    nearest, other = _nearest_on_triangle(a, b, c)[0], nearest_on_segment(b, c)
    nearest = where(dot(other, other) < dot(nearest, nearest), other, nearest)
    separation, direction = lanes(-FAR), unit(-centre)
    going, enclosed = wanted, wanted & (norm(nearest) < _EXACT)
    for _ in range(64):
        toward = unit(nearest)
        newest, number = _lowest(hull, centre, axes, half, toward)
        bound = dot(newest, toward)
        better = going & ~enclosed & (bound > separation)
        separation, direction = where(better, bound, separation), where(better, toward, direction)
        going &= ~enclosed & (norm(nearest) - bound > _EXACT)
        if not anywhere(going):
            break
        on_ab, volume_ab = _nearest_on_triangle(newest, a, b)
        on_bc, volume_bc = _nearest_on_triangle(newest, b, c)
        on_ca, volume_ca = _nearest_on_triangle(newest, c, a)
        base = -dot(cross(b - a, c - a), a)
        around = least(least(volume_ab * base, volume_bc * base), volume_ca * base) > 0.0
        take_bc = dot(on_bc, on_bc) < dot(on_ab, on_ab)
        best = where(take_bc, on_bc, on_ab)
        take_ca = dot(on_ca, on_ca) < dot(best, best)
        best = where(take_ca, on_ca, best)
        enclosed |= going & (bound < 0.0) & (around | (norm(best) < _EXACT))
        going &= dot(best, best) < dot(nearest, nearest)
        a, b, c = newest, where(take_ca, c, where(take_bc, b, a)), where(take_ca, a, where(take_bc, c, b))
        kept, next_ = where(take_ca, simplex.z, where(take_bc, simplex.y, simplex.x)), simplex.y
        next_ = where(take_ca, simplex.x, where(take_bc, simplex.z, next_))
        nearest, simplex = where(going, best, nearest), where(going, vec(number, kept, next_), simplex)
    touching = enclosed | (wanted & (norm(nearest) < _BLURRED))
    if anywhere(touching):
        along_face, face_direction = _overlap(hull, centre, axes, half)
        direction = where(touching & (along_face > separation), face_direction, direction)
        separation = least(most(separation, along_face), 0.0)
    return where(enclosed, separation, norm(nearest)), direction, simplex
