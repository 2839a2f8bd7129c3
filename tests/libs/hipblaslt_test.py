"""cuBLASLt over a stand-in for hipBLASLt, against the results recorded from NVIDIA's."""

import re
import unittest
from typing import Any

import cublaslt_cases
import gpu
import stand_in
from cublas_case import Case, Run, run
from cublas_test import disagreement, read_recording
from cublaslt import Lt
from gpu import F32

RECORDING = read_recording("cublaslt")
ALLOC_FAILED = 3
# A name starts with the types of A, B, C, D and the factors.
FORWARDED = (
    r"Matmul (SSSSS|DDDDD|BBIII|[HTEF]{2}(HH|TT|SS)S) \S+ op=\d\d epilogue=\d\d?( NaN| strided| scaled| one bias)?"
)


def cases(pattern: str) -> list[Case]:
    every = cublaslt_cases.every_case()
    return [case for case in every if re.fullmatch(pattern, case.name) and case.group != "refusals"]


class Forwarding(unittest.TestCase):
    def setUp(self) -> None:
        gpu.start()
        self.hipblaslt, self.lt = stand_in.fresh("libhipblaslt.so.1"), Lt()

    def agrees(self, case: Case, runs: int) -> None:
        with self.subTest(case.name), self.hipblaslt.expecting(runs):
            self.assertIsNone(disagreement(case, run(self.lt, case), RECORDING[case.name]))

    def test_products(self) -> None:
        chosen = [case for case in cases(FORWARDED) if "x0 " not in case.name]
        self.assertGreater(len(chosen), 100)
        for case in chosen:
            self.agrees(case, 1)

    def test_what_stays_with_our_kernels(self) -> None:
        chosen = cases(r"Matmul SSSSS 40x24x.* (rows of .*|pointers|several biases)|Matmul SSSSS 40x1x48 .* device")
        self.assertEqual(len(chosen), 7)
        for case in chosen:
            self.agrees(case, 0)

    def test_a_product_that_it_lacks(self) -> None:
        self.hipblaslt.refuses = True
        a, d = gpu.upload(F32.pack([1, 2, 3, 4])), gpu.upload(bytes(16))
        operation = cublaslt_cases.Matmul((F32,) * 4, shape=(2, 2, 2), padding=0).case("").arguments[0]
        with self.hipblaslt.expecting(0):
            self.lt.must("Matmul", operation, F32.scalar(1), a, a, F32.scalar(0), d, d)
        self.assertEqual(F32.unpack(gpu.download(d, 16)), (5, 11, 11, 25))

    def test_a_graph_calls_at_each_launch(self) -> None:
        (case,) = cases("Matmul HHHHS 64x40x32 op=00 epilogue=4")
        memory = Run(case)
        arguments: list[Any] = [memory.argument(argument) for argument in case.arguments]
        with self.hipblaslt.expecting(0), self.lt.captured() as launch:
            self.lt.must("Matmul", *arguments)
        with self.hipblaslt.expecting(2):
            launch()
            launch()
            self.assertIsNone(disagreement(case, memory.digest(0), RECORDING[case.name]))

    def test_a_failure_is_reported(self) -> None:
        self.hipblaslt.fails = True
        self.assertEqual(run(self.lt, cases(FORWARDED)[0]).status, ALLOC_FAILED)


if __name__ == "__main__":
    unittest.main()
