"""Three students' rockets flown to apogee with nothing fitted, beside RocketPy and the flights' own logs.

    python validation/rockets.py FOLDER

FOLDER holds RocketPy's inputs.json and, for each rocket, a folder with its motor, drag and log from
github.com/RocketPy-Team/RocketPy, and two tables that RocketPy worked out: the day's air (atmosphere.csv), and
Barrowman's normal force against Mach number (aero.csv). It needs `pip install rocketpy`. The status is 1 if an apogee
differs by more than the pass mark from that of RocketPy with one sign mended: see `by_rocketpy`.
"""

import argparse
import json
import math
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import roadster
from roadster.scenario.tables import read_curve

PASS_MARK = 0.005
STUDY_RUNS = 1000
TIGHT = {"rtol": 1e-9, "atol": 1e-9}  # for the comparison; the timing uses both programs' defaults
# Each log's file, its columns of time and of height, and its unit of height.
LOGS = {
    "bella_lui": ("bella_lui_flight_data_filtered.csv", (2, 3), 1.0),
    "ndrt_2020": ("ndrt_2020_flight_data.csv", (3, 4), 0.3048),
    "cavour": ("altimeter_cavour.csv", (0, 1), 1.0),
}
NOSE_CENTRES = {"tangent": 0.466, "vonKarman": 0.5}  # Barrowman's, from the tip, in lengths of the nose


def pitch_damping(inputs: dict[str, Any], folder: Path) -> float:
    """What the nose and the tail, far apart, damp beyond one force at their common centre. A nose's slope is 2."""
    aero, nose = np.genfromtxt(folder / "aero.csv", delimiter=",", names=True)[0], inputs["nose"]
    arm, slope = nose["position"] - NOSE_CENTRES[nose["kind"]] * nose["length"] - aero["x_cp"], aero["cn_alpha_per_rad"]
    return float(2 * math.pi * inputs["rocket"]["radius"] ** 2 * 2 * arm**2 * slope / (slope - 2))


def masses(inputs: dict[str, Any]) -> dict[str, Any]:
    """The dry rocket with its motor's casing, and a tank with the mass and the inertia of its grains."""
    rocket, motor, base = inputs["rocket"], inputs["motor"], inputs["motor_position"]
    own, casing = rocket["center_of_mass_without_motor"], base + motor["center_of_dry_mass_position"]
    dry = rocket["mass"] + motor["dry_mass"]
    across = rocket["inertia"][0] + rocket["mass"] * motor["dry_mass"] / dry * (own - casing) ** 2
    outer, inner, count = motor["grain_outer_radius"], motor["grain_initial_inner_radius"], motor["grain_number"]
    height, side = count * motor["grain_initial_height"], math.sqrt(3 * (outer**2 + inner**2))
    grains = {
        "mass": motor["grain_density"] * math.pi * (outer**2 - inner**2) * height,
        "at": [base + motor["grains_center_of_mass_position"], 0, 0],
        "size": [height + (count - 1) * motor["grain_separation"], side, side],
    }
    com = (rocket["mass"] * own + motor["dry_mass"] * casing) / dry
    return {
        "mass": dry,
        "com": [com, 0, 0],
        "inertia": [rocket["inertia"][2], across, across],
        "tanks": {"grains": grains},
    }


def scenario(inputs: dict[str, Any], folder: Path) -> roadster.Scenario:
    rocket, motor, flight = inputs["rocket"], inputs["motor"], inputs["flight"]
    body, curve = masses(inputs), read_curve(folder / motor["thrust_source"])
    times = [*(t for t in curve.times if t < motor["burn_time"]), motor["burn_time"]]
    burn = np.column_stack([times, np.interp(times, curve.times, curve.values)])
    speed = np.trapezoid(burn[:, 1], burn[:, 0]) / body["tanks"]["grains"]["mass"]
    nozzle, damping = inputs["motor_position"] + motor.get("nozzle_position", 0), pitch_damping(inputs, folder)
    rail = flight["rail_length"] - abs(inputs["rail_buttons"][0] - nozzle)  # until the upper button leaves it
    pitch, heading = math.radians(flight["inclination"]), math.radians(flight["heading"])
    axis = np.array([math.cos(pitch) * math.sin(heading), math.cos(pitch) * math.cos(heading), math.sin(pitch)])
    drags = {"drag": rocket["power_off_drag"], "powered_drag": rocket["power_on_drag"]}
    body |= {
        # RocketPy follows the dry centre of mass, from the origin.
        "position": axis * (roadster.Body(**body).mass_properties()[1][0] - body["com"][0]),
        "attitude": [0, pitch, heading - math.pi / 2],
        "thrusters": {"motor": {"at": [nozzle, 0, 0], "tank": "grains", "exhaust_speed": speed}},
        "commands": {"burn": {"thrust": [1, 0, 0], "curve": burn}},
        "airframe": {"diameter": 2 * rocket["radius"], "drag_factor": "= drag"}
        | {key: folder / value if isinstance(value, str) else value for key, value in drags.items()}
        | dict.fromkeys(("normal_slope", "centre_of_pressure"), folder / "aero.csv"),
        "aero": {"rate_damping": [0, damping, damping]},
        "events": {
            "clear": {"when": f"= rail_position > {rail}"},
            "top": {"when": "= t > 1 and rocket_vz < 0", "stop": True},
        },
    }
    slider = {"kind": "slider", "body": "rocket", "axis": axis, "limits": [0, 2 * rail]}
    world = {key: inputs["environment"][key] for key in ("gravity", "elevation")}
    return roadster.Scenario(
        name=folder.name,
        parameters={"drag": 1, "gust": "0 m/s"},
        run={"duration": 60, "sample": 0.05},
        world=world | {"atmosphere": folder / "atmosphere.csv", "wind": ["= gust", 0, 0]},
        bodies={"rocket": body},
        joints={"rail": slider | {"commands": {"leave": {"release": True, "after": "clear"}}}},
        scatter={"drag": {"sd": 0.05}, "gust": {"sd": "1 m/s"}},
    )


def by_rocketpy(inputs: dict[str, Any], folder: Path, mend: bool = False) -> Callable[..., Any]:
    """A function that flies it. The air and the rocket are built once, outside the timing.

    RocketPy 1.13 measures the whole centre of mass and the nozzle from the dry centre toward the tail, and uses them
    in equations whose axis points to the nose. `mend` turns those two round.
    """
    import rocketpy

    def found(table: dict[str, Any]) -> dict[str, Any]:
        return {key: str(folder / value) if isinstance(value, str) else value for key, value in table.items()}

    air = np.genfromtxt(folder / "atmosphere.csv", delimiter=",", names=True)
    columns = {"pressure": "pressure", "temperature": "temperature", "wind_u": "wind_east", "wind_v": "wind_north"}
    environment = rocketpy.Environment(**inputs["environment"])
    profiles = {key: np.column_stack([air["z_asl"], air[name]]) for key, name in columns.items()}
    environment.set_atmospheric_model("custom_atmosphere", **profiles)
    rocket = rocketpy.Rocket(**found(inputs["rocket"]))
    rocket.add_motor(rocketpy.SolidMotor(**found(inputs["motor"])), inputs["motor_position"])
    rocket.set_rail_buttons(*inputs["rail_buttons"])
    rocket.add_nose(**inputs["nose"])
    rocket.add_trapezoidal_fins(**inputs["fins"])
    if "tail" in inputs:
        rocket.add_tail(**inputs["tail"])
    if mend:
        rocket.com_to_cdm_function, rocket.nozzle_to_cdm = -1 * rocket.com_to_cdm_function, -rocket.nozzle_to_cdm
    return lambda **settings: rocketpy.Flight(
        rocket, environment, **inputs["flight"], terminate_on_apogee=True, **settings
    )


def cpu_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def beside(result: roadster.Result, flight: Any, label: str) -> float:
    """Print how a flight of RocketPy's differs, and return the share by which the apogee does."""
    t, (*place, apogee) = result["t"], result.vector("rocket_", "x y z")[-1]
    theirs, apart = flight.apogee - flight.env.elevation, math.dist(place, (flight.apogee_x, flight.apogee_y))
    pitch = np.arcsin(np.clip(1 - 2 * (flight.e1(t) ** 2 + flight.e2(t) ** 2), -1, 1))
    nose = np.degrees(np.abs(np.arcsin(np.sin(result["rocket_pitch"])) - pitch)).max()
    print(f"  {label:17}{theirs:.2f} m, {apogee / theirs - 1:+.2%}; {apart:.1f} m apart, noses within {nose:.1f} deg")
    return float(apogee / theirs - 1)


def against_log(result: roadster.Result, folder: Path) -> None:
    (file, columns, unit), t, z = LOGS[folder.name], result["t"], result["rocket_z"]
    logged, height = np.genfromtxt(folder / file, delimiter=",", skip_header=1, usecols=columns).T * [[1], [unit]]
    measured, climb = np.nanmax(height), logged < min(logged[np.nanargmax(height)], t[-1])
    spread = np.sqrt(np.mean((np.interp(logged[climb], t, z) - height[climb]) ** 2))
    print(f"  measured         {measured:.2f} m, {z[-1] / measured - 1:+.2%}; {spread:.1f} m RMS over the climb")


def compare(inputs: dict[str, Any], folder: Path) -> tuple[float, float]:
    """The apogee's difference from RocketPy's as it is, and mended."""
    ours, fly = scenario(inputs, folder), by_rocketpy(inputs, folder)
    result = roadster.simulate(ours)
    print(f"{folder.name}: apogee {result['rocket_z'][-1]:.2f} m at {result['t'][-1]:.2f} s")
    against_log(result, folder)
    plain = beside(result, fly(**TIGHT), "RocketPy")
    mended = beside(result, by_rocketpy(inputs, folder, mend=True)(**TIGHT), "RocketPy, mended")
    peer, single = cpu_time(fly, 5), cpu_time(lambda: roadster.simulate(ours).metrics, 5)
    each = cpu_time(lambda: roadster.study(ours, STUDY_RUNS, workers=1), 3) / STUDY_RUNS
    print(
        f"  CPU time         RocketPy {1e3 * peer:.0f} ms; a run {1e3 * single:.1f} ms, {peer / single:.0f} times less"
    )
    print(f"                   in a study {1e3 * each:.2f} ms, {peer / each:.0f} times less")
    return plain, mended


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (folder / "inputs.json").is_file():
        parser.error(f"there is no {folder / 'inputs.json'}")
    warnings.filterwarnings("ignore", module="rocketpy")
    inputs = json.loads((folder / "inputs.json").read_text(encoding="utf-8"))
    plain, mended = (np.abs([compare(inputs[name], folder / name) for name in LOGS]) <= PASS_MARK).T
    print(f"Within {PASS_MARK:.1%} of RocketPy's apogee: {plain.sum()} of 3 as it is, and {mended.sum()} of 3 mended.")
    return 0 if mended.all() else 1


if __name__ == "__main__":
    sys.exit(main())
