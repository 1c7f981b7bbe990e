"""The columns of several islands, as one run's."""

import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from roadster.orientation import Floats
from roadster.packing.columns import ledger_columns
from roadster.results.plan import Plan
from roadster.results.run import Table


class JoinedTable(Mapping[str, Floats]):
    def __init__(self, plan: Plan, times: Floats, tables: Sequence[Table]) -> None:
        self._plan, self._times, self._tables = plan, times, tables
        self._ledger = {column.name for column in ledger_columns(plan.model)}

    @functools.cached_property
    def _owners(self) -> dict[str, Table]:
        return {name: table for table in self._tables for name in table}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._ledger:
            return self._owners[name][name]
        with np.errstate(all="ignore"):  # A run that overflowed is still worth reading.
            return sum((table[name] for table in self._tables if name in table), np.zeros(len(self._times)))

    def __contains__(self, name: object) -> bool:
        return name in self._owners

    def __iter__(self) -> Iterator[str]:
        return iter(("t", *self._plan.layout.columns))

    def __len__(self) -> int:
        return len(self._owners)
