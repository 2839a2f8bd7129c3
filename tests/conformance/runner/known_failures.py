"""Reads known-failures.toml, whose head describes the format."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase

from runner.suite import ROOT, Outcome, UsageError, Verdict

PATH = ROOT / "known-failures.toml"
TRAITS = {
    "cpu",
    "nvidia",
    "hip",
    "simulator",
    "llvm",
    "comgr",
    "gfx1030",
    "gfx1100",
    "gfx1201",
    "gfx90a",
    "gfx942",
    "wine",
}


@dataclass(frozen=True)
class KnownFailure:
    cases: list[str]
    reason: str
    on: list[str] | None = None
    incorrect: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.cases, list) or not self.cases or not self.reason.strip():
            raise ValueError("each entry needs a list of cases and a reason")
        if self.on is not None and (not self.on or not set(self.on) <= TRAITS):
            raise ValueError(f"`on` cannot be {self.on}; list some of: {', '.join(sorted(TRAITS))}")
        if self.incorrect and any(wildcard in pattern for pattern in self.cases for wildcard in "*?["):
            raise ValueError(f"a wrong answer is listed by its full name, not by a pattern: {self.cases}")

    def covers(self, case: str, traits: set[str]) -> bool:
        applies = "reference" not in traits and (self.on is None or not traits.isdisjoint(self.on))
        return applies and any(fnmatchcase(case, pattern) for pattern in self.cases)


def parse(text: str, all_cases: list[str]) -> list[KnownFailure]:
    try:
        document = tomllib.loads(text)
        failures = [KnownFailure(**entry) for entry in document.pop("failure", [])]
        if document:
            raise ValueError(f"only [[failure]] entries belong here, not {', '.join(document)}")
    except (TypeError, ValueError) as error:
        raise UsageError(f"{PATH}: {error}") from error
    for pattern in (pattern for failure in failures for pattern in failure.cases):
        if not any(fnmatchcase(case, pattern) for case in all_cases):
            raise UsageError(f"{PATH}: no case matches {pattern}")
    return failures


def complaint(outcome: Outcome, failures: list[KnownFailure], traits: set[str]) -> str | None:
    """Why the outcome fails the run, or None if it is as it should be."""
    listed = [failure for failure in failures if failure.covers(outcome.case, traits)]
    if outcome.verdict is Verdict.PASS:
        return f"it is a known failure but passes; take it out of {PATH.name}" if listed else None
    if any(failure.incorrect or outcome.verdict is not Verdict.INCORRECT for failure in listed):
        return None
    return str(outcome.verdict.value)
