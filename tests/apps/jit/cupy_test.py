"""CuPy against NumPy."""

import unittest
from collections.abc import Callable
from typing import Any

import cupy
import numpy


def heat(arrays: Any, plate: Any) -> Any:
    for _ in range(20):
        plate = plate + 0.1 * sum(arrays.roll(plate, step, axis) - plate for step in (1, -1) for axis in (0, 1))
    return plate.std(axis=0)


class CuPy(unittest.TestCase):
    def check(self, function: Callable[[Any, Any], Any]) -> None:
        values = numpy.random.default_rng(0).standard_normal((96, 96), numpy.float32)
        expected = function(numpy, values)
        actual = function(cupy, cupy.asarray(values)).get()
        numpy.testing.assert_allclose(actual, expected, atol=1e-4 * abs(expected).max())

    def test_heat_equation(self) -> None:
        self.check(heat)

    def test_sort_scan_and_reduce(self) -> None:
        self.check(lambda arrays, values: arrays.sort(values.ravel()).cumsum() + values[values > 0].sum())

    def test_product(self) -> None:
        self.check(lambda arrays, values: arrays.tanh(values @ values.T / 10))

    def test_fft(self) -> None:
        self.check(lambda arrays, values: arrays.fft.fft2(values))

    def test_solve(self) -> None:
        self.check(lambda arrays, values: arrays.linalg.solve(values + 30 * arrays.eye(96), values))

    def test_random_numbers(self) -> None:
        draws = cupy.random.standard_normal(1 << 16).get()
        numpy.testing.assert_allclose([draws.mean(), draws.std()], [0, 1], atol=0.02)

    def test_raw_kernel(self) -> None:
        source = "template <int N> __global__ void scale(int *out) { out[threadIdx.x] = N * threadIdx.x; }"
        out = cupy.empty(64, cupy.int32)
        cupy.RawModule(code=source, name_expressions=["scale<3>"]).get_function("scale<3>")((1,), (64,), (out,))
        self.assertEqual(out.tolist(), list(range(0, 192, 3)))


if __name__ == "__main__":
    unittest.main()
