"""The general search, on functions whose minima are known."""

import numpy as np
import pytest

from roadster.analysis.optimiser import Landscape, Scores, evolve, polish


def search(cost, lower, upper, start=None):
    landscape = Landscape(cost, lower, upper)
    return polish(landscape, evolve(landscape, np.random.default_rng(0), start).point)


def test_it_follows_a_curved_valley():
    found = search(lambda p: 100 * (p[:, 1] - p[:, 0] ** 2) ** 2 + (1 - p[:, 0]) ** 2, [-2, -2], [2, 2])
    assert found.point == pytest.approx([1, 1], abs=2e-3)


def test_it_leaves_the_basin_of_its_start():
    def rastrigin(p):
        return (p**2 - 10 * np.cos(2 * np.pi * p) + 10).sum(axis=1)

    assert search(rastrigin, [-5, -5], [4, 4], start=[3, 3]).point == pytest.approx([0, 0], abs=1e-3)


def test_it_ends_inside_a_curved_constraint():
    found = search(lambda p: Scores(p.sum(axis=1), 1 - (p**2).sum(axis=1, keepdims=True)), [-3] * 4, [3] * 4)
    assert found.feasible
    assert found.cost == pytest.approx(-2, abs=1e-3)


def test_it_keeps_to_its_bounds_and_steps_over_holes():
    def cost(p):
        assert ((p >= 0.1) & (p <= 0.7)).all()
        return np.where(p[:, 0] < 0.4, np.nan, p[:, 1] - p[:, 0])

    assert search(cost, [0.1, 0.1], [0.7, 0.7]).point == pytest.approx([0.7, 0.1])


def test_an_impossible_constraint_gives_the_nearest_miss():
    found = search(lambda p: Scores(p[:, 0], p - 2), [0], [1])
    assert not found.feasible
    assert found.point == pytest.approx([1], abs=1e-3)


def test_a_polish_that_comes_no_nearer_to_its_constraints_stops():
    batches = []

    def cost(p):
        batches.append(len(p))
        return Scores(p[:, 0], -5 - 0.1 * np.sin(40 * p).sum(axis=1, keepdims=True) ** 2)

    assert not polish(Landscape(cost, [0] * 3, [1] * 3), [0.3, 0.5, 0.7]).feasible
    assert len(batches) < 20  # of the 132 that it may use
