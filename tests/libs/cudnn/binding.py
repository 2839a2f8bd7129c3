"""cuDNN through ctypes, whichever the loader finds: Cuprite's or NVIDIA's."""

import ctypes
import math
import random
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import gpu
from gpu import BF16, F16, F32, F64, Type

INCLUDE = Path(__file__).resolve().parents[3] / "include/cudnn"
# tests/abi holds these numbers to NVIDIA's.
CONSTANTS = {name: int(value) for name, value in re.findall(r"CUDNN_(\w+) = (\d+)", (INCLUDE / "types.h").read_text())}
ATTRIBUTES = {
    name: (int(number), CONSTANTS[f"TYPE_{kind}"])
    for name, number, kind in re.findall(r"E\((\w+), (\d+), \w+, (\w+),", (INCLUDE / "attributes.def").read_text())
}
TYPES = {F32: "DATA_FLOAT", F64: "DATA_DOUBLE", F16: "DATA_HALF", BF16: "DATA_BFLOAT16"}
# The numerical notes of engines that round more than the others: conversion, narrow sums, FFT and Winograd.
INEXACT_NOTES = frozenset({1, 2, 3, 5})
TENSOR_CORE_NOTE = 0  # which for f32 means TF32
NUMBERS = [byte % 5 - 2 for byte in random.Random(1).randbytes(65521)]


class RefusedError(Exception):
    """Its arguments are the name of the status, without the details that cuDNN 9 adds, and the function."""


@cache
def packed_numbers(kind: Type) -> bytes:
    return kind.pack(NUMBERS)


def integers(values: Sequence[int]) -> bytes:
    return gpu.I32.pack(values)


def computed(kind: Type) -> Type:
    return F64 if kind is F64 else F32


@dataclass
class Array:
    kind: Type
    sizes: Sequence[int]
    strides: Sequence[int]
    address: int
    span: int  # in elements, with the gaps

    def read(self) -> Sequence[float]:
        return self.kind.unpack(gpu.download(self.address, self.span * self.kind.size))


def strides_of(sizes: Sequence[int], layout: str) -> list[int]:
    """The layout has the channels `first` or `last`, or is `gapped`: first, with room after every row and plane."""
    order = [0, *range(2, len(sizes)), 1] if layout == "last" else range(len(sizes))
    strides, stride = [0] * len(sizes), 1
    for axis in reversed(order):
        strides[axis] = stride
        stride *= sizes[axis] + (layout == "gapped")
    return strides


class Dnn:
    """A handle with a stream of its own. A string among the arguments of a call stands for that constant."""

    def __init__(self, soname: str = "libcudnn.so.9") -> None:
        self.library = ctypes.CDLL(soname)
        self.library.cudnnGetErrorString.restype = ctypes.c_char_p
        self.handle = self.created("Create")
        self.stream = gpu.created("cuStreamCreate", 1)
        self("SetStream", self.stream)
        self.allocations: list[int] = []
        self.random = random.Random(0)
        self.misalignment = 0  # the elements before each array in its allocation

    def call(self, name: str, *arguments: Any) -> None:
        def convert(argument: Any) -> Any:
            if isinstance(argument, float):
                return ctypes.c_double(argument)
            return CONSTANTS[argument] if isinstance(argument, str) else argument

        if status := gpu.call(self.library, f"cudnn{name}", *map(convert, arguments)):
            text = self.library.cudnnGetErrorString(status).decode()
            raise RefusedError(re.sub(r"CUDNN_STATUS_(BAD_PARAM|NOT_SUPPORTED).*", r"\1", text), name)

    def __call__(self, name: str, *arguments: Any) -> None:
        self.call(name, self.handle, *arguments)

    def created(self, name: str, *arguments: Any) -> int:
        """What a function writes to its last argument."""
        output = ctypes.c_uint64()
        self.call(name, *arguments, ctypes.byref(output))
        return output.value

    def descriptor(self, kind: str, setter: str, *arguments: Any) -> int:
        descriptor = self.created(f"Create{kind}Descriptor")
        self.call(f"Set{kind}{setter}", descriptor, *arguments)
        return descriptor

    def begin(self, name: str) -> None:
        """Frees all memory. The numbers that follow depend only on the name."""
        while self.allocations:
            gpu.driver("cuMemFree_v2", self.allocations.pop())
        self.random.seed(zlib.crc32(name.encode()))

    def upload(self, data: bytes) -> int:
        self.allocations.append(gpu.upload(data))
        return self.allocations[-1]

    def workspace(self, size: int) -> tuple[int, int]:
        """Full of NaN, so that reading what was not written shows."""
        self.allocations.append(gpu.created("cuMemAlloc_v2", size + 1))
        gpu.driver("cuMemsetD8_v2", self.allocations[-1], 255, size + 1)
        gpu.driver("cuCtxSynchronize")
        return self.allocations[-1], size

    def array(self, kind: Type, sizes: Sequence[int], layout: str = "first", among: Sequence[float] = ()) -> Array:
        """Small integers, or else values drawn from `among`."""
        strides = strides_of(sizes, layout)
        span = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
        if among:
            data = kind.pack(self.random.choices(among, k=span))
        else:
            data = packed_numbers(kind)[self.random.randrange(1000) * kind.size :]
            data = (data * math.ceil(span * kind.size / len(data)))[: span * kind.size]
        skipped = self.misalignment * kind.size
        return Array(kind, sizes, strides, self.upload(bytes(skipped) + data) + skipped, span)

    def shape(self, array: Array) -> int:
        layout = len(array.sizes), integers(array.sizes), integers(array.strides)
        return self.descriptor("Tensor", "NdDescriptor", TYPES[array.kind], *layout)

    def tensor(self, array: Array) -> tuple[int, int]:
        return self.shape(array), array.address

    def filter(self, array: Array) -> tuple[int, int]:
        layout = "TENSOR_NCHW" if array.strides == strides_of(array.sizes, "first") else "TENSOR_NHWC"
        shape = TYPES[array.kind], layout, len(array.sizes), integers(array.sizes)
        return self.descriptor("Filter", "NdDescriptor", *shape), array.address

    def activation(self, mode: str, coefficient: float = 0.0, nan: str = "NOT_PROPAGATE_NAN") -> int:
        return self.descriptor("Activation", "Descriptor", f"ACTIVATION_{mode}", nan, coefficient)


class Backend:
    """The backend API."""

    def __init__(self, dnn: Dnn) -> None:
        self.dnn = dnn
        self.addresses: dict[int, int] = {}
        self.precision = F32  # of the operations' factors: that of the last tensor

    def empty(self, kind: str) -> int:
        return self.dnn.created("BackendCreateDescriptor", f"BACKEND_{kind}_DESCRIPTOR")

    def node(self, kind: str, prefix: str = "", /, **attributes: Any) -> int:
        """A finalised descriptor. The attributes are named without the prefix, which is the kind's unless given."""
        descriptor = self.empty(kind)
        for name, value in attributes.items():
            number, code = ATTRIBUTES[f"{prefix or kind}_{name.upper()}"]
            items = value if isinstance(value, list | tuple) else [value]
            values = [CONSTANTS[item] if isinstance(item, str) else item for item in items]
            if code != CONSTANTS["TYPE_DOUBLE"]:
                data = gpu.I64.pack(values)
            elif self.precision is F32 and kind.startswith("OPERATION"):
                code, data = CONSTANTS["TYPE_FLOAT"], F32.pack(values)
            else:
                data = F64.pack(values)
            self.dnn.call("BackendSetAttribute", descriptor, number, code, len(values), data)
        self.dnn.call("BackendFinalize", descriptor)
        return descriptor

    def get(self, descriptor: int, name: str, places: Any) -> list[int]:
        count = ctypes.c_int64()
        self.dnn.call("BackendGetAttribute", descriptor, *ATTRIBUTES[name], len(places), ctypes.byref(count), places)
        return list(places[: count.value])

    def children(self, descriptor: int, name: str, kind: str, most: int) -> list[int]:
        return self.get(descriptor, name, (ctypes.c_int64 * most)(*(self.empty(kind) for _ in range(most))))

    def tensor(self, array: Array, is_virtual: bool = False) -> int:
        number, self.precision = self.dnn.random.getrandbits(30), computed(array.kind)
        if not is_virtual:
            self.addresses[number] = array.address
        return self.node(
            "TENSOR",
            data_type=TYPES[computed(array.kind) if is_virtual else array.kind],
            dimensions=array.sizes,
            strides=array.strides,
            unique_id=number,
            byte_alignment=math.gcd(array.address, 16),
            is_virtual=is_virtual,
        )

    def pointwise(self, mode: str, settings: dict[str, float], **operands: Any) -> int:
        how = self.node("POINTWISE", mode=f"POINTWISE_{mode}", math_prec="DATA_FLOAT", **settings)
        return self.node("OPERATION_POINTWISE", pw_descriptor=how, **operands)

    def plans(self, operations: list[int], avoided: frozenset[int] = INEXACT_NOTES) -> Iterator[int]:
        """The execution plans that the heuristics offer, in their order, but for those with one of these notes."""
        graph = self.node("OPERATIONGRAPH", handle=self.dnn.handle, ops=operations)
        for mode in (0, "HEUR_MODE_FALLBACK"):
            heuristics = self.node("ENGINEHEUR", operation_graph=graph, mode=mode)
            for configuration in self.children(heuristics, "ENGINEHEUR_RESULTS", "ENGINECFG", 20):
                (engine,) = self.children(configuration, "ENGINECFG_ENGINE", "ENGINE", 1)
                notes = self.get(engine, "ENGINE_NUMERICAL_NOTE", (ctypes.c_int32 * 16)())
                with suppress(RefusedError):
                    if avoided.isdisjoint(notes):
                        yield self.node("EXECUTION_PLAN", handle=self.dnn.handle, engine_config=configuration)

    def variant_pack(self, plan: int) -> int:
        (size,) = self.get(plan, "EXECUTION_PLAN_WORKSPACE_SIZE", (ctypes.c_int64 * 1)())
        operands = {"unique_ids": list(self.addresses), "data_pointers": list(self.addresses.values())}
        return self.node("VARIANT_PACK", workspace=self.dnn.workspace(size)[0], **operands)

    def run(self, operations: list[int]) -> None:
        plan = next(self.plans(operations), None)
        if plan is None:
            raise RefusedError("NOT_SUPPORTED", "no engine")
        self.dnn("BackendExecute", plan, self.variant_pack(plan))
