"""Runs conformance cases on a build of Cuprite and judges them against the list of known failures."""

import argparse
import ctypes
import itertools
import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

from runner import driver, known_failures, programs, ptx, wine
from runner.suite import ROOT, Configuration, Outcome, UsageError, Verdict

SUITES = {"ptx": ptx.SUITE, "driver": driver.SUITE, "programs": programs.SUITE}


def setting(name: str, default: str) -> str:
    return os.environ.get(name, "").strip().lower() or default


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="run the cases whose name contains one of these")
    parser.add_argument("--skip", action="append", default=[], metavar="WORD", help="leave out those that contain it")
    parser.add_argument(
        "--on",
        type=str.lower,
        default=setting("CUPRITE_BACKEND", "cpu"),
        help="cpu, hip or nvidia; a GPU for the simulator, such as gfx1100; wine for the driver scenarios on the "
        "Windows build; or reference for NVIDIA's driver without Cuprite (default: CUPRITE_BACKEND, or cpu)",
    )
    parser.add_argument("--build", type=Path, default=ROOT.parent.parent / "build", help="the build tree")
    parser.add_argument("--timeout", type=int, default=120, help="seconds for each case (default: 120)")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="processes at a time")
    parser.add_argument("-v", "--verbose", action="store_true", help="also show passes and known failures")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="name the cases and run nothing")
    action.add_argument("--show", action="store_true", help="print corpus kernels' inputs and recorded outputs")
    action.add_argument("--record", action="store_true", help="rewrite the recordings from NVIDIA's driver")
    return parser.parse_args()


def require_nvidia_driver() -> None:
    """NVIDIA's library is a file named after the driver's version."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise UsageError(f"NVIDIA's driver is not installed: {error}") from error
    if not re.search(r"/libcuda\.so\.\d+\.\d+", Path("/proc/self/maps").read_text()):
        raise UsageError("the libcuda.so.1 that the loader finds is not NVIDIA's; check LD_LIBRARY_PATH")


def run_cases(configuration: Configuration, cases: list[str], jobs: int) -> Iterator[Outcome]:
    batches = [
        (suite, list(batch))
        for name, suite in SUITES.items()
        for _, batch in itertools.groupby((case for case in cases if case.startswith(f"{name}/")), suite.batch)
    ]
    with ThreadPoolExecutor(jobs) as pool:
        for outcomes in pool.map(lambda job: list(job[0].run(configuration, job[1])), batches):
            yield from outcomes


def report(
    outcomes: Iterable[Outcome], failures: list[known_failures.KnownFailure], traits: set[str], verbose: bool
) -> int:
    """Returns the exit status."""
    passed = failed = known = 0
    for outcome in outcomes:
        complaint = known_failures.complaint(outcome, failures, traits)
        if complaint:
            failed += 1
        elif outcome.verdict is Verdict.PASS:
            passed += 1
        else:
            known += 1
        if complaint or verbose:
            remark = complaint or ("" if outcome.verdict is Verdict.PASS else "a known failure")
            print(f"{outcome.verdict.name} {outcome.case}{remark and ': '}{remark}")
            for line in textwrap.indent(outcome.detail, "    ").splitlines():
                print(line)
            sys.stdout.flush()
    if known:
        print(f"{known} failed as {known_failures.PATH.name} expects")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


def run(options: argparse.Namespace) -> int:
    place = "reference" if options.record else options.on
    if not re.fullmatch(r"cpu|hip|nvidia|reference|wine|gfx\w+", place):
        raise UsageError(f"cannot run on '{place}'; use cpu, hip, nvidia, reference, wine, or a GPU such as gfx1100")
    engine = setting("CUPRITE_ENGINE", "llvm")
    configuration = Configuration(place, engine, options.build.resolve(), options.timeout, options.record)
    all_cases = [case for suite in SUITES.values() for case in suite.cases()]
    failures = known_failures.parse(known_failures.PATH.read_text(), all_cases)
    for word in options.words:
        if not any(word in case for case in all_cases):
            raise UsageError(f"no case's name contains '{word}'; --list names them")
    cases = [
        case
        for case in all_cases
        if any(word in case for word in options.words or [""]) and not any(word in case for word in options.skip)
    ]
    if place == "wine":
        cases = [case for case in cases if wine.is_portable(case)]
    if not cases:
        raise UsageError("--skip leaves no case")
    if options.list:
        print("\n".join(cases))
        return 0
    if options.show:
        kernels = [case for case in cases if case.startswith("ptx/")]
        return subprocess.call(ptx.command(configuration, kernels, "--show"))
    if place == "reference":
        require_nvidia_driver()
    else:
        configuration.built("lib/libcuda.so.1", "all")
    if configuration.simulated:
        configuration.built("sim/libamdhip64.so.7", "all")
    with wine.running(configuration.build) if place == "wine" else nullcontext():
        return report(run_cases(configuration, cases, options.jobs), failures, configuration.traits, options.verbose)


def main() -> int:
    try:
        return run(parse_arguments())
    except UsageError as error:
        print(f"run: {error}", file=sys.stderr)
        return 2
