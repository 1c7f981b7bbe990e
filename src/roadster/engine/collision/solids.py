"""Where one feature of a solid is, and which way the solid lies from it."""

from roadster.engine.codes import AXIS, BENT, CORNER, DISC, EDGE, FACE, FLAT, KINDS, QUARTER, RIM
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Vec3, across, cross, dot, lanes, most, norm, unit, vec, where, zero
from roadster.engine.model import Feature, Solid


@inlined
def is_face(kind: int) -> bool:
    return kind >= FACE


@inlined
def is_line(kind: int) -> bool:
    return kind in (EDGE, AXIS)


@inlined
def own_vertex(solid: Solid, index: int) -> Vec3:
    """In the solid's own axes."""
    if len(solid.varied):
        return solid.varied[index]
    return vec(solid.points[3 * index], solid.points[3 * index + 1], solid.points[3 * index + 2]) * solid.scale


@compiled
def vertex(solid: Solid, index: int) -> Vec3:
    return solid.origin + solid.axes @ own_vertex(solid, index)


@inlined
def radius_of(feature: Feature) -> Lanes:
    """A cylinder's side is its axis, grown by its radius."""
    return feature.solid.scale.x if feature.kind == AXIS else feature.solid.radius


@compiled
def choose(feature: Feature, solid: Solid, place: int) -> None:
    code = solid.features[place]
    feature.solid, feature.place, feature.kind, feature.index = solid, place, code % KINDS, code // KINDS


@compiled
def lay(feature: Feature) -> None:
    """Set its `start`, `direction` and `length`. The index of a cylinder's feature is four times its end, and more."""
    solid, kind, index = feature.solid, feature.kind, feature.index
    start, direction, length = solid.origin, zero(), lanes(0.0)
    if kind == CORNER:
        start = vertex(solid, index)
    elif kind == EDGE:
        start = vertex(solid, solid.edges[4 * index])
        span = vertex(solid, solid.edges[4 * index + 1]) - start
        length = norm(span)
        direction = span / length
    elif kind == FACE:
        first = solid.face_starts[index]
        corner = own_vertex(solid, solid.corners[first])
        sides = (
            own_vertex(solid, solid.corners[first + 1]) - corner,
            own_vertex(solid, solid.corners[first + 2]) - corner,
        )
        start, direction = start + solid.axes @ corner, solid.axes @ unit(cross(sides[0], sides[1]))
    elif kind == AXIS:
        start, direction, length = start - solid.axes.y * solid.scale.y, solid.axes.y, 2.0 * solid.scale.y
    elif kind == FLAT:
        direction = solid.axes.z
    elif kind == BENT:
        direction = solid.axes.y
    else:
        direction, length = solid.axes.y * (1.0 if index >= 4 else -1.0), solid.scale.x
        if solid.form != DISC:
            start += direction * solid.scale.y
    feature.start, feature.direction, feature.length = start, direction, length
    feature.point, feature.tangent, feature.curving = start, zero(), zero()


@compiled
def radial_toward(rim: Feature, direction: Vec3) -> Vec3:
    """The spoke that points most nearly one way, or a fixed one if that is along the axis."""
    spoke = across(across(direction, rim.direction), rim.direction)  # twice, since little may be left
    return where(dot(spoke, spoke) > 1e-26 * dot(direction, direction), unit(spoke), rim.solid.axes.x)


@inlined
def put_on_rim(rim: Feature, radial: Vec3) -> None:
    rim.point, rim.tangent = rim.start + radial * rim.length, cross(rim.direction, radial)
    rim.curving = radial / -rim.length


@compiled
def follow(feature: Feature, point: Vec3) -> None:
    """Move to the nearest point of a rim, or of a line that has no ends."""
    if feature.kind == RIM:
        put_on_rim(feature, radial_toward(feature, point - feature.start))
    elif feature.kind != CORNER:
        feature.point = feature.start + feature.direction * dot(point - feature.start, feature.direction)
        feature.tangent = feature.direction


@compiled
def cone_at(solid: Solid, index: int, outward: Vec3) -> tuple[Lanes, Vec3]:
    """`cone` at a vertex."""
    first, last = solid.ring_starts[index], solid.ring_starts[index + 1]
    corner, rise, inward = vertex(solid, index), lanes(-1.0), zero()
    for place in range(first, last):
        way = unit(vertex(solid, solid.rings[place]) - corner)
        rise, inward = most(dot(way, outward), rise), inward + way / (last - first)
    return rise, inward


@compiled
def middle_of(face: Feature) -> Vec3:
    solid, total = face.solid, zero()
    first, last = solid.face_starts[face.index], solid.face_starts[face.index + 1]
    for place in range(first, last):
        total += vertex(solid, solid.corners[place])
    return total / (last - first)


@compiled
def cone(feature: Feature, outward: Vec3) -> tuple[Lanes, Vec3]:
    """The sine of a solid's steepest rise from a feature, toward a direction; and its mean way inward."""
    solid, kind, rise, inward = feature.solid, feature.kind, lanes(-1.0), zero()
    if kind == CORNER and len(solid.rings):
        rise, inward = cone_at(solid, feature.index, outward)
    elif kind == EDGE:
        for place in range(4 * feature.index + 2, 4 * feature.index + 4):
            way = unit(across(vertex(solid, solid.edges[place]) - feature.start, feature.direction))
            rise, inward = most(dot(way, outward), rise), inward + way * 0.5
    elif kind in (RIM, QUARTER):
        way = feature.curving * feature.length
        other = way if kind == QUARTER and solid.form == DISC else -feature.direction
        rise, inward = most(dot(way, outward), dot(other, outward)), (way + other) * 0.5
    return rise, inward


@inlined
def drawn_in(solid: Solid, point: Vec3) -> Vec3:
    """How one of a solid's points moves when its outline is drawn in."""
    return solid.axes @ ((solid.axes.T @ (solid.origin - point)) * solid.shrink)
