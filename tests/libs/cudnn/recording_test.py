"""Holds the cuDNN that the loader finds to the results recorded from NVIDIA's.

A result is a weighted sum of each array that a case wrote, gaps included.
"""

import argparse
import math
import random
import re
import sys
from operator import mul
from pathlib import Path

import gpu
from binding import Array, Dnn, RefusedError
from cases import Case, every_case

RECORDING = Path(__file__).with_name("recording.txt")
WEIGHTS = [byte / 128 - 1.001 for byte in random.Random(2).randbytes(1 << 17)]
# As a part of the array's norm. Convolutions of integers must be exact.
TOLERANCES = {gpu.F64: 1e-12, gpu.F32: 1e-5, gpu.F16: 2**-9, gpu.BF16: 2**-6}
EXACT = ("graph", "legacy", "fused")
# NVIDIA's gives a sample without labels no cost. Ours keeps to the definition, which behaviour_test.py holds it to.
DEPARTURES = ("alignment empty host", "alignment empty device")
SPECIAL = {"nan": 1234.0, "inf": 2345.0, "-inf": 3456.0}


def digest(array: Array) -> tuple[float, float]:
    """The weighted sum, and how far off it may be."""
    values = array.read()
    if not math.isfinite(sum(values)):
        values = [SPECIAL.get(str(value), value) for value in values]
    return math.fsum(map(mul, values, WEIGHTS[: len(values)])), TOLERANCES[array.kind] * math.hypot(*values)


def record(dnn: Dnn, cases: list[tuple[str, Case]], path: Path) -> None:
    """What NVIDIA's library does not support is recorded as such, and not tested."""
    if hasattr(gpu.driver_library, "cuprite_enqueue"):
        sys.exit("only NVIDIA's driver and cuDNN may be recorded")
    with path.open("w") as file:
        for name, case in cases:
            dnn.begin(name)
            try:
                result = " ".join(repr(digest(array)[0]) for array in case(dnn))
            except RefusedError as refusal:
                result = f"refused {refusal.args[0]}"
            print(f"{name}: {result}", file=file, flush=True)


def read_recording() -> dict[str, str]:
    return dict(line.split(": ") for line in RECORDING.read_text().splitlines() if line.strip())


def disagreement(name: str, arrays: list[Array], recorded: str) -> str | None:
    for number, (array, expected) in enumerate(zip(arrays, map(float, recorded.split()), strict=True)):
        total, tolerance = digest(array)
        if abs(total - expected) > (0 if name.startswith(EXACT) else tolerance):
            return f"array {number} has {total}, not {expected} within {tolerance:.1e}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases whose name has this expression in it")
    parser.add_argument("--record", type=Path, metavar="FILE", help="write a recording instead")
    parser.add_argument("--library", default="libcudnn.so.9")
    parser.add_argument("--misalign", type=int, default=0, metavar="ELEMENTS", help="moves every array by so much")
    options = parser.parse_args()
    gpu.start()
    dnn = Dnn(options.library)
    dnn.misalignment = options.misalign
    cases = [(name, case) for name, case in every_case() if re.search(options.pattern, name)]
    if options.record:
        record(dnn, cases, options.record)
        return 0
    recording = read_recording()
    passed = failed = 0
    for name, case in cases:
        if recording[name].startswith("refused"):
            continue
        dnn.begin(name)
        try:
            problem = disagreement(name, case(dnn), recording[name])
            if name in DEPARTURES:
                problem = None if problem else "it agrees, but is listed as a departure"
        except RefusedError as refusal:
            problem = " from ".join(refusal.args)
        if problem:
            print(f"{name}: {problem}", flush=True)
        passed, failed = passed + (not problem), failed + bool(problem)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or not passed)


if __name__ == "__main__":
    sys.exit(main())
