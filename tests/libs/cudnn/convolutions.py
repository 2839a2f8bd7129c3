"""Convolutions through the legacy and the backend API. Their operands are small integers, so the sums are exact."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from binding import TYPES, Array, Backend, Dnn, RefusedError, computed, integers
from gpu import Type

# A pass's name in the legacy API and in the backend's, and its operands in the legacy order.
PASSES = {
    "forward": ("Forward", "FORWARD", "FORWARD", "xwy"),
    "data": ("BackwardData", "BACKWARD_DATA", "BWD_DATA", "wyx"),
    "filter": ("BackwardFilter", "BACKWARD_FILTER", "BWD_FILTER", "xyw"),
}


@dataclass
class Shape:
    x: Sequence[int]
    w: Sequence[int]
    paddings: Sequence[int] = ()
    strides: Sequence[int] = ()
    dilations: Sequence[int] = ()
    end_paddings: Sequence[int] = ()
    mode: str = "CROSS_CORRELATION"

    def __post_init__(self) -> None:
        rank = len(self.x) - 2
        self.paddings = self.paddings or [0] * rank
        self.end_paddings = self.end_paddings or self.paddings
        self.strides = self.strides or [1] * rank
        self.dilations = self.dilations or [1] * rank

    @property
    def y(self) -> list[int]:
        axes = zip(self.x[2:], self.w[2:], self.paddings, self.end_paddings, self.strides, self.dilations, strict=True)
        sizes = [(size + start + end - (taps - 1) * gap - 1) // step + 1 for size, taps, start, end, step, gap in axes]
        return [self.x[0], self.w[0], *sizes]


class Convolution:
    def __init__(self, dnn: Dnn, shape: Shape, kind: Type, layout: str) -> None:
        self.dnn, self.shape, self.kind = dnn, shape, kind
        self.arrays = {
            "x": dnn.array(kind, shape.x, layout),
            "w": dnn.array(kind, shape.w, "last" if layout == "last" else "first"),
            "y": dnn.array(kind, shape.y, layout),
        }

    def descriptor(self) -> int:
        shape = self.shape
        axes = map(integers, (shape.paddings, shape.strides, shape.dilations))
        precision = TYPES[computed(self.kind)]
        descriptor = self.dnn.descriptor("Convolution", "NdDescriptor", len(shape.x) - 2, *axes, shape.mode, precision)
        self.dnn.call("SetConvolutionGroupCount", descriptor, shape.x[1] // shape.w[1])
        return descriptor

    def operands(self, which: str) -> list[tuple[int, int]]:
        return [(self.dnn.filter if name == "w" else self.dnn.tensor)(self.arrays[name]) for name in PASSES[which][3]]

    def algorithm(self, which: str, preferred: Sequence[int]) -> tuple[int, int, int]:
        """The first of the algorithms that serves, and its workspace."""
        a, b, c = (shape for shape, _ in self.operands(which))
        for algorithm in preferred:
            query = f"GetConvolution{PASSES[which][0]}WorkspaceSize"
            try:
                size = self.dnn.created(query, self.dnn.handle, a, b, self.descriptor(), c, algorithm)
            except RefusedError:
                if algorithm == preferred[-1]:
                    raise
            else:
                break
        return algorithm, *self.dnn.workspace(size)

    def legacy(self, which: str, alpha: float = 1, beta: float = 0, preferred: Sequence[int] = (1, 0)) -> Array:
        a, b, c = self.operands(which)
        factor = computed(self.kind).scalar
        how = self.descriptor(), *self.algorithm(which, preferred)
        self.dnn(f"Convolution{PASSES[which][0]}", factor(alpha), *a, *b, *how, factor(beta), *c)
        return self.arrays[PASSES[which][3][2]]

    def ranking(self, which: str, function: str) -> list[tuple[int, int, float]]:
        """The algorithms, their statuses and their times, from a function such as Find%sAlgorithm."""
        a, b, c = self.operands(which)
        count, results = ctypes.c_int(), (ctypes.c_int * 12 * 8)()
        arguments: list[Any] = [a[0], b[0], self.descriptor(), c[0], 8, ctypes.byref(count), results]
        if function.endswith("Ex"):
            arguments = [*a, *b, self.descriptor(), *c, *arguments[4:], None, 0]
        self.dnn(function % f"Convolution{PASSES[which][0]}", *arguments)
        return [(row[0], row[1], ctypes.c_float.from_buffer(row, 8).value) for row in results[: count.value]]

    def bias(self) -> Array:
        return self.dnn.array(self.kind, [1, self.shape.w[0]] + [1] * (len(self.shape.w) - 2))

    def legacy_fused(self, mode: str, z: Array, factors: tuple[float, float]) -> Array:
        x, w, y = self.operands("forward")
        alpha, z_factor = map(computed(self.kind).scalar, factors)
        how = self.descriptor(), *self.algorithm("forward", [1])
        rest = *self.dnn.tensor(z), *self.dnn.tensor(self.bias()), self.dnn.activation(mode)
        self.dnn("ConvolutionBiasActivationForward", alpha, *x, *w, *how, z_factor, *rest, *y)
        return self.arrays["y"]

    def operation(self, backend: Backend, which: str, alpha: float = 1, beta: float = 0, y: int = 0) -> int:
        shape = self.shape
        geometry = backend.node(
            "CONVOLUTION",
            comp_type=TYPES[computed(self.kind)],
            conv_mode=shape.mode,
            spatial_dims=len(shape.x) - 2,
            dilations=shape.dilations,
            filter_strides=shape.strides,
            pre_paddings=shape.paddings,
            post_paddings=shape.end_paddings,
        )
        _, kind, prefix, order = PASSES[which]
        gradients = "" if which == "forward" else "y" + order[2]
        tensors = {
            "d" * (name in gradients) + name: y if y and name == "y" else backend.tensor(array)
            for name, array in self.arrays.items()
        }
        names = f"OPERATION_CONVOLUTION_{kind}", f"OPERATION_CONVOLUTION_{prefix}"
        return backend.node(*names, conv_desc=geometry, alpha=alpha, beta=beta, **tensors)

    def graph(self, which: str, alpha: float = 1, beta: float = 0) -> Array:
        backend = Backend(self.dnn)
        backend.run([self.operation(backend, which, alpha, beta)])
        return self.arrays[PASSES[which][3][2]]

    def graph_fused(self, z: Array | None, mode: str, settings: dict[str, float]) -> Array:
        """The convolution, a sum with z if there is one, the bias and the activation."""
        backend, y = Backend(self.dnn), self.arrays["y"]
        value = backend.tensor(y, is_virtual=True)
        operations = [self.operation(backend, "forward", y=value)]
        for addend, factors in [(z, {"alpha1": 0.5, "alpha2": 2}), (self.bias(), {})]:
            if addend:
                x, value = value, backend.tensor(y, is_virtual=True)
                operations += [
                    backend.pointwise("ADD", {}, xdesc=x, bdesc=backend.tensor(addend), ydesc=value, **factors)
                ]
        backend.run([*operations, backend.pointwise(mode, settings, xdesc=value, ydesc=backend.tensor(y))])
        return y
