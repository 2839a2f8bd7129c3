"""Installs the applications and models into .tools, and starts applications under `cuprite run`."""

import fcntl
import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import models

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUPRITE_TEST_BUILD", ROOT / "build"))
TOOLS = ROOT / ".tools"


class Package(NamedTuple):
    conda: list[str]
    cuda: str  # the version that conda must be told the driver has
    pip: tuple[str, ...] = ()


PACKAGES = {
    "llama": Package(["llama.cpp=7880=cuda129*"], "12.9"),
    "ollama": Package(["ollama=0.17.0=cuda*"], "13.0"),
    # Numba's CUDA target does not load with NumPy 2.5.
    "jit": Package(
        ["python=3.12", "pip"],
        "13.0",
        ("cupy-cuda13x==14.2.0", "numba-cuda[cu13]==0.30.*", "jax[cuda13]==0.11.2", "numpy<2.5"),
    ),
    # XLA does not look for libdevice where conda puts it.
    "tensorflow": Package(["tensorflow=2.14.0=cuda118py311*", "pip"], "11.8", ("nvidia-cuda-nvcc-cu11==11.8.89",)),
    "torch": Package(
        ["pytorch=2.10.0=cuda129*", "pip"],
        "12.9",
        (
            "torchvision==0.25.0",
            "timm==1.0.24",
            "transformers==5.2.0",
            "diffusers==0.37.0",
            "peft==0.18.1",
            "expecttest==0.3.0",
        ),
    ),
}
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOLLM_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
TIME_LIMIT = 1800

Command = list[str | Path]


def made(path: Path, make: Callable[[Path], object]) -> Path:
    """Makes the file or folder unless an earlier run finished doing so. Tests that run together take turns."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.state").open("a+") as state:
        fcntl.flock(state, fcntl.LOCK_EX)
        if not path.exists() or not os.fstat(state.fileno()).st_size:
            state.truncate(0)
            make(path)
            state.write("complete\n")
    return path


def program(package: str, name: str) -> Path:
    conda, cuda, pip = PACKAGES[package]

    def install(prefix: Path) -> None:
        if not shutil.which("micromamba"):
            raise AssertionError(f"micromamba is needed to install {package}")
        shutil.rmtree(prefix, ignore_errors=True)
        command: Command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *conda]
        subprocess.run(command, env=os.environ | {"CONDA_OVERRIDE_CUDA": cuda}, check=True)
        if pip:
            subprocess.run([prefix / "bin/python", "-m", "pip", "install", "--quiet", *pip], check=True)

    return made(TOOLS / package, install) / "bin" / name


def environment(where: str) -> dict[str, str]:
    """`where` is cpu, or a GPU for the simulator."""
    settings = {"CUPRITE_BACKEND": "cpu", "CUPRITE_CACHE_DIR": str(BUILD / "test-cache")}
    if where != "cpu":
        settings |= {"CUPRITE_BACKEND": "hip", "CUPRITE_SIM_GPU": where, "LD_LIBRARY_PATH": str(BUILD / "sim")}
    return os.environ | settings


def launched(command: Command) -> Command:
    return [BUILD / "bin/cuprite", "run", "--", *command]


def run(command: Command, where: str = "cpu", **settings: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        launched(command),
        env=environment(where) | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIME_LIMIT,
        check=False,
    )
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}:\n{done.stderr[-3000:]}")
    return done


def download_smollm(folder: Path) -> None:
    python = TOOLS / "python/bin"
    subprocess.run([python / "pip", "install", "--quiet", "huggingface_hub==2.8.0"], check=True)
    subprocess.run([python / "hf", "download", SMOLLM, *SMOLLM_FILES, "--local-dir", folder], check=True)


def model(name: str, precision: str) -> Path:
    """tiny, experts or smollm, in one of llama-quantize's types."""
    folder = TOOLS / "models"
    writers: dict[str, Callable[[Path], None]] = {
        "tiny": models.write_tiny,
        "experts": lambda path: models.write_tiny(path, experts=4),
        "smollm": lambda path: models.write_smollm(path, made(folder / "smollm2", download_smollm)),
    }
    source = made(folder / f"{name}.gguf", writers[name])
    quantize = program("llama", "llama-quantize")
    return made(folder / f"{name}-{precision}.gguf", lambda path: run([quantize, source, path, precision]))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def request(port: int, path: str, body: object = None) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    data = json.dumps(body).encode() if body else None
    message = urllib.request.Request(f"http://127.0.0.1:{port}{path}", data, {"Content-Type": "application/json"})
    with direct.open(message, timeout=TIME_LIMIT) as response:
        return json.load(response)


@contextmanager
def serving(command: Command, port: int, health: str, where: str = "cpu", **settings: str) -> Iterator[None]:
    """Runs a server, from when it answers at `health` to the end of the block. Its log is the test's."""
    with subprocess.Popen(launched(command), env=environment(where) | settings) as server:
        try:
            deadline = time.monotonic() + TIME_LIMIT
            while not answers(port, health):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise AssertionError(f"{command} did not start")
                time.sleep(0.2)
            yield
        finally:
            server.terminate()


def answers(port: int, path: str) -> bool:
    try:
        request(port, path)
    except OSError:
        return False
    return True
