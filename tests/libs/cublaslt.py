"""cuBLASLt through ctypes, with its descriptors made from plain values."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gpu

POINTER_MODE, TRANSA, TRANSB, EPILOGUE, BIAS, BIAS_STRIDE = 2, 3, 4, 7, 8, 10
AUXILIARY, AUXILIARY_LD, MULTIPROCESSORS, A_SCALE, B_SCALE, C_SCALE, D_SCALE = 11, 12, 15, 17, 18, 19, 20
LARGEST, BIAS_TYPE = 21, 26
NARROW_ATTRIBUTES = {POINTER_MODE, TRANSA, TRANSB, EPILOGUE, MULTIPROCESSORS, BIAS_TYPE}
PLAIN, RELU, ADD_BIAS, GELU, GELU_AUX = 1, 2, 4, 32, 160
WORKSPACE_BYTES = 1 << 22


@dataclass
class Layout:
    kind: gpu.Type
    rows: int
    columns: int
    leading: int
    by_rows: bool = False
    batches: int = 1
    stride: int = 0
    has_pointers: bool = False


@dataclass
class Operation:
    """The call's arguments after C and D are the values of the attributes in `pointers`."""

    compute: int
    factors: gpu.Type
    layouts: Sequence[Layout]
    attributes: Mapping[int, int] = field(default_factory=dict)
    pointers: Sequence[int] = ()


class Lt(gpu.Blas):
    """Uses a cuBLAS handle for cuBLASLt, as PyTorch does, and keeps that handle's settings for the descriptors."""

    def __init__(self, soname: str = "libcublasLt.so.13") -> None:
        self.lt = ctypes.CDLL(soname)
        self.settings: dict[str, Any] = {}
        super().__init__()
        self.workspace = gpu.created("cuMemAlloc_v2", WORKSPACE_BYTES)

    def __call__(self, name: str, *arguments: Any) -> int:
        if name in ("Matmul", "MatrixTransform"):
            return self.matmul(*arguments) if name == "Matmul" else self.transform(*arguments)
        self.settings[name] = arguments
        return super().__call__(name, *arguments)

    def make(self, stem: str, arguments: Sequence[int], attributes: Mapping[int, Any]) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        statuses = [gpu.call(self.lt, f"cublasLt{stem}Create", ctypes.byref(made), *arguments)]
        for key, value in attributes.items():
            pointer = ctypes.byref(value)
            statuses.append(gpu.call(self.lt, f"cublasLt{stem}SetAttribute", made, key, pointer, ctypes.sizeof(value)))
        if any(statuses):
            raise RuntimeError(f"making a {stem} gave {statuses}")
        return made

    def layout(self, layout: Layout) -> ctypes.c_void_p:
        attributes: dict[int, Any] = {1: ctypes.c_int32(layout.by_rows), 5: ctypes.c_int32(layout.batches)}
        attributes |= {6: ctypes.c_int64(layout.stride), 8: ctypes.c_int32(layout.has_pointers)}
        return self.make("MatrixLayout", [layout.kind.code, layout.rows, layout.columns, layout.leading], attributes)

    def matmul(self, operation: Operation, *arguments: Any) -> int:
        alpha, a, b, beta, c, d, *pointers = arguments
        values = {**operation.attributes, **dict(zip(operation.pointers, pointers, strict=True))}
        for key, setting in [(POINTER_MODE, "SetPointerMode_v2"), (MULTIPROCESSORS, "SetSmCountTarget")]:
            values[key] = self.settings.get(setting, [0])[0]
        attributes = {
            key: (ctypes.c_int32 if key in NARROW_ATTRIBUTES else ctypes.c_int64)(values[key]) for key in values
        }
        description = self.make("MatmulDesc", [operation.compute, operation.factors.code], attributes)
        layouts = [self.layout(layout) for layout in operation.layouts]
        preference = self.make("MatmulPreference", [], {1: ctypes.c_int64(WORKSPACE_BYTES)})
        result, count = ctypes.create_string_buffer(96), ctypes.c_int()
        search = [self.handle, description, *layouts, preference, 1, result, ctypes.byref(count)]
        if status := gpu.call(self.lt, "cublasLtMatmulAlgoGetHeuristic", *search):
            return status
        operands = [alpha, a, layouts[0], b, layouts[1], beta, c, layouts[2], d, layouts[3]]
        tail = [result, self.workspace, WORKSPACE_BYTES, self.stream]
        return gpu.call(self.lt, "cublasLtMatmul", self.handle, description, *operands, *tail)

    def transform(self, operation: Operation, *arguments: Any) -> int:
        alpha, a, beta, b, c = arguments
        attributes = {key - 1: ctypes.c_int32(value) for key, value in operation.attributes.items()}
        description = self.make("MatrixTransformDesc", [operation.factors.code], attributes)
        layouts = [self.layout(layout) for layout in operation.layouts]
        operands = [alpha, a, layouts[0], beta, b, layouts[1], c, layouts[2]]
        return gpu.call(self.lt, "cublasLtMatrixTransform", self.handle, description, *operands, self.stream)
