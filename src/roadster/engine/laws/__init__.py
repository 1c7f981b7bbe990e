"""Formulas of the state, evaluated inside the engine."""
