"""Fails each call that a broad workload makes to HIP, in turn. The failure must be reported, and nothing may leak."""

import re
import subprocess
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from probing import BUILD, SIMULATED, ProbeTest

PROGRAM = BUILD / "tests/driver/driver_repeat_workload"
TABLES = (Path(__file__).parents[2] / "src/hip_backend").glob("*_functions.def")
FUNCTIONS = re.findall(r"^HIP_FUNCTION\((\w+)", "".join(table.read_text() for table in TABLES), re.MULTILINE)
INVALID_VALUE, OUT_OF_MEMORY = 1, 2

# These are part of waiting, where any error but want of memory counts as a fault of the device and is sticky. The
# driver may also ask them in passing, and do without the answer.
WAITS = {"hipSetDevice", "hipStreamSynchronize", "hipStreamQuery", "hipEventSynchronize", "hipEventQuery"}
UNDOES = {
    "hipFree": ["hipMalloc", "hipMallocManaged"],
    "hipHostFree": ["hipHostMalloc"],
    "hipHostUnregister": ["hipHostRegister"],
    "hipIpcCloseMemHandle": ["hipIpcOpenMemHandle"],
    "hipMemAddressFree": ["hipMemAddressReserve"],
    "hipMemRelease": ["hipMemCreate"],
    "hipMemUnmap": ["hipMemMap"],
    "hipEventDestroy": ["hipEventCreateWithFlags"],
    "hipGraphDestroy": ["hipGraphCreate"],
    "hipGraphExecDestroy": ["hipGraphInstantiateWithFlags"],
    "hipModuleUnload": ["hipModuleLoadData"],
}


def calls(log: str, outcome: str = r"\d+") -> Counter[str]:
    return Counter(re.findall(rf"(\w+) gave HIP result {outcome}$", log, re.MULTILINE))


def held(log: str) -> Counter[str]:
    """What has been made and not given back. The driver keeps small blocks on purpose, and uses them again."""
    made, tried = calls(log, "0"), calls(log)
    return Counter({undo: sum(made[maker] for maker in makers) - tried[undo] for undo, makers in UNDOES.items()})


def results(log: str) -> list[str]:
    return re.findall(r"^workload: (\w+)", log, re.MULTILINE)


class HipFailureTest(ProbeTest):
    def setUp(self) -> None:
        super().setUp()
        self.settings = {
            **SIMULATED,
            "CUPRITE_SIM_GPU": "gfx1100,gfx1100",
            "CUPRITE_HIP_VIRTUAL_MEMORY": "on",
            "CUPRITE_CACHE_DIR": str(self.cache),
        }
        pipe = subprocess.PIPE
        lender = self.enterContext(subprocess.Popen([PROGRAM], env=self.settings, stdin=pipe, stdout=pipe))
        assert lender.stdout
        self.handle = self.file("handle", lender.stdout.read(64))

    def log_of(self, failure: str) -> str:
        settings = {**self.settings, "CUPRITE_LOG": "debug", "CUPRITE_SIM_FAIL": failure}
        done = subprocess.run(
            [PROGRAM, self.handle], env=settings, capture_output=True, text=True, timeout=120, check=False
        )
        return done.stderr if done.returncode == 0 else f"{done.stderr}\nworkload: died"

    def check(self, function: str, log: str, usual: Counter[str]) -> None:
        first, second = results(log)
        self.assertNotIn("CUDA_ERROR_ASSERT", (first, second), "a wrong result")
        self.assertEqual(held(log) - usual, Counter(), "leaked")
        if first == second == "CUDA_SUCCESS" and calls(log, "[12]") and function not in WAITS:
            self.assertIn(f"{function} failed", log)
        if function not in ("hipInit", "hipGetDeviceCount") and "cuInit: CUDA_SUCCESS" in log:
            self.assertIn("CUDA_SUCCESS", (first, second), "it did not recover")

    def test_each_call_may_fail(self) -> None:
        sound = self.log_of("")
        self.assertEqual(results(sound), ["CUDA_SUCCESS"] * 2)
        first_round = calls(sound.partition("workload: ")[0]) + Counter(["hipInit", "hipGetDeviceCount"])
        self.assertCountEqual(first_round, FUNCTIONS)
        failures = [
            f"{function}:{call + 1}:{OUT_OF_MEMORY if function in WAITS else INVALID_VALUE}"
            for function, count in first_round.items()
            for call in range(count)
        ]
        with ThreadPoolExecutor(2) as pool:
            for failure, log in zip(failures, pool.map(self.log_of, failures), strict=True):
                with self.subTest(failure):
                    self.check(failure.partition(":")[0], log, held(sound))


if __name__ == "__main__":
    unittest.main()
