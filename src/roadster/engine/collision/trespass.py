"""Noticing a body that goes where nothing stops it: into a surface that none of its parts meets, or another body.

A body's bulk is an ellipsoid just inside its size, or only its centre of mass if it has no size. Each step's path is
followed along a cubic, in strides too short to cross anything. Nothing here acts on the motion.
"""

from roadster.engine.codes import BOX, CLASSROOM, FAR, MESH, PLANE
from roadster.engine.collision.broad_phase import hull_meets, sort_for_sweep, span_for_sweep
from roadster.engine.collision.pairs import may_touch
from roadster.engine.collision.surfaces import surface_gap
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    anywhere,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    norm,
    unit,
    where,
    zero,
)
from roadster.engine.model import Body, Engine, Surface
from roadster.engine.rigid_body import rotation_matrix

_SINKING = 1.5  # times the deepest that a body's contacts have sunk: so far in, it is still held
_PATH_ERROR = 1e-3  # of a step's travel, or of a metre: the cubic's error beside a surface that a contact follows
_SHORTEST_STRIDE = 1e-6  # of the step
_HALVINGS = 24  # that find the moment of entry


@inlined
def may_overlap(body: Body, other: Body) -> bool:
    """Whether two bulks may overlap without a warning: they are one assembly or never meet, or one may be hollow."""
    assembled = body.jointed and other.jointed and body.root.index == other.root.index
    assembled &= body.group[0] == other.group[0]  # Only a single run is checked, and it fills every lane.
    return assembled or not may_touch(body, other) or len(body.surfaces) > 0 or len(other.surfaces) > 0


@inlined
def _path(engine: Engine, body: Body) -> tuple[Vec3, Vec3, Vec3]:
    """The coefficients of x, x^2 and x^3 in the centre of mass's path over the step."""
    first = body.velocity.start * engine.step
    if engine.method.kind == CLASSROOM:
        return first, body.velocity.slopes[0] * (0.5 * engine.step * engine.step), zero()
    last, change = body.velocity.end * engine.step, body.position.end - body.position.start
    return first, change * 3.0 - first * 2.0 - last, first + last - change * 2.0


@compiled
def _pose(engine: Engine, body: Body, x: Lanes) -> tuple[Vec3, Mat3]:
    if body.index < 0:
        return zero(), body.R
    c1, c2, c3 = _path(engine, body)
    scalar, vector = body.quaternion_scalar.start, body.quaternion_vector.start
    if engine.method.kind != CLASSROOM:
        scalar += (body.quaternion_scalar.end - scalar) * x
        vector += (body.quaternion_vector.end - vector) * x
    return body.position.start + (c1 + (c2 + c3 * x) * x) * x, rotation_matrix(scalar.x, vector)


@inlined
def _axis(axes: Mat3, index: int) -> Vec3:
    return axes.x if index == 0 else axes.y if index == 1 else axes.z


@compiled
def _separation(
    apart: Vec3, axes: Mat3, half: Vec3, other_axes: Mat3, other_half: Vec3, boxed: bool, hint: Vec3
) -> Lanes:
    """The widest gap between an ellipsoid and another, or a box, along the directions that could part two boxes."""
    widest = lanes(-FAR)
    for index in range(16):
        if index < 6:
            direction = _axis(axes, index) if index < 3 else _axis(other_axes, index - 3)
        else:
            direction = unit(cross(_axis(axes, index % 3), _axis(other_axes, index // 3 - 2)) if index < 15 else hint)
        other = (other_axes.T @ direction) * other_half
        depth = norm((axes.T @ direction) * half) + (
            abs(other.x) + abs(other.y) + abs(other.z) if boxed else norm(other)
        )
        widest = where(dot(direction, direction) > 0.5, most(abs(dot(apart, direction)) - depth, widest), widest)
    return widest


@compiled
def _gap(engine: Engine, body: Body, other: Body, surface: Surface, x: Lanes) -> Lanes:
    """At most the distance from a body to a surface, or to the other's bulk if there is none; negative inside."""
    (position, R), (other_position, other_R) = _pose(engine, body, x), _pose(engine, other, x)
    middle = position + R @ body.bulk_middle_B
    if surface.shape < 0:
        apart = middle - other_position - other_R @ other.bulk_middle_B
        return _separation(apart, R, body.bulk_half_B, other_R, other.bulk_half_B, False, apart)
    surface.origin, surface.axes = other_position + other_R @ surface.origin_B, other_R @ surface.axes_B
    gap, normal, _ = surface_gap(surface, position, zero())
    if surface.shape != BOX:
        return gap
    bulk = _separation(middle - surface.origin, R, body.bulk_half_B, surface.axes, surface.half, True, normal)
    return most(bulk, dot(position - surface.origin, surface.axes.z) - surface.half.z)  # A top is like a plane.


@inlined
def _least_of(half: Vec3) -> Lanes:
    return least(least(half.x, half.y), half.z)


@inlined
def _leeway(engine: Engine, body: Body) -> Lanes:
    """How far a body may be inside what its contacts do meet. Springs too soft to hold it out are no excuse."""
    if len(body.contacts) == 0:
        return body.crushable + 1e-9
    error = body.travel if engine.method.kind == CLASSROOM else _PATH_ERROR * least(body.travel, 1.0)
    sinking = -_SINKING * least(body.peak_depth.extreme.value, 0.0)
    return (
        error
        + 1e-6
        + body.crushable
        + least(sinking, where(body.bulk_reach > 0.0, 0.5 * _least_of(body.bulk_half_B), FAR))
    )


@compiled
def _entry(engine: Engine, body: Body, other: Body, surface: Surface, open_: Mask, until: Lanes) -> Lanes:
    """When in the step a body is first inside something, or far."""
    leeway, travel = _leeway(engine, body) + _leeway(engine, other), body.travel + other.travel
    if other.index >= 0:  # What it carries sweeps round with it.
        turned = 4.0 * norm(other.quaternion_vector.end - other.quaternion_vector.start)
        turned += 4.0 * abs(other.quaternion_scalar.end.x - other.quaternion_scalar.start.x)
        travel += turned * (norm(body.position.start - other.position.start) + travel)
    through = _least_of(body.bulk_half_B) + _least_of(other.bulk_half_B if surface.shape < 0 else surface.half)
    if surface.shape != BOX and surface.shape >= 0:
        through = 0.25 * travel if surface.shape in (PLANE, MESH) else _least_of(surface.half)
    low, high, found = lanes(0.0), lanes(0.0), mask(False)
    while anywhere(open_):
        gap = _gap(engine, body, other, surface, high) + leeway
        found |= open_ & (gap < 0.0)
        open_ &= (gap >= 0.0) & (high < until) & (gap < (until - high) * travel)
        stride = most((gap + 0.5 * through) / travel, _SHORTEST_STRIDE)
        low, high = where(open_, high, low), where(open_, least(high + stride, until), high)
    for _ in range(_HALVINGS if anywhere(found) else 0):
        middle = 0.5 * (low + high)
        inside = _gap(engine, body, other, surface, middle) + leeway < 0.0
        low, high = where(inside, low, middle), where(inside, middle, high)
    if surface.shape == MESH and anywhere(found):  # Round its border a body can get behind a sheet without crossing it.
        found &= (engine.time + high == 0.0) | (
            (high > 0.0) & (_gap(engine, body, other, surface, low) < _PATH_ERROR * travel)
        )
    return where(found, engine.time + high * engine.step, FAR)


@inlined
def _check_surfaces(engine: Engine, body: Body, accepted: Mask, until: Lanes) -> None:
    unseen = accepted & (body.trespass_time == FAR)
    for surface in engine.surfaces:
        if surface.owner.index == body.index or hull_meets(body, surface, False) or not may_touch(body, surface.owner):
            continue
        close = unseen
        if not surface.moves:
            reach = body.travel + (body.bulk_reach if surface.shape == BOX else lanes(0.0))
            close &= surface_gap(surface, body.position.start, zero())[0] < reach
        if anywhere(close):
            time = _entry(engine, body, surface.owner, surface, close, until)
            body.trespass_surface = where(time < body.trespass_time, surface.name, body.trespass_surface)
            body.trespass_time = least(time, body.trespass_time)


@compiled
def _check_neighbours(engine: Engine, body: Body, other: Body, accepted: Mask, until: Lanes) -> None:
    reach = body.bulk_reach + body.travel + other.bulk_reach + other.travel
    close = accepted & (body.bulk_reach > 0.0) & (other.bulk_reach > 0.0) & (body.overlap_time >= engine.time)
    close &= norm(body.position.start - other.position.start) < reach
    if anywhere(close) and not may_overlap(body, other):
        time = _entry(engine, body, other, engine.no_surface, close, until)
        body.overlap_body = where(time < body.overlap_time, other.index, body.overlap_body)
        body.overlap_time = least(time, body.overlap_time)


@separate
def find_trespass(engine: Engine, accepted: Mask, until: Lanes) -> None:
    """Follow a part of the step just taken, before it is committed. Carried surfaces are left out of place."""
    for body in engine.bodies:
        c1, c2, c3 = _path(engine, body)
        turned = 4.0 * norm(body.turns.slopes[0]) * engine.step
        body.travel = norm(abs(c1) + abs(c2) * 2.0 + abs(c3) * 3.0) + least(turned, 2.0) * body.bulk_reach
    for body in engine.bodies:
        _check_surfaces(engine, body, accepted, until)
    order = engine.sweep_order
    if len(order) < 2:
        return
    for body in engine.bodies:
        span_for_sweep(body, body.position.start, body.bulk_reach + body.travel, accepted)
    sort_for_sweep(engine)
    for index in range(len(order)):
        for later in range(index + 1, len(order)):
            body, other = order[index], order[later]
            if other.sweep_low > body.sweep_high:
                break
            if body.index < other.index:
                _check_neighbours(engine, body, other, accepted, until)
            else:
                _check_neighbours(engine, other, body, accepted, until)
