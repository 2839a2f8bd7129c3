"""The counts and switches of stand_ins/stand_in.h."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager


class StandIn(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int) for name in ("plans", "runs", "refuses", "fails"))

    @contextmanager
    def expecting(self, runs: int) -> Iterator[None]:
        """So many calls within the block reach the stand-in."""
        self.runs = 0
        yield
        if self.runs != runs:
            raise AssertionError(f"the stand-in ran {self.runs} times, not {runs}")


def fresh(soname: str) -> StandIn:
    stand_in = StandIn.in_dll(ctypes.CDLL(soname), "stand_in")
    stand_in.plans = stand_in.runs = stand_in.refuses = stand_in.fails = 0
    return stand_in
