"""One step for all lanes, its error, and the state anywhere inside it.

The step is an explicit Runge-Kutta one, except in the lanes that `stiffness` has handed to `radau`.
"""

from roadster.engine.codes import ADAPTIVE_8, CLASSROOM, RK4
from roadster.engine.constraints.tree import pose_links
from roadster.engine.dynamics import evaluate
from roadster.engine.integrate.dense import dense_change
from roadster.engine.integrate.radau import implicit_interpolant, implicit_step
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, dot, lanes, mask, most, sqrt, where, zero
from roadster.engine.jit.layout import Ref, Table
from roadster.engine.jit.records import resized
from roadster.engine.model import Body, Engine, Track
from roadster.engine.rigid_body import angular_acceleration_B, keep_energy, normalise, place, turn_by

_ROW = 16


@inlined
def _combine(track: Track, weights: Table[float], row: int, count: int) -> Vec3:
    total = zero()
    for stage in range(count):
        total += track.slopes[stage] * weights[row * _ROW + stage]
    return total


@compiled
def _take_stages(engine: Engine, first: int, last: int) -> None:
    method, busy, implicit = engine.method, engine.busy, engine.stiffness.implicit
    engine.busy, step = engine.running & ~implicit, where(implicit, 0.0, engine.step)
    for stage in range(first, last if anywhere(engine.busy) else first):
        for track in engine.states:
            track.now = track.start + _combine(track, method.weights, stage, stage) * step
        evaluate(engine, engine.time + method.nodes[stage] * step, False)
        for track in engine.tracks:
            track.slopes[stage] = track.rate
    engine.busy = busy


@compiled
def rewind(engine: Engine) -> None:
    for tracks in (engine.tracks, engine.tree.posed):
        for track in tracks:
            track.now = track.start


@inlined
def _keep_if_free(engine: Engine, body: Body, moment: Vec3, impulse: Vec3) -> None:
    if engine.method.kind < RK4 and not (body.held or len(body.tankage)):
        free = dot(moment, moment) + dot(impulse, impulse) == 0.0
        free &= dot(body.momentum.start, body.momentum.start) > 0.0
        if anywhere(free):
            keep_energy(body, free)


@compiled
def take_step(engine: Engine) -> None:
    """Leave the step's result in every track's `end` and `now`."""
    method = engine.method
    _take_stages(engine, 1, method.stages)
    for track in engine.tracks:
        track.now = track.start + _combine(track, method.weights, method.stages, method.stages) * engine.step
        track.end = track.now
    if anywhere(engine.stiffness.implicit):
        implicit_step(engine)
    for body in engine.bodies:
        _keep_if_free(engine, body, body.momentum.slopes[0], body.momentum.end - body.momentum.start)
        normalise(body, mask(True))
        body.quaternion_scalar.end, body.quaternion_vector.end = body.quaternion_scalar.now, body.quaternion_vector.now
    engine.interpolating = False


@inlined
def note_end(engine: Engine) -> None:
    """After an evaluation at the step's end."""
    for track in engine.tracks:
        track.slopes[engine.method.stages] = track.rate
    for track in engine.tree.posed:
        track.end, track.slopes[engine.method.stages] = track.now, track.rate


@compiled
def squared_error(engine: Engine) -> Lanes:
    """The square of the step's estimated error over the tolerance, in the track where that is largest."""
    method, worst, sanity = engine.method, lanes(0.0), lanes(0.0)
    for track in engine.tracks:
        error = _combine(track, method.error_weights, 0, method.stages + 1)
        squared = dot(error, error)
        if method.kind == ADAPTIVE_8:  # Hairer's blend of the fifth- and third-order estimates
            coarse = _combine(track, method.error_weights, 1, method.stages + 1)
            squared *= squared / (squared + 0.01 * dot(coarse, coarse) + 1e-300)
        squared = squared / (track.unit * track.unit + track.relative * dot(track.end, track.end))
        worst, sanity = most(worst, squared), sanity + squared
    scale = engine.step / engine.tolerance
    explicit = worst * scale * scale + (sanity - sanity)  # NaN if any track's is
    return where(engine.stiffness.implicit, engine.stiffness.squared_error, explicit)


@inlined
def step_factor(engine: Engine, squared: Lanes) -> Lanes:
    """By how much the step could have been longer. Square roots approximate the power, and are much faster."""
    eighth = sqrt(sqrt(sqrt(squared + 1e-300)))
    explicit = 0.9 / sqrt(eighth) if engine.method.kind == ADAPTIVE_8 else 0.9 * sqrt(sqrt(eighth)) / eighth
    return where(engine.stiffness.implicit, engine.stiffness.factor, explicit)


@compiled
def _prepare_interpolant(engine: Engine) -> None:
    method, step = engine.method, engine.step
    engine.interpolating, method.terms = True, 3 + len(method.dense_weights) // _ROW
    _take_stages(engine, method.stages + 1, method.all_stages)
    for track in engine.tracks:
        change = track.end - track.start
        track.dense[0], track.dense[1] = change, track.slopes[0] * step - change
        track.dense[2] = change * 2.0 - (track.slopes[0] + track.slopes[method.stages]) * step
        for row in range(method.terms - 3):
            track.dense[3 + row] = _combine(track, method.dense_weights, row, method.all_stages) * step
    if anywhere(engine.stiffness.implicit):
        implicit_interpolant(engine)


@compiled
def _coast(engine: Engine, elapsed: Lanes) -> None:
    """The classroom method: accelerations keep the values that they had at the start of the step."""
    rewind(engine)
    for body in engine.bodies:
        place(body)
        body.acceleration_B = angular_acceleration_B(body, body.momentum.slopes[0])
    for track in engine.tracks:
        track.now = track.start + track.slopes[0] * elapsed
    for body in engine.bodies:
        rates_B = body.rates_B + body.acceleration_B * elapsed
        turned_B = (body.rates_B + rates_B) * (0.5 * elapsed)
        body.position.now += body.velocity.slopes[0] * (0.5 * elapsed * elapsed)
        body.turns.now = body.turns.start + turned_B
        body.quaternion_scalar.now, body.quaternion_vector.now = (
            body.quaternion_scalar.start,
            body.quaternion_vector.start,
        )
        turn_by(body, turned_B, mask(True))
        place(body)
        body.momentum.now = (body.R @ (body.inertia_B @ rates_B)) * body.free_turns


@compiled
def interpolate(engine: Engine, tracks: Table[Ref[Track]], fraction: Lanes) -> None:
    """Set `now` to the state a fraction of the way through the step."""
    if engine.method.kind == CLASSROOM:
        _coast(engine, fraction * engine.step)
        return
    if not engine.interpolating:
        _prepare_interpolant(engine)
    turned = len(tracks) > 1  # An attitude is two tracks.
    for track in tracks:
        track.now = track.start + dense_change(track.dense, engine.method.terms, fraction)
    for body in engine.bodies if turned else resized(engine.bodies, 0):
        _keep_if_free(engine, body, body.momentum.dense[1], body.momentum.dense[0])
    if len(engine.tree.links) and len(tracks):
        pose_links(engine)


@compiled
def commit(engine: Engine, whole: Mask, partial: Mask, fraction: Lanes) -> None:
    """Start the next step from this one's end, or from part way through it."""
    if anywhere(partial):
        interpolate(engine, engine.tracks, fraction)
    stages = engine.method.stages
    for tracks in (engine.tracks, engine.tree.posed):
        for track in tracks:
            track.start = where(whole, track.end, where(partial, track.now, track.start))
            track.slopes[0] = where(whole, track.slopes[stages], track.slopes[0])
