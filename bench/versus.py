"""What the benchmarks of libraries share. Each runs itself twice on an NVIDIA GPU: as it is, and under Cuprite."""

import argparse
import ctypes
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 5
Results = dict[str, float]

sys.path += [str(ROOT / "tests/libs"), str(ROOT / "tests/libs/cudnn")]


def seconds(stream: int, calls: int, function: Callable[..., object], *arguments: object) -> float:
    """For one call: the best of several launches of a graph of calls."""
    import gpu

    begin, end = gpu.created("cuEventCreate", 0), gpu.created("cuEventCreate", 0)
    function(*arguments)
    with gpu.captured(stream) as launch:
        for _ in range(calls):
            function(*arguments)
    times = []
    for _ in range(ROUNDS):
        launch()  # keeps the GPU busy while the timed one is submitted
        gpu.driver("cuEventRecord", begin, stream)
        launch()
        gpu.driver("cuEventRecord", end, stream)
        gpu.driver("cuEventSynchronize", end)
        milliseconds = ctypes.c_float()
        gpu.driver("cuEventElapsedTime", ctypes.byref(milliseconds), begin, end)
        times.append(milliseconds.value)
    return min(times) / 1e3 / calls


def measure_under(*launcher: str | Path) -> Results:
    command = [*launcher, sys.executable, sys.argv[0], "--measure"]
    done = subprocess.run(command, env=os.environ | {"CUPRITE_BACKEND": "nvidia"}, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(f"{sys.argv[0]}: needs an NVIDIA GPU, with NVIDIA's libraries where the loader finds them")
    return dict(json.loads(done.stdout))


def compare(description: str, measure: Callable[[], Results]) -> tuple[Results, Results]:
    """What `measure` gives with NVIDIA's library and with ours."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure()))
        sys.exit()
    return measure_under(), measure_under(options.build / "bin/cuprite", "run", "--")
