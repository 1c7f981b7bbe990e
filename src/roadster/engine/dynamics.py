"""The equations of motion: from every track's `now` to its `rate`, and the signals that are watched."""

from roadster.engine.codes import FAR, FEATURES, HYSTERESIS, MEASURED, RIGID, RIGID_SHARPNESS, UNRESISTED
from roadster.engine.collision.features import bound_features
from roadster.engine.collision.pairs import measure
from roadster.engine.collision.seams import guard_rivals
from roadster.engine.constraints.resting import rest
from roadster.engine.constraints.tree import pose_links
from roadster.engine.elements.commands import apply_commands
from roadster.engine.elements.crush import book_crushing, give_way
from roadster.engine.elements.hooks import actuate, conclude, load, prepare, react, stored
from roadster.engine.elements.hooks import kinetic as kinetic_within
from roadster.engine.elements.supports import free_gap, guard_touching, press, still_spent
from roadster.engine.elements.tanks import accelerate_datums, refer_to_centres
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, anywhere, dot, lanes, least, mask, most, norm, where, zero
from roadster.engine.laws.evaluation import follow_state, watch_state
from roadster.engine.model import Body, Engine, Pair
from roadster.engine.rigid_body import accelerate, lean, orient


@inlined
def _guard_rigid(engine: Engine, pair: Pair) -> None:
    free = (pair.gap + pair.preload) * RIGID_SHARPNESS
    if pair.pairing == FEATURES:
        free = where(pair.spent, still_spent(engine, pair), most(free, -pair.inside * engine.sharpness))
    margin = where(pair.touching, pair.inside * engine.sharpness, free)
    pair.gap_guard.value = where(pair.near, margin + HYSTERESIS, FAR)


@compiled
def _guard_clearance(engine: Engine, pair: Pair) -> None:
    struck = pair.body.crashed | engine.ghost
    pair.gap_guard.value = where(pair.near & ~struck, pair.gap * engine.sharpness, FAR)
    pair.gauge.value = where(pair.near, pair.gap, FAR)


@inlined
def _meet_pairs(engine: Engine, watching: bool) -> None:
    for pair in engine.pairs:
        touching = anywhere(pair.touching)
        if not (touching or watching):
            continue
        measure(pair, engine.busy)
        if watching and pair.pairing == FEATURES:
            bound_features(engine, pair)
        if pair.law == RIGID:
            _guard_rigid(engine, pair)
        elif pair.law == MEASURED:
            _guard_clearance(engine, pair)
        else:
            margin = lanes(0.0)
            if touching:
                thrust, excess = press(engine, pair, watching)
                if watching:
                    margin = guard_touching(engine, pair, thrust, excess)
            if watching:
                free = free_gap(pair) * engine.sharpness
                margin = where(pair.touching, margin, where(pair.spent, still_spent(engine, pair), free))
                pair.gap_guard.value = where(pair.near, margin + HYSTERESIS, FAR)


@compiled
def _refuse_idle_spin(engine: Engine, body: Body) -> None:
    """About an axis without inertia a body is lent some, which is harmless only while nothing turns it that way."""
    unresisted = engine.busy & (norm(body.idle_B @ body.rates_B) > 1e-6 + 1e-2 * norm(body.rates_B))
    engine.status = where(unresisted, UNRESISTED, engine.status)
    engine.culprit_body = where(unresisted, body.index, engine.culprit_body)


@inlined
def _read_gauges(engine: Engine) -> None:
    kinetic, potential, spring = 2.0 * kinetic_within(engine), lanes(0.0), stored(engine)
    for body in engine.bodies:
        turning = dot(body.rates_B, body.turn.weight @ body.rates_B) if body.held else dot(body.spin, body.momentum.now)
        kinetic += body.mass * dot(body.velocity.now, body.velocity.now) + turning
        if body.hollow:
            _refuse_idle_spin(engine, body)
        potential += body.mass * body.position.now.z
        body.peak_force.gauge.value = -norm(body.force * body.inverse_mass)
        body.peak_tilt.gauge.value = -lean(body)
        body.peak_load.gauge.value, body.peak_depth.gauge.value = lanes(0.0), lanes(0.0)
    for pair in engine.pairs:
        if anywhere(pair.touching):
            spring += pair.energy
            gap = where(pair.touching & ~pair.shadowed, pair.gap, 0.0)
            for side in range(2 if pair.both_move else 1):
                body = pair.other if side else pair.body
                body.peak_load.gauge.value = least(-pair.load, body.peak_load.gauge.value)
                body.peak_depth.gauge.value = least(gap, body.peak_depth.gauge.value)
    engine.kinetic, engine.potential, engine.spring = 0.5 * kinetic, potential * engine.gravity, spring
    engine.peak_kinetic.gauge.value = -engine.kinetic


@separate
def evaluate(engine: Engine, time: Lanes, watching: bool) -> None:
    """Find every rate; when `watching`, also the guards, the gauges and the energy."""
    laws = engine.laws
    watching |= laws.integrates and laws.reads_forces  # which may be a gauge or a gap
    for work in engine.works:
        work.rate = zero()
    spend(engine, 50 * (len(engine.bodies) + len(engine.pairs)))
    if len(engine.tree.links):
        pose_links(engine)
    else:
        for body in engine.bodies:
            orient(body)
    for body in engine.bodies:
        body.force, body.moment = zero(), zero()
    if laws.present:
        follow_state(engine, time)
    if len(engine.live):
        apply_commands(engine, time)
    if engine.thrusting:
        actuate(engine, time)
    prepare(engine)
    if len(engine.crush):
        give_way(engine)
    _meet_pairs(engine, watching)
    if len(engine.crush):
        book_crushing(engine)
    if engine.has_roads and watching:
        guard_rivals(engine)
    engine.air.margin.gauge.value = lanes(FAR)
    load(engine, time, watching)
    for body in engine.bodies:
        accelerate(body, engine.gravity)
    react(engine)
    if len(engine.tanks):
        accelerate_datums(engine)
    engine.solver.drifted, engine.solver.pending, engine.solver.horizon = mask(False), mask(False), lanes(FAR)
    if engine.resting:
        rest(engine, watching)
    conclude(engine, watching)
    if watching:
        _read_gauges(engine)
        if len(engine.tanks):
            refer_to_centres(engine)
    if laws.present and (watching or laws.integrates):
        watch_state(engine, watching)
