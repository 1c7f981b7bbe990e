import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import roadster
from roadster.scenario.loading import load_text
from roadster.scenario.tables import read_against_mach, read_sounding

G, DENSITY, AREA = 9.81, 1.225, math.pi * 0.1**2 / 4


def fly(body, duration, **world):
    run = {"duration": duration, "sample": 0.01, "tolerance": 1e-10}
    result = roadster.simulate(roadster.Scenario(run=run, world=world, bodies={"b": body}))
    assert result.metrics["b"]["energy_residual"] < 1e-8
    return result


def test_a_climb_through_tabled_air_with_the_motor_on_and_then_off():
    off, on = [[0, 0.5], [0.8, 0.55], [1.1, 0.9], [3, 0.6]], [[0, 0.4], [1, 0.7], [3, 0.45]]
    air = {"altitude": [500, 1500, 9000], "density": [1.2, 1.05, 0.45], "speed_of_sound": [340, 335, 300]}
    body = {"mass": 6, "inertia": [0.01, 2, 2], "attitude": [0, "90 deg", 0]}
    body |= {"airframe": {"diameter": 0.1, "drag": off, "powered_drag": on, "drag_factor": 1.1}}
    body |= {"tanks": {"fuel": {"mass": 3, "at": [-0.5, 0, 0]}}}
    body |= {"thrusters": {"motor": {"at": [-1, 0, 0], "tank": "fuel", "exhaust_speed": 2000}}}
    body |= {"commands": {"burn": {"thrust": [3000, 0, 0], "curve": [[0, 1], [1, 1], [2, 0]]}}}
    result = fly(body, 8, atmosphere=air, elevation=500)

    def slope(t, y, table):
        thrust, altitude = 3000 * np.interp(t, [1, 2], [1, 0]), 500 + y[0] + 0.5 * (6 / y[2] - 2 / 3)
        density, sound = (np.interp(altitude, air["altitude"], air[name]) for name in ("density", "speed_of_sound"))
        drag = 0.5 * density * y[1] ** 2 * AREA * 1.1 * np.interp(y[1] / sound, *np.transpose(table))
        return y[1], (thrust - drag) / y[2] - G, -thrust / 2000

    y = [0, 0, 9]
    for span, table in (((0, 1), on), ((1, 2), on), ((2, 8), off)):
        y = solve_ivp(slope, span, y, args=(table,), rtol=1e-11, atol=1e-11).y[:, -1]
    assert result["b_mach"].max() > 1.3
    assert result["b_vz"][-1] == pytest.approx(y[1], abs=1e-5)
    assert not result.warnings


def test_the_normal_force_swings_a_rocket_into_the_wind_like_a_vane():
    airframe = {"diameter": 0.1, "drag": 0, "normal_slope": 10, "centre_of_pressure": -0.4}
    body = {"mass": 5, "com": [0.1, 0, 0], "inertia": [0.01, 2, 2], "attitude": [0, 1e-5, 0], "airframe": airframe}
    result = fly(body, 1, gravity=0, wind=[-100, 0, 0])
    lift, arm = 0.5 * DENSITY * 100**2 * AREA * 10, 0.5
    by_state = lift * np.array([1, arm / 100, -1 / 100])  # pitch, its rate, and the speed of climb
    rates, shapes = np.linalg.eig([[0, 1, 0], -arm * by_state / 2, by_state / 5])
    pitch = (shapes[0] * np.linalg.solve(shapes, [1e-5, 0, 0]) * np.exp(np.outer(result["t"], rates))).sum(axis=1)
    assert result["b_pitch"] == pytest.approx(pitch.real, abs=2e-10)
    assert result["b_stability_margin"] == pytest.approx(5)
    assert result["b_dynamic_pressure"][0] == pytest.approx(6125)


def test_the_speed_of_sound_in_the_standard_atmosphere():
    body = {
        "mass": 1,
        "velocity": [100, 0, 0],
        "position": [0, 0, 4000],
        "airframe": {"diameter": 0.1, "drag": [[0, 0], [0.1, 0]]},
    }
    result = fly(body, 0.1, air_density="standard", elevation=1000)
    assert 100 / result["b_mach"][0] == pytest.approx(320.545, abs=2e-3)  # the standard's table, at 5 km
    assert "beyond its airframe's tables" in result.warnings[0]


def test_a_parachute_opens_after_its_event_and_drifts_with_the_wind():
    body = {"mass": 2, "position": [0, 0, 300], "parachutes": {"main": {"at": [0, 0, 0], "drag_area": 1.5}}}
    body |= {
        "tanks": {"fuel": {"mass": 0, "at": [0, 0, 0]}},
        "commands": {"open": {"deploy": 1, "after": "empty", "start": 1}},
    }
    result, terminal = fly(body, 4), math.sqrt(2 * 2 * G / (DENSITY * 1.5))
    later = result["t"][100:] - 1
    assert -result["b_vz"][100:] == pytest.approx(
        terminal / np.tanh(G * later / terminal + math.atanh(terminal / G)), abs=1e-7
    )
    windy = fly(body, 20, wind=[1, 0, 0], atmosphere={"altitude": [0, 250], "wind_x": [3, 3], "wind_y": [-2, -2]})
    assert windy.vector("b_", "vx vy vz")[-1] == pytest.approx([4, -2, -terminal], abs=1e-6)
    assert any("50 m beyond the atmosphere's table" in warning for warning in windy.warnings)


def written(tmp_path, text, name="table.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def test_a_sounding_in_a_forecasters_units(tmp_path):
    text = "Height [ft],Pressure [hPa],Temperature [°C],Wind speed [knots],Wind direction [deg]\n"
    text += "1000,977,13,20,0\n0,1013.25,15,10,270\n"
    air = read_sounding(written(tmp_path, text))
    assert air.altitude == pytest.approx((0, 304.8))
    assert (air.density[0], air.speed_of_sound[0]) == pytest.approx((1.225, 340.294), abs=1e-3)
    assert [*air.wind_x, *air.wind_y] == pytest.approx([5.1444, 0, 0, -10.2889], abs=1e-4)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("altitude_m,pressure_hPa,temperature_C", "1013.25,15"),
        ("ALTITUDE [M],PRESSURE [HPA],TEMPERATURE [DEGC]", "1013.25,15"),
        ("geopotential height_m,Air pressure (mb),Air temperature (°F)", "1013.25,59"),
        ("z,PressurePa,TempK", "101325,288.15"),
        ("alt,p_kPa,T_degC", "101.325,15"),
        ("HGHT,PRES,TEMP\nm,hPa,C", "1013.25,15"),
        ("height,density_kg_m3,temperature", "1.225,288.15"),
    ],
)
def test_the_weathers_units_may_be_written_any_way(tmp_path, header, row):
    air = read_sounding(written(tmp_path, f"{header}\n0,{row}\n10,{row}\n"))
    assert (air.density[0], air.speed_of_sound[0]) == pytest.approx((1.225, 340.294), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("altitude,pressure_psi,temperature\n0,14,288\n9,13,288", "'pressure_psi' is not understood"),
        ("altitude,outside temp,wind_x\n0,288,1\n9,288,1", "'outside temp' is not understood"),
        ("altitude,temperature [K]\n0,288\n9,cold", "line 3: 'cold' in column 'temperature"),
        ("hght,drct [deg],sknt\n0,90,5\n9,90,6", "speed has no unit"),
        ("altitude,wind\n0,1\n9,2", "not understood"),
        ("altitude,pressure,temperature\n0,1013,288\n9,1012,288", "hPa or Pa"),
        ("altitude,pressure,temperature\n0,101300,15\n9,101200,15", "State its unit"),
        ("altitude,wind_speed\n0,1\n9,2", "no wind_direction"),
        ("altitude,density\n0,1\n9,1\n5,1", "line 4"),
        ("0,1\n9,1", "needs a header"),
    ],
)
def test_a_doubtful_sounding_is_refused(tmp_path, text, words):
    with pytest.raises(roadster.InputError, match=words):
        read_sounding(written(tmp_path, text))


def test_one_file_serves_every_coefficient_and_is_stored_with_the_scenario(tmp_path):
    path = written(
        tmp_path,
        "Mach,CD Power-Off,CD Power-On,cn_alpha_per_deg,x_cp [mm]\n1,.6,.5,.2,-90\n0,.5,.4,.1,-80\n0,.502,.4,.1,-80\n",
    )
    assert read_against_mach(path, "drag").values == pytest.approx((0.501, 0.6))
    assert read_against_mach(path, "normal_slope").values == pytest.approx(np.degrees([0.1, 0.2]))
    written(tmp_path, "altitude,density\n0,1.2\n1000,1.1\n", "air.csv")
    keys = "".join(
        f'airframe.{key} = "table.csv"\n' for key in ("drag", "powered_drag", "normal_slope", "centre_of_pressure")
    )
    text = f'run.duration = 1\nworld.atmosphere = "air.csv"\n[bodies.b]\nmass = 1\nairframe.diameter = "5 cm"\n{keys}'
    loaded = roadster.load(written(tmp_path, text, "s.toml"))
    assert loaded.bodies["b"].airframe.powered_drag.values == (0.4, 0.5)
    assert loaded.bodies["b"].airframe.centre_of_pressure.values == (-0.08, -0.09)
    assert load_text(loaded.to_toml(), "s.toml") == loaded
    for upload in (text, text.replace('world.atmosphere = "air.csv"', "")):
        with pytest.raises(roadster.InputError, match="an uploaded scenario may not"):
            load_text(upload, "s.toml")
    with pytest.raises(roadster.InputError, match="another value above"):
        read_against_mach(written(tmp_path, "0,0.5\n0,0.7\n1,0.6\n"), "drag")
