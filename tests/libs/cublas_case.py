"""One call of cuBLAS with its operands, and a digest of all that it may have written.

Operands are small integers, so that most results are exact in any order of summation. Padding and the parts of a matrix
that a routine must not touch hold such numbers too, and are in the digest.
"""

import ctypes
import math
import random
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from operator import mul
from typing import Any

import gpu
from gpu import Type

POOL = 1 << 18
NAN_WEIGHT = 12345.0
generator = random.Random(1)
NUMBERS = [byte % 5 - 2 for byte in generator.randbytes(POOL)]
WEIGHTS = [1 + byte / 256 for byte in generator.randbytes(POOL)]


@cache
def packed_numbers(kind: Type) -> bytes:
    return kind.pack(NUMBERS)


@dataclass
class Data:
    """Device memory. With `step`, the argument is an array of pointers that far apart, in reverse order."""

    kind: Type
    contents: bytes | int  # or a number of random elements
    step: int = 0
    offset: int = 0  # elements before the pointer
    on_host: bool = False
    is_scalar: bool = False  # on the host or the device, as the pointer mode says


def scalar(kind: Type, value: complex) -> Data:
    return Data(kind, kind.scalar(value), is_scalar=True)


def values(kind: Type, parts: Sequence[float], **options: Any) -> Data:
    return Data(kind, kind.pack(parts), **options)


def not_numbers(kind: Type, count: int) -> Data:
    return Data(kind, kind.scalar(complex(math.nan, math.nan)) * count)


@dataclass
class Case:
    group: str
    function: str
    label: str
    arguments: Sequence[object]  # integers, Data or None
    exact: bool = True
    on_device: bool = False  # the pointer mode; such a call is also captured, and runs as a graph
    tolerance: float = 3e-6  # of the operands' norm, unless it is exact

    @property
    def name(self) -> str:
        return f"{self.function} {self.label}{' device' * self.on_device}"


@dataclass
class Digest:
    status: int
    total: float
    norm: float


class Run:
    """The memory of one case."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.random = random.Random(zlib.crc32(case.name.encode()))
        self.allocations: list[int] = []
        self.placed: dict[int, tuple[Data, Any, int]] = {}

    def upload(self, data: bytes) -> int:
        self.allocations.append(gpu.upload(data))
        return self.allocations[-1]

    def place(self, data: Data) -> tuple[Data, Any, int]:
        contents = data.contents
        if isinstance(contents, int):
            first = self.random.randrange(1000) * data.kind.size
            contents = packed_numbers(data.kind)[first : first + (data.offset + contents) * data.kind.size]
        if data.on_host or (data.is_scalar and not self.case.on_device):
            return data, ctypes.create_string_buffer(contents, len(contents)), len(contents)
        return data, self.upload(contents), len(contents)

    def argument(self, data: object) -> Any:
        if not isinstance(data, Data):
            return data
        if id(data) not in self.placed:
            self.placed[id(data)] = self.place(data)
        _, memory, size = self.placed[id(data)]
        if not isinstance(memory, int):
            return memory
        first = memory + data.offset * data.kind.size
        if not data.step:
            return first
        return self.upload(gpu.I64.pack(range(first, memory + size, data.step * data.kind.size)[::-1]))

    def digest(self, status: int) -> Digest:
        total = norm = 0.0
        for number, (data, memory, size) in enumerate(self.placed.values()):
            parts = data.kind.unpack(gpu.download(memory, size) if isinstance(memory, int) else memory.raw)
            if not math.isfinite(sum(parts)):
                parts = [part if math.isfinite(part) else NAN_WEIGHT * (1 + math.isinf(part)) for part in parts]
            total += math.fsum(map(mul, parts, WEIGHTS[number : number + len(parts)]))
            norm += math.hypot(*parts)
        return Digest(status, total, norm)


def run(blas: gpu.Blas, case: Case) -> Digest:
    memory = Run(case)
    arguments = [memory.argument(argument) for argument in case.arguments]
    blas.must("SetPointerMode_v2", int(case.on_device))
    if case.on_device:
        with blas.captured() as launch:
            status = blas(case.function, *arguments)
        launch()
    else:
        status = blas(case.function, *arguments)
    digest = memory.digest(status)
    for address in memory.allocations:
        gpu.driver("cuMemFree_v2", address)
    return digest
