"""Runs of the bundled examples, made once and shared between tests."""

import functools

import numpy as np

import roadster

MEANT_TO_FAIL = {"backflip-mistimed", "roll-short", "ramp-no-suction"}
GUIDED = ["jump-guided", "backflip-guided", "roll-guided", "ramp-guided", "lander"]
WHEELS = ["front_left", "front_right", "rear_left", "rear_right"]
JETS = ["jet_fl", "jet_fr", "jet_rl", "jet_rr"]


@functools.cache
def example(name):
    return roadster.simulate(roadster.load(name))


def changed(name, **parameters):
    """A run with other parameters. A double underscore stands for the dot of a field's path."""
    return roadster.simulate(roadster.load(name, {key.replace("__", "."): value for key, value in parameters.items()}))


def events(result, kind):
    return [event for event in result.events if event.kind == kind]


def total(result, parts, column):
    return np.sum([result[f"car_{part}_{column}"] for part in parts], axis=0)
