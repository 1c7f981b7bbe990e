"""What must hold in more than one kind of scene."""

import numpy as np
from scenes import G, residual, total_energy
from scipy.spatial.transform import Rotation


def vectors(result, prefix):
    return np.stack([result[prefix + axis] for axis in "xyz"], axis=1)


def poses(result, name):
    """A body's centre and its matrix of rotation, at each sample."""
    quaternions = np.stack([result[f"{name}_q{axis}"] for axis in "xyzw"], axis=1)
    return vectors(result, f"{name}_"), Rotation.from_quat(quaternions).as_matrix()


def greatest_rise(values):
    return (values - np.minimum.accumulate(values)).max()


def energy_scale(result):
    """The greatest kinetic energy, or that of a fall of 10 cm."""
    return max(result["energy_kinetic"].max(), G * 0.1 * sum(body.mass for body in result.scenario.bodies.values()))


def common_faults(result):
    for name in result.scenario.bodies:
        for column in ("x", "y", "z", "speed", "qw", "specific_force", "p_dot"):
            if not np.isfinite(result[f"{name}_{column}"]).all():
                yield f"{name}_{column} is not finite"
    if not residual(result) < 1e-4:
        yield f"the ledger is out by {residual(result):.2g}"


def energy_faults(result):
    """For rigid contacts. Only a motor may add energy."""
    scale, driven = energy_scale(result), result["work_motor"] if "work_motor" in result.columns else 0.0
    if (gain := greatest_rise(total_energy(result) - driven) / scale) > 1e-4:
        yield f"it gains {gain:.2g} of its energy"
    if (gain := np.diff(result["work_impact"]).max() / scale) > 1e-8:
        yield f"an impact gains {gain:.2g} of its energy"
    if (depth := -min((result[name].min() for name in result.columns if name.endswith("_gap")), default=0.0)) > 1e-5:
        yield f"it sinks by {depth:.2g} m"
