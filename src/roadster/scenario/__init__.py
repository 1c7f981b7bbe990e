"""Files, units, formulas and tables, turned into a validated, immutable scenario."""
