"""The build with bounds checks. These run where ROADSTER_CHECKED=1, as in CI's second pass."""

import pytest
from scenes import case

from roadster.engine.jit.layout import CHECKED
from roadster.results.plan import Plan

pytestmark = pytest.mark.skipif(not CHECKED, reason="needs ROADSTER_CHECKED=1")


@pytest.mark.parametrize(("table", "kind"), [("live", "Command"), ("pairs", "Pair"), ("bodies", "Body")])
def test_a_table_with_too_little_room_is_named(table, kind):
    machine = Plan(case("hop")).machine()
    machine.integers[machine.model.engine.word(table) + 2] = 0
    with pytest.raises(IndexError, match=rf"roadster\.engine\..* went outside the room of a Table.*{kind}"):
        machine.finish()
