"""The force that a row allows nearest to a proposed one, and how it changes with the proposal.

The first axis is cut to its bounds. The other two are friction, as in `elements/friction.py`: they lie in a disc that
grows with the load, and a wheel's forward part also stays within its brake of its drive.
"""

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mat3, Vec3, clip, columns, least, most, norm, sign, sqrt, vec, where, zero
from roadster.engine.model import Row

_LAST_GRIP = 0.05  # of a wheel's limit: side grip under this fades in a line, since a square root's slope has no bound


@compiled
def _turning(row: Row, proposal: Vec3, locked: Vec3, slopes: Mat3, limit: Lanes, growth: Lanes) -> tuple[Vec3, Mat3]:
    """Where a wheel's brake cannot hold the locked force, its force and slopes in place of those."""
    brake = row.brake + row.drag * most(locked.x, 0.0)
    low, high = row.drive - brake, row.drive + brake
    asked = clip(locked.y, low, high)
    along, spinning = clip(asked, -limit, limit), abs(asked) > limit
    dragging = sign(locked.y - row.drive) * row.drag * slopes.x.x
    along_slope = vec(where(spinning, sign(asked) * growth, dragging), 0.0, 0.0)
    left = sqrt(most(limit * limit - along * along, 0.0))
    fading = left < _LAST_GRIP * limit
    room = where(fading, left * left / (_LAST_GRIP * limit), left)
    room_slope = where(fading, (1.0 + along * along / (limit * limit)) / _LAST_GRIP, limit / most(left, 1e-300))
    room_slope = where(spinning, 0.0, where(limit > 0.0, room_slope, 1.0) * growth)
    sliding = (abs(proposal.z) > room) | spinning | ((limit == 0.0) & (growth == 0.0))
    side = where(sliding, sign(proposal.z) * room, proposal.z)
    side_slope = where(sliding, vec(sign(proposal.z) * room_slope, 0.0, 0.0), vec(0.0, 0.0, 1.0))
    as_locked = (abs(side) < abs(locked.z)) & (least(-low, high) >= 0.0)  # keeps the fade from making a jump
    side, side_slope = where(as_locked, locked.z, side), where(as_locked, slopes.z, side_slope)
    turns = (locked.y <= low) | (locked.y >= high)
    force = where(turns, vec(locked.x, along, side), locked)
    return force, where(turns, columns(slopes.x, along_slope, side_slope), slopes)


@inlined
def nearest_allowed(row: Row, proposal: Vec3) -> tuple[Vec3, Mat3]:
    load = clip(proposal.x, row.least, row.most)
    closed = where((proposal.x == load) & (row.least < row.most), 1.0, 0.0)
    limit, growth = row.grip + row.friction * most(load, 0.0), row.friction * closed
    across = vec(0.0, proposal.y, proposal.z)
    size = norm(across)
    sliding = (size > limit) | ((limit == 0.0) & (growth == 0.0))
    way = across / most(size, 1e-300)
    share, turned = limit / most(size, 1e-300), vec(0.0, -way.z, way.y)
    grip = where(sliding, way * limit, across)
    by_load = vec(closed, 0.0, 0.0) + where(sliding, way * growth, zero())
    by_forward = where(sliding, turned * (share * turned.y), vec(0.0, 1.0, 0.0))
    by_side = where(sliding, turned * (share * turned.z), vec(0.0, 0.0, 1.0))
    force, slopes = vec(load, grip.y, grip.z), columns(by_load, by_forward, by_side)
    if row.rolls:
        force, slopes = _turning(row, proposal, force, slopes.T, limit, growth)
        slopes = slopes.T
    return force, slopes
