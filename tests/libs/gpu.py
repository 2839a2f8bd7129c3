"""The driver and cuBLAS through ctypes, whichever the loader finds: Cuprite's or NVIDIA's."""

import ctypes
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

N, T, C = 0, 1, 2
LOWER, UPPER = 0, 1
LEFT, RIGHT = 0, 1
HOST_POINTERS, DEVICE_POINTERS = 0, 1
COMPUTE_16F, COMPUTE_32F, COMPUTE_64F, COMPUTE_32I = 64, 68, 70, 72
DEFAULT_ALGORITHM = -1

FP8_VALUES = {
    "E": [256 * struct.unpack("e", struct.pack("H", code >> 7 << 15 | code % 128 << 7))[0] for code in range(256)],
    "F": [struct.unpack("e", bytes([0, code]))[0] for code in range(256)],
}


@dataclass(frozen=True)
class Type:
    letter: str
    code: int  # cudaDataType
    format: str  # of the struct module, for one part
    parts: int = 1

    @property
    def size(self) -> int:
        return struct.calcsize(self.format) * self.parts

    @property
    def real(self) -> "Type":
        return {"C": F32, "Z": F64}.get(self.letter, self)

    def pack(self, parts: Sequence[float]) -> bytes:
        if self is BF16:
            return b"".join(struct.pack("f", part)[2:] for part in parts)
        if self.letter in FP8_VALUES:
            return bytes(map(FP8_VALUES[self.letter].index, parts))
        return struct.pack(f"{len(parts)}{self.format}", *(map(int, parts) if self.format in "biq" else parts))

    def unpack(self, data: bytes) -> Sequence[float]:
        if self.letter in FP8_VALUES:
            return [FP8_VALUES[self.letter][code] for code in data]
        parts = struct.unpack(f"{len(data) // struct.calcsize(self.format)}{self.format}", data)
        return F32.unpack(struct.pack(f"{len(parts)}I", *(part << 16 for part in parts))) if self is BF16 else parts

    def scalar(self, value: complex) -> bytes:
        return self.pack([value.real, value.imag][: self.parts])


F32, F64, C32, C64 = Type("S", 0, "f"), Type("D", 1, "d"), Type("C", 4, "f", 2), Type("Z", 5, "d", 2)
F16, BF16, I8, I32, I64 = (
    Type("H", 2, "e"),
    Type("T", 14, "H"),
    Type("B", 3, "b"),
    Type("I", 10, "i"),
    Type("L", 24, "q"),
)
E4M3, E5M2 = Type("E", 28, "B"), Type("F", 29, "B")

driver_library = ctypes.CDLL("libcuda.so.1")


def call(library: ctypes.CDLL, name: str, *arguments: Any) -> int:
    """Every integer is passed in 64 bits, which also suits a parameter of 32."""
    words = (ctypes.c_int64(argument) if isinstance(argument, int) else argument for argument in arguments)
    return int(library[name](*words))


def driver(name: str, *arguments: Any) -> None:
    if result := call(driver_library, name, *arguments):
        raise RuntimeError(f"{name} gave {result}")


def created(name: str, *arguments: Any) -> int:
    """What a function of the driver writes to its first argument."""
    output = ctypes.c_uint64()
    driver(name, ctypes.byref(output), *arguments)
    return output.value


def start(device: int = 0) -> None:
    driver("cuInit", 0)
    driver("cuCtxSetCurrent", created("cuDevicePrimaryCtxRetain", device))


def upload(data: bytes) -> int:
    address = created("cuMemAlloc_v2", max(len(data), 1))
    driver("cuMemcpyHtoD_v2", address, data, len(data))
    driver("cuCtxSynchronize")
    return address


def download(address: int, size: int) -> bytes:
    data = ctypes.create_string_buffer(size)
    driver("cuCtxSynchronize")
    driver("cuMemcpyDtoH_v2", data, address, size)
    return data.raw


@contextmanager
def captured(stream: int) -> Iterator[Callable[[], None]]:
    """Captures the calls within. Afterwards, the function that it gave launches their graph."""
    executables: list[int] = []
    driver("cuStreamBeginCapture_v2", stream, 0)
    yield lambda: driver("cuGraphLaunch", executables[0], stream)
    graph = ctypes.c_void_p()
    driver("cuStreamEndCapture", stream, ctypes.byref(graph))
    executables.append(created("cuGraphInstantiateWithFlags", graph, 0))


class Stream:
    def __init__(self) -> None:
        self.stream = created("cuStreamCreate", 1)

    def captured(self) -> AbstractContextManager[Callable[[], None]]:
        return captured(self.stream)


class Blas(Stream):
    """A handle with a stream of its own."""

    def __init__(self, soname: str = "libcublas.so.13") -> None:
        self.library = ctypes.CDLL(soname)
        self.handle = ctypes.c_void_p()
        if status := call(self.library, "cublasCreate_v2", ctypes.byref(self.handle)):
            raise RuntimeError(f"cublasCreate gave {status}")
        super().__init__()
        self.must("SetStream_v2", self.stream)

    def __call__(self, name: str, *arguments: Any) -> int:
        return call(self.library, f"cublas{name}", self.handle, *arguments)

    def must(self, name: str, *arguments: Any) -> None:
        if status := self(name, *arguments):
            raise RuntimeError(f"cublas{name} gave {status}")
