"""What the benchmarks share: their options, building, running a program under Cuprite, and printing a table."""

import argparse
import ctypes
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
SKIPPED = 77
PR_SET_CHILD_SUBREAPER = 36

Command = Sequence[str | Path]


def options_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), default=ROOT / "build")
    return parser


def skip(reason: str) -> NoReturn:
    print(f"Skipped: it {reason}.")
    sys.exit(SKIPPED)


def make(build: Path, *targets: str) -> None:
    """A tree that was copied from another machine is taken as it is."""
    is_copy = (build / "bin").exists() and not (build / "CMakeCache.txt").exists()
    if not is_copy and subprocess.call(["cmake", "--build", build, "--target", *targets], stdout=sys.stderr):
        sys.exit("cannot build; run scripts/setup bench && cmake -B build")


def has_nvidia_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) and subprocess.call(["nvidia-smi"], stdout=subprocess.DEVNULL) == 0


def has_amd_gpu() -> bool:
    return Path("/dev/kfd").exists()


def under_cuprite(build: Path, where: str, cache: Path | str = "") -> dict[str, str]:
    """The settings for a back end, or for a GPU of the simulator."""
    is_simulated = where.startswith("gfx")
    folders = [build / "lib", *[build / "sim"] * is_simulated, os.environ.get("LD_LIBRARY_PATH")]
    return {
        "LD_LIBRARY_PATH": ":".join(str(folder) for folder in folders if folder),
        "CUPRITE_BACKEND": "hip" if is_simulated else where,
        "CUPRITE_CACHE_DIR": str(cache or build / "test-cache"),
        **({"CUPRITE_SIM_GPU": where} if is_simulated else {}),
    }


def output_of(command: Command, **settings: str) -> str:
    """Both streams. A failure ends the benchmark."""
    done = subprocess.run(
        command,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        sys.exit(f"{Path(command[0]).name} ended with {done.returncode}:\n{done.stdout[-2000:]}")
    return done.stdout


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    processor_seconds: float


def cost_of(command: Command, **settings: str) -> Cost:
    """Compiler processes outlive their parents, so this process adopts them, and they count as its children."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    output_of(command, **settings)
    wall_seconds = time.perf_counter() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall_seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def kernel_milliseconds(command: Command, **settings: str) -> float:
    return float(re.findall(r"kernel time: (\S+) ms", output_of(command, **settings))[0])


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]] = ()) -> None:
    print_row(heads)
    print("|---" + "|--:" * (len(heads) - 1) + "|")
    for row in rows:
        print_row(row)


def print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
