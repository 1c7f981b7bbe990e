"""Running bodies that stay apart as islands, each on its own clock, so that one's impact does not restart them all."""

from roadster.results.islands.running import Islands, make_run

__all__ = ["Islands", "make_run"]
