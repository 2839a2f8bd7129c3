"""What all suites have in common: verdicts, the configuration under test, and running a process."""

import enum
import os
import signal
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner import wine

ROOT = Path(__file__).resolve().parent.parent


class Verdict(enum.Enum):
    PASS = "it agrees with NVIDIA"
    INCORRECT = "it gave a wrong answer"
    UNSUPPORTED = "it was refused"
    ERROR = "a call failed, or the process died"
    TIMEOUT = "it gave no answer in time"


class UsageError(Exception):
    """The run cannot start. The message says why."""


@dataclass(frozen=True)
class Outcome:
    case: str
    verdict: Verdict
    detail: str = ""


@dataclass(frozen=True)
class Finished:
    """A process that has ended. Its status is negative for a signal."""

    status: int
    output: str
    errors: str

    @property
    def timed_out(self) -> bool:
        return self.status == -signal.SIGALRM

    def failure(self, case: str, detail: str) -> Outcome:
        """The outcome of a case that this process left unanswered."""
        if self.timed_out:
            return Outcome(case, Verdict.TIMEOUT, detail)
        ending = signal.strsignal(-self.status) if self.status < 0 else f"exit status {self.status}"
        return Outcome(case, Verdict.ERROR, f"{ending}\n{detail}")


@dataclass(frozen=True)
class Configuration:
    """What the cases run on."""

    place: str  # a back end, a simulated GPU, "wine", or "reference" for NVIDIA's own driver
    engine: str
    build: Path
    timeout: int
    record: bool

    @property
    def simulated(self) -> bool:
        return self.place.startswith("gfx")

    @property
    def traits(self) -> set[str]:
        """The names by which a known failure can apply to this configuration."""
        if self.place == "wine":
            return {"wine", "comgr", "hip", "simulator", "gfx1100"}
        return {self.place, self.engine, *(["hip", "simulator"] if self.simulated else [])}

    def environment(self) -> dict[str, str]:
        if self.place == "reference":
            return dict(os.environ)
        if self.place == "wine":
            return wine.environment(self.build)
        folders = [self.build / "lib", *([self.build / "sim"] if self.simulated else [])]
        settings = {
            "LD_LIBRARY_PATH": ":".join(filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")])),
            "CUPRITE_BACKEND": "hip" if self.simulated else self.place,
            "CUPRITE_CACHE_DIR": str(self.build / "test-cache"),
            **({"CUPRITE_SIM_GPU": self.place, "CUPRITE_HIP_VIRTUAL_MEMORY": "on"} if self.simulated else {}),
        }
        return {**os.environ, **settings}

    def built(self, path: str, target: str) -> Path:
        """A file of the build tree, which the CMake target makes."""
        if not (self.build / path).exists():
            raise UsageError(f"{self.build / path} is missing; run: cmake --build {self.build} --target {target}")
        return self.build / path

    def execute(self, command: Sequence[str | Path], *, merge_errors: bool = True, cases: int = 1) -> Finished:
        """Runs a program in its own folder, for as long as that many cases may take."""
        program = Path(command[0])
        if self.place == "wine":
            twin = self.built(f"windows/programs/scenario_{program.name}.exe", "windows")
            command = [*wine.COMMAND, self.build / "windows/bin/zluda_with.exe", "--", wine.path(twin), *command[1:]]
        try:
            done = subprocess.run(
                command,
                cwd=program.parent,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_errors else subprocess.PIPE,
                timeout=self.timeout * cases,
                check=False,
            )
        except subprocess.TimeoutExpired as late:
            return Finished(-signal.SIGALRM, _text(late.stdout), _text(late.stderr))
        output = done.stdout.replace(b"\r\n", b"\n") if self.place == "wine" else done.stdout
        return Finished(done.returncode, _text(output), _text(done.stderr))


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


@dataclass(frozen=True)
class Suite:
    """A case is named SUITE/.../NAME. One job runs the cases of a batch, in order."""

    cases: Callable[[], list[str]]
    run: Callable[[Configuration, list[str]], Iterable[Outcome]]
    batch: Callable[[str], str] = str
