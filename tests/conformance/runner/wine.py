"""Runs the Windows build, which is in BUILD/windows, under Wine. tests/windows makes its stand-in for the HIP SDK."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The scenarios that fork, read /proc or print a long of 64 bits.
LINUX_ONLY = (
    "driver/sharing/",
    "driver/printf/integers",
    "driver/init/fork_",
    "driver/stress/freed_memory",
    "driver/stress/destroyed_handles",
)
# Wine's loader now and then fails to start a process, when Linux has put its heap where Windows needs an address.
COMMAND = ("setarch", "--addr-no-randomize", "wine")


def is_portable(case: str) -> bool:
    return case.startswith("driver/") and not case.startswith(LINUX_ONLY)


def path(linux: Path) -> str:
    return "Z:" + str(linux).replace("/", "\\")


def environment(build: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CUPRITE_")}
    return inherited | {
        "WINEPREFIX": str(build / "windows/wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        "LC_ALL": "C.UTF-8",
        "HIP_PATH": path(build / "windows/sdk"),
        "CUPRITE_CACHE_DIR": path(build / "test-cache"),
        "CUPRITE_HIP_VIRTUAL_MEMORY": "on",
    }


@contextmanager
def running(build: Path) -> Iterator[None]:
    """Keeps Wine's own processes up. Otherwise each program would start them, and they would hold its pipes open."""

    def run(*command: str, check: bool = True) -> None:
        subprocess.run(
            command, env=environment(build), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=check
        )

    (build / "windows/wine").mkdir(exist_ok=True)
    run("wineserver", "--persistent", check=False)  # it fails if one is up already
    try:
        run(*COMMAND, "wineboot")
        yield
    finally:
        run("wineserver", "--kill", check=False)
