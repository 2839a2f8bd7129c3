"""Numba's CUDA target against NumPy."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator"
import math
import unittest

import numpy
from numba import cuda, float32

TILE = 16


@cuda.jit
def product(left, right, out):
    a = cuda.shared.array((TILE, TILE), float32)
    b = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, left.shape[1], TILE):
        a[y, x], b[y, x] = left[row, start + x], right[start + y, column]
        cuda.syncthreads()
        for step in range(TILE):
            total += a[y, step] * b[step, x]
        cuda.syncthreads()
    out[row, column] = math.tanh(total / 10)


@cuda.jit
def histogram(values, counts):
    for place in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, values[place], 1)


class Numba(unittest.TestCase):
    def test_product(self) -> None:
        left, right = numpy.random.default_rng(0).standard_normal((2, 64, 64), numpy.float32)
        out = cuda.device_array_like(left)
        product[(4, 4), (TILE, TILE)](cuda.to_device(left), cuda.to_device(right), out)
        numpy.testing.assert_allclose(out.copy_to_host(), numpy.tanh(left @ right / 10), atol=1e-5)

    def test_histogram(self) -> None:
        values, counts = numpy.random.default_rng(0).integers(0, 50, 100_000), cuda.to_device(numpy.zeros(50, "int32"))
        histogram[256, 128](cuda.to_device(values), counts)
        self.assertEqual(counts.copy_to_host().tolist(), numpy.bincount(values).tolist())


if __name__ == "__main__":
    unittest.main()
