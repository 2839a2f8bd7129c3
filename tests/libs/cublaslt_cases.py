"""The calls whose results are recorded from NVIDIA's cuBLASLt."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import cublaslt as lt
from cublas_case import Case, Data, not_numbers, scalar, values
from cublaslt import ADD_BIAS, GELU, GELU_AUX, PLAIN, RELU, Layout, Operation
from gpu import (
    BF16,
    C32,
    COMPUTE_16F,
    COMPUTE_32F,
    COMPUTE_32I,
    COMPUTE_64F,
    E4M3,
    E5M2,
    F16,
    F32,
    F64,
    I8,
    I32,
    C,
    N,
    T,
    Type,
)

COMPUTES = {F16: COMPUTE_16F, F32: COMPUTE_32F, C32: COMPUTE_32F, F64: COMPUTE_64F, I32: COMPUTE_32I}
GELU_TOLERANCE = {F32: 1e-4, F64: 1e-6, F16: 2e-3, BF16: 8e-3}
Cases = Iterator[Case]


@dataclass
class Matmul:
    """Sums stay small enough to be exact in every type."""

    kinds: tuple[Type, Type, Type, Type]
    factors: Type = F32
    shape: tuple[int, int, int] = (144, 80, 48)
    operations: tuple[int, int] = (T, N)
    epilogue: int = PLAIN
    alpha: complex = 2
    beta: complex = -1
    padding: int = 16
    by_rows: str = ""  # the names of the matrices
    batches: int = 1
    has_pointers: bool = False
    in_place: bool = False
    compute: int = 0
    attributes: dict[int, int] = field(default_factory=dict)
    pointers: dict[int, Data] = field(default_factory=dict)

    def operand(self, name: str, rows: int, columns: int, operation: int = N) -> tuple[Data, Layout]:
        kind, by_rows = self.kinds["abcd".index(name)], name in self.by_rows
        rows, columns = (rows, columns) if operation == N else (columns, rows)
        leading = (columns if by_rows else rows) + self.padding
        size = leading * (rows if by_rows else columns)
        layout = Layout(kind, rows, columns, leading, by_rows, self.batches, size, self.has_pointers)
        if name == "c" and self.beta == 0 and kind.format in "efd":
            return not_numbers(kind, size * self.batches), layout
        return Data(kind, size * self.batches, step=size * self.has_pointers), layout

    def case(self, group: str, label: str = "", **options: Any) -> Case:
        (m, n, k), (first, second), output = self.shape, self.operations, self.kinds[3]
        operands = [self.operand("a", m, k, first), self.operand("b", k, n, second)]
        (a, b, c, d), layouts = zip(*operands, self.operand("c", m, n), self.operand("d", m, n), strict=True)
        attributes = {lt.TRANSA: first, lt.TRANSB: second, lt.EPILOGUE: self.epilogue, **self.attributes}
        pointers = dict(self.pointers)
        if self.epilogue & ADD_BIAS:
            pointers.setdefault(lt.BIAS, Data(output, m * self.batches))
        if self.epilogue & GELU_AUX == GELU_AUX:
            pointers[lt.AUXILIARY], attributes[lt.AUXILIARY_LD] = Data(output, (m + 8) * n), m + 8
        if self.epilogue & GELU:
            options |= {"exact": False, "tolerance": GELU_TOLERANCE[output]}
        compute = self.compute or COMPUTES[self.factors]
        operation = Operation(compute, self.factors, layouts, attributes, list(pointers))
        alpha, beta = scalar(self.factors, self.alpha), scalar(self.factors, self.beta)
        arguments = [operation, alpha, a, b, beta, c, c if self.in_place else d, *pointers.values()]
        types = "".join(kind.letter for kind in (*self.kinds, self.factors))
        name = f"{types} {m}x{n}x{k} op={first}{second} epilogue={self.epilogue} {label}"
        return Case(group, "Matmul", name.strip(), arguments, **options)


def plain(kind: Type, output: Type, factors: Type) -> Cases:
    base = Matmul((kind, kind, output, output), factors)
    for operations in [(T, N), (N, N), (N, C if kind == C32 else T)][: 1 if kind == I8 else 3]:
        yield replace(base, operations=operations).case("plain")
    yield replace(base, beta=0).case("plain", "NaN")
    yield replace(base, in_place=True).case("plain", "in place", on_device=True)
    yield replace(base, batches=3, shape=(32, 16, 48)).case("plain", "strided")
    if kind != I8:
        yield replace(base, shape=(131, 67, 45), padding=3).case("plain")
        yield replace(base, shape=(37, 1, 45), padding=2).case("plain")


def layouts(kind: Type) -> Cases:
    base = Matmul((kind,) * 4, shape=(40, 24, 16))
    for names in ("a", "b", "abcd", "cd"):
        yield replace(base, by_rows=names).case("layouts", f"rows of {names}")
    yield replace(base, batches=3, has_pointers=True).case("layouts", "pointers")
    yield replace(base, shape=(40, 24, 0)).case("layouts")
    biases = replace(base, batches=3, epilogue=ADD_BIAS)
    yield biases.case("layouts", "one bias")
    yield replace(biases, attributes={lt.BIAS_STRIDE: 40}).case("layouts", "several biases")


def epilogues(kind: Type, factors: Type) -> Cases:
    shapes = [((144, 80, 48), 16), ((131, 67, 45), 0), ((40, 1, 48), 0)]
    for epilogue, (shape, padding) in product([ADD_BIAS, RELU, RELU | ADD_BIAS, GELU, GELU | ADD_BIAS], shapes):
        beta = 0 if epilogue & ADD_BIAS else 1
        matmul = Matmul((kind,) * 4, factors, shape, epilogue=epilogue, alpha=0.125, beta=beta, padding=padding)
        yield matmul.case("epilogues", on_device=epilogue == RELU)
    for epilogue in (ADD_BIAS, GELU_AUX, GELU_AUX | ADD_BIAS):
        yield Matmul((kind,) * 4, factors, (64, 40, 32), (N, N), epilogue, 0.125).case("epilogues")


def fp8() -> Cases:
    scales = {lt.A_SCALE: values(F32, [0.5]), lt.B_SCALE: values(F32, [1.5])}
    for (a, b), output in product([(E4M3, E4M3), (E4M3, E5M2), (E5M2, E4M3)], [F16, BF16, F32]):
        base = Matmul((a, b, output, output), shape=(48, 32, 64))
        yield base.case("fp8")
        bias = Data(F16 if output == F16 else BF16, 48)
        yield replace(base, epilogue=ADD_BIAS, pointers={**scales, lt.BIAS: bias}).case("fp8", "scaled")
    yield replace(base, batches=2).case("fp8", "strided", on_device=True)
    for key in (lt.C_SCALE, lt.D_SCALE, lt.LARGEST):
        yield Matmul((E4M3, E4M3, F16, F16), pointers={key: values(F32, [2])}).case("fp8", f"attribute {key}")
    for (a, output), scale in product([(E4M3, E4M3), (E5M2, E5M2)], [2**-11, 2**-19, 1, 32, 4096]):
        pointers = {**scales, lt.D_SCALE: values(F32, [scale]), lt.LARGEST: values(F32, [0])}
        yield Matmul((a, E4M3, BF16, output), pointers=pointers).case("fp8", f"to {scale}")
    every_code = Matmul((E4M3, E4M3, F32, F32), shape=(16, 16, 16), beta=0, padding=0).case("fp8", "every code")
    finite = Data(E4M3, bytes(code * (code % 128 != 127) for code in range(256)))
    identity = values(E4M3, [i % 17 == 0 for i in range(256)])
    yield replace(every_code, arguments=[*every_code.arguments[:2], finite, identity, *every_code.arguments[4:]])


def transforms() -> Cases:
    for kind, by_rows, operation in product([F32, F16, F64], [False, True], [N, T]):
        factors = F64 if kind == F64 else F32
        a = Layout(kind, *((24, 40) if operation == N else (40, 24)), 48)
        shapes = [a, Layout(kind, 24, 40, 24), Layout(kind, 24, 40, 48, by_rows)]
        head = [Operation(0, factors, shapes, {lt.TRANSA: operation}), scalar(factors, 2), Data(kind, 48 * 40)]
        arguments = [*head, scalar(factors, -1), Data(kind, 24 * 40), Data(kind, 48 * 40)]
        yield Case("transforms", "MatrixTransform", f"{kind.letter} {by_rows=} {operation=}", arguments)


def refusals() -> Cases:
    base = Matmul((F32,) * 4, shape=(16, 24, 32))
    changes: list[tuple[int, dict[str, Any]]] = [(0, {"rows": 31}), (0, {"leading": 31}), (1, {"columns": 23})]
    changes += [(2, {"rows": 15}), (3, {"leading": 15}), (0, {"batches": 2}), (1, {"kind": F16}), (3, {"kind": F16})]
    for place, change in changes:
        case = base.case("refusals", f"layout {place} {next(iter(change))}")
        operation: Any = case.arguments[0]
        operation.layouts = [replace(old, **change) if i == place else old for i, old in enumerate(operation.layouts)]
        yield case
    yield replace(base, factors=F64, compute=COMPUTE_32F).case("refusals")
    yield replace(base, pointers={lt.A_SCALE: values(F32, [2])}).case("refusals", "scaled")
    case = base.case("refusals", "no D")
    yield replace(case, arguments=[*case.arguments[:-1], None])


def every_case() -> Cases:
    for kind in (F32, F64, C32, F16):
        yield from plain(kind, kind, kind)
    for kind, output in [(F16, F16), (F16, F32), (BF16, BF16), (BF16, F32), (I8, F32)]:
        yield from plain(kind, output, F32)
    yield from plain(I8, I32, I32)
    yield Matmul((I8,) * 4, alpha=7.25, compute=COMPUTE_32I).case("plain")
    for kind in (F32, F16):
        yield from layouts(kind)
    for kind, factors in [(F32, F32), (F64, F64), (F16, F32), (BF16, F32)]:
        yield from epilogues(kind, factors)
    yield from fp8()
    yield from transforms()
    yield from refusals()
