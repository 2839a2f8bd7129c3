"""cuFFT over a stand-in for rocFFT, against the definition of the transform."""

import ctypes
import unittest
from itertools import product

import cufft_test
import gpu
import stand_in
from cufft_test import C2C, FILLER, FORWARD, INVERSE, Layout, Transform, fft
from gpu import F16, F32, F64

EXEC_FAILED = 6


class Forwarding(cufft_test.FourierTest):
    def setUp(self) -> None:
        super().setUp()
        self.rocfft = stand_in.fresh("librocfft.so.0")

    def test_transforms(self) -> None:
        shapes = [[1], [30], [5, 8], [4, 3, 7]]
        for sizes, form, kind, sign, in_place in product(
            shapes, ["CC", "RC"], [F32, F64], [FORWARD, INVERSE], [False, True]
        ):
            with self.rocfft.expecting(1):
                self.check(Transform(sizes, form, kind, 2, sign, in_place))

    def test_only_the_basic_layout_is_forwarded(self) -> None:
        with self.rocfft.expecting(1):
            self.check(Transform([16], "RC", batches=4, layouts=(Layout([16], 1, 16), Layout([9], 1, 9))))
        for form in ("CC", "RC"):
            with self.rocfft.expecting(0):
                self.check(Transform([16], form, batches=4, layouts=(Layout([16], 1, 17), Layout([16], 1, 16))))
                self.check(Transform([10], form, batches=4, layouts=(Layout([10], 4, 1), Layout([10], 2, 25))))
                self.check(Transform([5, 6], form, F64, 2, layouts=(Layout([5, 8], 3, 130), Layout([7, 6], 1, 50))))

    def test_what_stays_with_our_kernels(self) -> None:
        with self.rocfft.expecting(0):
            self.check(Transform([8], "CR"))
            self.check(Transform([8], kind=F16))
            self.rocfft.refuses = True
            self.check(Transform([8]))

    def test_a_graph_calls_at_each_launch(self) -> None:
        def execute(transform: Transform, source: int, target: int) -> None:
            handle, stream = ctypes.c_int(), gpu.Stream()
            self.assertEqual(
                [fft("Plan1d", ctypes.byref(handle), 9, C2C, 1), fft("SetStream", handle, stream.stream)], [0, 0]
            )
            with self.rocfft.expecting(0), stream.captured() as launch:
                self.assertEqual(fft("ExecC2C", handle, source, target, transform.sign), 0)
            self.assertEqual(gpu.download(target, 4), F32.scalar(FILLER))
            launch()
            launch()

        self.check(Transform([9]), execute)
        self.assertEqual((self.rocfft.plans, self.rocfft.runs), (1, 2))

    def test_plans_share_their_work_memory(self) -> None:
        source, target = gpu.upload(bytes(1 << 16)), gpu.upload(bytes(1 << 16))
        free_bytes = set()
        for _ in range(40):
            handle = ctypes.c_int()
            self.assertEqual(fft("Plan1d", ctypes.byref(handle), 2, C2C, 4096), 0)
            self.assertEqual(fft("ExecC2C", handle, source, target, FORWARD), 0)
            gpu.driver("cuCtxSynchronize")
            free_bytes.add(gpu.created("cuMemGetInfo_v2", ctypes.byref(ctypes.c_size_t())))
        self.assertEqual(len(free_bytes), 1)

    def test_a_failure_is_reported(self) -> None:
        handle, data = ctypes.c_int(), gpu.upload(bytes(64))
        self.rocfft.fails = True
        self.assertEqual(fft("Plan1d", ctypes.byref(handle), 4, C2C, 1), 0)
        self.assertEqual(fft("ExecC2C", handle, data, data, FORWARD), EXEC_FAILED)


if __name__ == "__main__":
    unittest.main()
