"""Holds the cuBLAS or cuBLASLt that the loader finds to the results recorded from NVIDIA's."""

import argparse
import sys
from pathlib import Path

import cublas_cases
import cublaslt_cases
import gpu
from cublas_case import NAN_WEIGHT, Case, Digest, run
from cublaslt import Lt

LIBRARIES = {"cublas": (gpu.Blas, cublas_cases.every_case), "cublaslt": (Lt, cublaslt_cases.every_case)}
SUCCESS, INVALID_VALUE = 0, 7

# Where NVIDIA's library departs from its documentation, Cuprite keeps to the documentation: it gives this status.
DOCUMENTED = {
    f"Sgemv_v2 argument {wrong}": INVALID_VALUE for wrong in ("0 = -1", "1 = -1", "2 = -1", "7 = 0", "10 = 0")
}
DOCUMENTED |= {"SgetrsBatched argument 9 = -1": INVALID_VALUE, "SgetrsBatched argument 9 = 0": SUCCESS}


def record(blas: gpu.Blas, cases: list[Case], path: Path) -> None:
    if hasattr(gpu.driver_library, "cuprite_enqueue"):
        sys.exit("only NVIDIA's driver and cuBLAS may be recorded")
    with path.open("w") as file:
        for case in cases:
            digest = run(blas, case)
            print(f"{case.name}: {digest.status} {digest.total!r}", file=file, flush=True)


def read_recording(library: str) -> dict[str, str]:
    lines = Path(__file__).with_name(f"{library}_recording.txt").read_text().splitlines()
    return dict(line.rsplit(": ", 1) for line in lines if line.strip())


def disagreement(case: Case, digest: Digest, recorded: str) -> str | None:
    status, total = recorded.split()
    if case.name in DOCUMENTED:
        return None if digest.status == DOCUMENTED[case.name] else f"status {digest.status}"
    if "trsm_v2 0 NaN" in case.name:  # NVIDIA's reads A, which a zero alpha should leave out of the result
        return None if digest.status == SUCCESS and digest.total < float(total) - NAN_WEIGHT else "NaN in B"
    if digest.status != int(status):
        return f"status {digest.status}, not {status}"
    if abs(digest.total - float(total)) > (0 if case.exact else case.tolerance * digest.norm):
        return f"digest {digest.total}, not {total}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="such as level2 or gemm_h (default: all)")
    parser.add_argument("--record", type=Path, metavar="FILE", help="write a recording instead")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose name has this in it")
    parser.add_argument("--multiprocessors", type=int, default=0, help="1 chooses the large tiles, and 1000 the small")
    parser.add_argument("--library", choices=LIBRARIES, default="cublas")
    options = parser.parse_args()
    gpu.start()
    handle, every_case = LIBRARIES[options.library]
    blas = handle()
    blas.must("SetSmCountTarget", options.multiprocessors)
    cases = [
        case for case in every_case() if case.group in (options.groups or [case.group]) and options.only in case.name
    ]
    if options.record:
        record(blas, cases, options.record)
        return 0
    recording = read_recording(options.library)
    failures = 0
    for case in cases:
        if problem := disagreement(case, run(blas, case), recording[case.name]):
            print(f"{case.name}: {problem}", flush=True)
            failures += 1
    print(f"{len(cases) - failures} passed, {failures} failed")
    return int(failures > 0 or not cases)


if __name__ == "__main__":
    sys.exit(main())
