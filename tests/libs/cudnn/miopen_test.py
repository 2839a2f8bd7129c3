"""cuDNN over a stand-in for MIOpen, against the results recorded from NVIDIA's.

The simulator has a gfx1100, for which the stand-in for rocBLAS has kernels, and a gfx1030, for which it has none.
"""

import ctypes
import os
import re
import unittest
from unittest import mock

import gpu
import stand_in
from binding import Backend, Dnn, RefusedError
from cases import every_case
from convolutions import PASSES, Convolution, Shape
from gpu import F32
from recording_test import disagreement, read_recording

RECORDING, CASES = read_recording(), dict(every_case())
NONDETERMINISTIC, WINOGRAD = 4, 5
OWN, PREFERRED = {"forward": 0, "data": 1, "filter": 1}, {"forward": 1, "data": 0, "filter": 0}


class Forwarding(unittest.TestCase):
    """A choice is made once for a shape, so each test that watches one being made has a shape of its own."""

    def setUp(self) -> None:
        gpu.start()
        self.miopen, self.dnn = stand_in.fresh("libMIOpen.so.1"), Dnn()

    def agree(self, pattern: str, runs: int, count: int) -> None:
        names = [name for name in CASES if re.fullmatch(pattern, name)]
        self.assertEqual(len(names), count)
        for name in names:
            with self.subTest(name), self.miopen.expecting(runs):
                self.dnn.begin(name)
                self.assertIsNone(disagreement(name, CASES[name](self.dnn), RECORDING[name]))

    def convolution(self, *width: int) -> Convolution:
        """The same numbers each time."""
        self.dnn.random.seed(0)
        return Convolution(self.dnn, Shape((2, 2, *width), (3, 2, *[2] * len(width)), [1] * len(width)), F32, "first")

    def own(self, which: str, *width: int) -> list[float]:
        with self.miopen.expecting(0):
            return list(self.convolution(*width).legacy(which, preferred=[OWN[which]]).read())

    def test_convolutions(self) -> None:
        self.agree(r"graph (?!flipped|uneven|.*volume|many tiles).* (f32|f16|bf16) .*", 1, 252)
        self.agree(r"graph .*volume (f32|f16|bf16) first .*", 1, 18)

    def test_epilogues(self) -> None:
        self.agree(r"legacy (?!flipped).* f32 (first|last) forward", 1, 10)
        self.agree(r"fused (legacy|graph) (?!volume).* f32 .*", 1, 24)
        self.agree(r"activated .*", 1, 6)

    def test_legacy_algorithms(self) -> None:
        for which in PASSES:
            with self.miopen.expecting(1):
                actual = self.convolution(7).legacy(which, preferred=[PREFERRED[which]]).read()
            self.assertEqual(list(actual), self.own(which, 7))
            self.assertEqual(self.convolution(7).ranking(which, "Get%sAlgorithm_v7")[0][0], PREFERRED[which])
        self.assertEqual(self.miopen.plans, len(PASSES))

    def test_what_stays_with_our_kernels(self) -> None:
        self.agree(r"graph (flipped f32|uneven padding f32|volume f32|small f64) last forward", 0, 4)
        self.agree(r"legacy depthwise (f32 gapped|f16 first) forward", 0, 2)
        self.dnn.misalignment = 1
        self.agree(r"graph small f32 first forward", 0, 1)

    def test_a_convolution_that_it_lacks(self) -> None:
        self.miopen.refuses = True
        with self.miopen.expecting(0):
            self.assertEqual(list(self.convolution(8).graph("forward").read()), self.own("forward", 8))

    def test_a_deterministic_engine_follows(self) -> None:
        convolution, backend = self.convolution(9), Backend(self.dnn)
        plan = next(backend.plans([convolution.operation(backend, "filter")], frozenset({NONDETERMINISTIC})))
        with self.miopen.expecting(0):
            self.dnn("BackendExecute", plan, backend.variant_pack(plan))
        self.assertEqual(list(convolution.arrays["w"].read()), self.own("filter", 9))

    def test_without_memory_for_a_trial(self) -> None:
        """The stand-in then offers Winograd's method, and the engine must say so."""
        convolution, backend = self.convolution(1 << 18), Backend(self.dnn)
        free = gpu.created("cuMemGetInfo_v2", ctypes.byref(ctypes.c_size_t()))
        ballast = gpu.created("cuMemAlloc_v2", free - (1 << 21))
        self.addCleanup(gpu.driver, "cuMemFree_v2", ballast)
        operations = [convolution.operation(backend, "forward")]
        counts = [len(list(backend.plans(operations, frozenset(notes)))) for notes in ([], [WINOGRAD])]
        self.assertEqual((self.miopen.plans, counts[0] - counts[1]), (0, 1))

    def test_a_graph_calls_at_each_launch(self) -> None:
        """The shape is first seen during the capture, and the graph outlives the handle."""
        convolution, one = self.convolution(10, 3), F32.scalar(1)
        (x, w, y), before = convolution.operands("forward"), convolution.arrays["y"].read()
        with self.miopen.expecting(0), gpu.captured(self.dnn.stream) as launch:
            self.dnn(
                "ConvolutionForward", one, *x, *w, convolution.descriptor(), PREFERRED["forward"], None, 0, one, *y
            )
        sums = self.own("forward", 10, 3)
        self.dnn("Destroy")
        self.assertEqual((self.miopen.plans, convolution.arrays["y"].read()), (1, before))
        with self.miopen.expecting(2):
            launch()
            launch()
            self.assertEqual(
                list(convolution.arrays["y"].read()), [a + 2 * b for a, b in zip(before, sums, strict=True)]
            )

    def test_a_failure_is_reported(self) -> None:
        self.miopen.fails = True
        self.assertRaisesRegex(RefusedError, "ALLOC_FAILED", self.convolution(11).graph, "forward")

    def test_the_setting(self) -> None:
        with mock.patch.dict(os.environ, CUPRITE_DNN="own"):
            self.dnn = Dnn()
        self.agree("graph depthwise f32 first forward", 0, 1)
        with mock.patch.dict(os.environ, CUPRITE_DNN="miopen"):
            self.assertRaisesRegex(RefusedError, "NOT_INITIALIZED", Dnn)

    def test_a_gpu_without_rocblas_never_reaches_miopen(self) -> None:
        gpu.start(1)
        self.dnn = Dnn()
        self.agree("graph depthwise f32 first forward", 0, 1)
        self.assertEqual(self.miopen.plans, 0)


if __name__ == "__main__":
    unittest.main()
