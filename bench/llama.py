"""llama.cpp for the benchmarks: its PTX, and one short run on a simulated GPU."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from measuring import ROOT, Command, output_of, under_cuprite

sys.path.append(str(ROOT / "tests/apps"))
import harness

GPU = "gfx1100"
PROMPT = "The capital of France is Paris, and the capital of Italy, which lies to the south, is"


@dataclass(frozen=True)
class Start:
    loading_milliseconds: float
    compiled: list[str]  # the kernels' names
    decoded_modules: int
    compilers: int


def library() -> Path:
    return harness.program("llama", "llama-completion").parents[1] / "lib/libggml-cuda.so"


def extract_modules(build: Path, folder: Path) -> list[Path]:
    output_of([build / "bench/index_time", library(), folder])
    return sorted(folder.glob("*.ptx"))


def start(build: Path, cache: Path, model: str) -> Start:
    """Runs it up to its first token, after a warm-up of its own."""
    options = ["--prompt", PROMPT, "--predict", "1", "--no-conversation", "--ctx-size", "256", "--gpu-layers", "99"]
    program, weights = harness.program("llama", "llama-completion"), harness.model(model, "Q4_K_M")
    command: Command = [build / "bin/cuprite", "run", "--", program, "--model", weights, *options]
    log = output_of(command, **under_cuprite(build, GPU, cache), CUPRITE_LOG="debug")
    return Start(
        float(re.findall(r"loading modules and kernels took (\S+) ms", log)[0]),
        re.findall(r"cuprite: compiled (\S+) for", log),
        log.count("cuprite: decoding the PTX"),
        log.count("cuprite: starting the compiler"),
    )
