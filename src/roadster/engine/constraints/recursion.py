"""The motion of a tree of links under loads, in a time that is linear in their number.

This is Featherstone's articulated-body method, in world axes and about each link's pivot. From the leaves inward, each
link gives its parent an inertia K and a load b. A freedom along S first takes its own part out of those:

    U = K S,    D = S . U,    K becomes K - U U' / D,    b becomes b - U (S . b) / D

From the roots outward, each freedom then moves by (S . b - U . x) / D, where x is the motion so far.
"""

from roadster.engine.constraints.tree import carried_motion
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3, anywhere, columns, cross, dot, mask, vec, where
from roadster.engine.jit.records import resized
from roadster.engine.matrices import crossed, diagonal, diagonal_of, outer, symmetric
from roadster.engine.model import Link, Tree

_WEIGHTLESS = 1e-8
"""A freedom with this little of its link's inertia has none, which is for the general solve to deal with."""


@inlined
def _own_inertia(link: Link) -> tuple[Mat3, Mat3, Mat3]:
    body, arm = link.body, link.arm
    mass = body.shift.weight.x.x
    lever = arm * mass
    inertia = body.R @ symmetric(body.turn.weight) @ body.R.T - outer(lever, arm)
    coupling = columns(vec(0.0, -lever.z, lever.y), vec(lever.z, 0.0, -lever.x), vec(-lever.y, lever.x, 0.0))
    squared = dot(lever, arm)
    return diagonal(vec(mass, mass, mass)), coupling, inertia + diagonal(vec(squared, squared, squared))


@inlined
def _fold(tree: Tree, link: Link, accelerating: bool) -> Mask:
    """Take out a link's freedoms and pass the rest to its parent. Returns the lanes in which each had inertia."""
    body, firm = link.body, mask(True)
    mass, coupling, inertia = _own_inertia(link)
    force, moment = body.shift.load, body.R @ body.turn.load - cross(link.arm, body.shift.load)
    if link.carries:
        mass, coupling, inertia = mass + link.mass, coupling + link.coupling, inertia + link.inertia
        force, moment = force + link.force, moment + link.moment
    mass, inertia = symmetric(mass), symmetric(inertia)
    if accelerating:
        force -= mass @ link.swing + coupling.T @ link.twirl
        moment -= coupling @ link.swing + inertia @ link.twirl
    masses, inertias = diagonal_of(mass), diagonal_of(inertia)
    for freedom in link.freedoms:
        axis = freedom.axis
        if freedom.turns:
            pull, twist = coupling.T @ axis, inertia @ axis
            pivot, effort, size = dot(axis, twist), dot(axis, moment), dot(axis * axis, inertias) + body.turn.least_size
        else:
            pull, twist = mass @ axis, coupling @ axis
            pivot, effort, size = dot(axis, pull), dot(axis, force), dot(axis * axis, masses) + body.shift.least_size
        weighty = pivot > _WEIGHTLESS * size
        ease = where(weighty, 1.0 / pivot, 0.0)
        taken_force, taken_moment, firm = pull * ease, twist * ease, firm & weighty
        freedom.ease, freedom.value = ease, effort * ease
        freedom.force, freedom.moment, freedom.place = taken_force, taken_moment, len(tree.freedoms)
        tree.freedoms = resized(tree.freedoms, freedom.place + 1)
        tree.freedoms[freedom.place] = freedom
        if len(link.freedoms) == 1 and not link.parent.carries:  # Nothing is left to pass the rest to.
            return firm | ~link.used
        mass, inertia = symmetric(mass - outer(taken_force, pull)), symmetric(inertia - outer(taken_moment, twist))
        coupling -= outer(taken_moment, pull)
        force, moment = force - taken_force * effort, moment - taken_moment * effort
    if link.parent.carries:
        parent, reach = link.parent, link.reach
        moved = coupling + crossed(reach, mass)
        inertia = symmetric(inertia + crossed(reach, coupling.T) + crossed(reach, moved.T).T)
        moment += cross(reach, force)
        if not link.youngest:
            mass, moved, inertia = mass + parent.mass, moved + parent.coupling, inertia + parent.inertia
            force, moment = force + parent.force, moment + parent.moment
        parent.mass, parent.coupling, parent.inertia, parent.force, parent.moment = mass, moved, inertia, force, moment
    return firm | ~link.used


@compiled
def fold_inward(tree: Tree, accelerating: bool) -> Mask:
    """Prepare the links in use, for the nodes' loads. Returns the lanes in which every freedom has inertia."""
    firm, tree.freedoms = mask(True), resized(tree.freedoms, 0)
    for index in range(len(tree.links) - 1, -1, -1):
        if anywhere(tree.links[index].used):
            firm &= _fold(tree, tree.links[index], accelerating)
    return firm


@compiled
def move_outward(tree: Tree, accelerating: bool) -> None:
    for link in tree.links:
        if anywhere(link.used):
            shift, turn = carried_motion(link)
            for index in range(len(link.freedoms) - 1, -1, -1):
                freedom = link.freedoms[index]
                link.along = along = freedom.value - dot(freedom.force, shift) - dot(freedom.moment, turn)
                if freedom.turns:
                    turn += freedom.axis * along
                else:
                    shift += freedom.axis * along
            link.shift, link.turn = (shift + link.swing, turn + link.twirl) if accelerating else (shift, turn)


@inlined
def share_load(tree: Tree, link: Link, force: Vec3, moment: Vec3, first: int) -> Lanes:
    """Add a load's effort on each freedom to the shares from `first` on. Returns its power in the link's motion."""
    moment -= cross(link.arm, force)
    power, shares = dot(force, link.shift) + dot(moment, link.turn), tree.shares
    while True:
        for freedom in link.freedoms:
            effort = dot(freedom.axis, moment if freedom.turns else force)
            shares[first + freedom.place] += effort * freedom.scale
            force, moment = force - freedom.force * effort, moment - freedom.moment * effort
        if not link.parent.carries:
            return power
        moment, link = moment + cross(link.reach, force), link.parent
