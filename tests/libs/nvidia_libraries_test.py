"""NVIDIA's own cuRAND, cuSOLVER and cuSPARSE, which run as they are under `cuprite run`."""

import ctypes
import random
import unittest
from collections.abc import Sequence
from operator import mul
from typing import Any

import gpu
from gpu import F32, F64, I32, LOWER, N

SIZE = 12
GENERATORS = {"XORWOW": 101, "MRG32k3a": 121, "MTGP32": 141, "Philox": 161, "Sobol": 201}


class LibraryTest(unittest.TestCase):
    name, major = "", 0

    def setUp(self) -> None:
        gpu.start()
        self.library, self.random = ctypes.CDLL(f"lib{self.name}.so.{self.major}"), random.Random(0)

    def must(self, function: str, *arguments: Any) -> None:
        self.assertEqual(gpu.call(self.library, self.name + function, *arguments), 0, function)

    def created(self, function: str, *arguments: Any) -> int:
        """What a function writes to its first argument."""
        output = ctypes.c_uint64()
        self.must(function, ctypes.byref(output), *arguments)
        return output.value

    def workspace(self, function: str, *arguments: Any) -> tuple[int, int]:
        """The size is the function's last argument, in elements or in bytes."""
        size = ctypes.c_uint64()
        self.must(function, *arguments, ctypes.byref(size))
        return gpu.created("cuMemAlloc_v2", size.value * F64.size + 1), size.value

    def assert_close(self, actual: Sequence[float], expected: Sequence[float], tolerance: float = 1e-11) -> None:
        self.assertLess(max(abs(a - b) for a, b in zip(actual, expected, strict=True)), tolerance)


def doubles(address: int, count: int) -> Sequence[float]:
    return F64.unpack(gpu.download(address, count * F64.size))


class Random(LibraryTest):
    """The library's generators for the host give the same sequences."""

    name, major = "curand", 10
    COUNT = 10000

    def both(self, kind: int, function: str, *parameters: Any) -> tuple[bytes, bytes]:
        on_device, on_host = gpu.upload(bytes(4 * self.COUNT)), ctypes.create_string_buffer(4 * self.COUNT)
        for creation, output in (("CreateGenerator", on_device), ("CreateGeneratorHost", on_host)):
            self.must(function, self.created(creation, kind), output, self.COUNT, *parameters)
        return gpu.download(on_device, len(on_host)), on_host.raw

    def test_bits(self) -> None:
        for name, kind in GENERATORS.items():
            actual, expected = self.both(kind, "Generate")
            self.assertTrue(actual == expected and any(actual), name)

    def test_normal_numbers(self) -> None:
        actual, expected = self.both(GENERATORS["Philox"], "GenerateNormal", ctypes.c_float(1), ctypes.c_float(2))
        self.assert_close(F32.unpack(actual), F32.unpack(expected), 1e-3)


class Solver(LibraryTest):
    name, major = "cusolver", 12

    def setUp(self) -> None:
        """The matrix is symmetric and positive definite."""
        super().setUp()
        half = [[self.random.uniform(-1, 1) for _ in range(SIZE)] for _ in range(SIZE)]
        self.rows = [[half[i][j] + half[j][i] + SIZE * (i == j) for j in range(SIZE)] for i in range(SIZE)]
        self.matrix = gpu.upload(F64.pack([value for row in self.rows for value in row])), SIZE
        self.vector, self.status = gpu.upload(F64.pack(range(SIZE))), gpu.upload(I32.pack([-1]))
        self.handle = self.created("DnCreate")

    def times(self, vector: Sequence[float]) -> list[float]:
        self.assertEqual(gpu.download(self.status, 4), bytes(4))
        return [sum(map(mul, row, vector)) for row in self.rows]

    def test_lu(self) -> None:
        head, pivots = (self.handle, SIZE, SIZE, *self.matrix), gpu.upload(bytes(4 * SIZE))
        self.must("DnDgetrf", *head, self.workspace("DnDgetrf_bufferSize", *head)[0], pivots, self.status)
        self.must("DnDgetrs", self.handle, N, SIZE, 1, *self.matrix, pivots, self.vector, SIZE, self.status)
        self.assert_close(self.times(doubles(self.vector, SIZE)), range(SIZE))

    def test_cholesky(self) -> None:
        head = self.handle, LOWER, SIZE, *self.matrix
        self.must("DnDpotrf", *head, *self.workspace("DnDpotrf_bufferSize", *head), self.status)
        self.must("DnDpotrs", self.handle, LOWER, SIZE, 1, *self.matrix, self.vector, SIZE, self.status)
        self.assert_close(self.times(doubles(self.vector, SIZE)), range(SIZE))

    def test_eigenvectors(self) -> None:
        with_vectors = 1
        head = self.handle, with_vectors, LOWER, SIZE, *self.matrix, self.vector
        self.must("DnDsyevd", *head, *self.workspace("DnDsyevd_bufferSize", *head), self.status)
        for i, value in enumerate(doubles(self.vector, SIZE)):
            vector = doubles(self.matrix[0] + i * SIZE * F64.size, SIZE)
            self.assertAlmostEqual(sum(map(mul, vector, vector)), 1)
            self.assert_close(self.times(vector), [value * part for part in vector])


class Sparse(LibraryTest):
    name, major = "cusparse", 12

    def test_a_matrix_times_a_vector(self) -> None:
        size, narrow_indices = 300, 2
        rows = [sorted(self.random.sample(range(size), i % 40)) for i in range(size)]
        columns = [column for row in rows for column in row]
        starts = [sum(map(len, rows[:i])) for i in range(size + 1)]
        arrays = map(gpu.upload, (I32.pack(starts), I32.pack(columns), F64.pack([j % 5 for j in columns])))
        matrix = self.created(
            "CreateCsr", size, size, len(columns), *arrays, narrow_indices, narrow_indices, 0, F64.code
        )
        addresses = [gpu.upload(F64.pack(range(size))) for _ in "xy"]
        x, y = (self.created("CreateDnVec", size, address, F64.code) for address in addresses)
        head = self.created("Create"), N, F64.scalar(2), matrix, x, F64.scalar(-1), y, F64.code, 0
        self.must("SpMV", *head, self.workspace("SpMV_bufferSize", *head)[0])
        self.assert_close(
            doubles(addresses[1], size), [2 * sum(j % 5 * j for j in row) - i for i, row in enumerate(rows)]
        )


if __name__ == "__main__":
    unittest.main()
