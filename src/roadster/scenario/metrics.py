"""The metrics that a run reports for each body, and that requirements and designs can name."""

# name -> (unit, meaning)
METRICS: dict[str, tuple[str, str]] = {
    "touchdown_time": ("s", "Time of the first touch after the longest flight"),
    "touchdown_speed": ("m/s", "Speed of the centre of mass into the surface at touchdown"),
    "touchdown_tilt": ("rad", "Angle between body-up and the surface's normal at touchdown"),
    "touchdown_rate": ("rad/s", "Size of the angular velocity at touchdown"),
    "touchdown_x": ("m", "World x of the centre of mass at touchdown"),
    "touchdown_y": ("m", "World y of the centre of mass at touchdown"),
    "touchdown_heading": ("rad", "Yaw at touchdown, within half a turn"),
    "landing_error": ("m", "Horizontal distance from the body's target at touchdown"),
    "final_x": ("m", "World x of the centre of mass at the end"),
    "final_y": ("m", "World y of the centre of mass at the end"),
    "final_z": ("m", "World z of the centre of mass at the end"),
    "final_speed": ("m/s", "Speed of the centre of mass at the end"),
    "final_tilt": ("rad", "Tilt from upright at the end"),
    "max_tilt": ("rad", "Largest tilt from upright over the run"),
    "impact_speed": ("m/s", "Fastest approach at any touch or impact"),
    "clearance": ("m", "Least distance from the hull, or else the size box, to any obstacle"),
    "roll_turns": ("turns", "Integral of the roll rate p over the run"),
    "pitch_turns": ("turns", "Integral of the pitch rate q over the run"),
    "yaw_turns": ("turns", "Integral of the yaw rate r over the run"),
    "thrust_impulse": ("N*s", "Integral of the summed sizes of the delivered thrusts"),
    "propellant_used": ("kg", "Mass burnt from all its tanks; none for a body without one"),
    "peak_g": ("g", "Largest specific force at the centre of mass, over 9.81 m/s^2"),
    "peak_normal_load": ("N", "Largest load on any one contact, its own or on its surfaces"),
    "max_penetration": ("m", "Largest depth of any one contact"),
    "energy_residual": ("", "Change of energy less the work of every force, over the largest term"),
}


class Metric(str):
    """A metric's name, which knows its unit."""

    unit = ""

    def in_unit(self, unit: str) -> "Metric":
        self.unit = unit
        return self


BUILT_IN = {name: Metric(name).in_unit(unit) for name, (unit, _) in METRICS.items()}


def metric_unit(metric: str) -> str:
    """A measure's name must come from `Scenario._metrics`, a result's `metrics` or a check."""
    return (metric if isinstance(metric, Metric) else BUILT_IN[metric]).unit


FORCE_PEAKS = ("peak_g", "peak_normal_load")
"""The metrics that a rigid impact leaves unbounded."""
