"""cuFFT against the definition of the transform. It passes with NVIDIA's too, but for the class Ours."""

import cmath
import ctypes
import math
import random
import unittest
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from operator import mul
from typing import Any

import gpu
from gpu import BF16, F16, F32, F64

FORWARD, INVERSE = -1, 1
C2C, R2C, C2R, Z2Z, D2Z, Z2D = 0x29, 0x2A, 0x2C, 0x69, 0x6A, 0x6C
INVALID_PLAN, INVALID_TYPE, INVALID_VALUE, INVALID_SIZE, NOT_SUPPORTED = 1, 3, 4, 8, 16
COMPLEX_CODES = {F32: 4, F64: 5, F16: 6, BF16: 15}
TOLERANCES = {F32: 3e-6, F64: 1e-14, F16: 4e-3, BF16: 3e-2}  # of the input's norm
CHECKED_OUTPUTS = 12
FILLER = 77.0

library = ctypes.CDLL("libcufft.so.12")


def fft(name: str, *arguments: Any) -> int:
    return gpu.call(library, f"cufft{name}", *arguments)


def longs(values: Sequence[int] | None) -> Any:
    return values and (ctypes.c_int64 * len(values))(*values)


@dataclass
class Layout:
    embedding: Sequence[int]
    stride: int
    distance: int

    def places(self, sizes: Sequence[int], batches: int) -> list[int]:
        """Of every element, with the last index running fastest."""
        places = [0]
        for size, room in zip(sizes, self.embedding, strict=True):
            places = [place * room + index for place in places for index in range(size)]
        return [batch * self.distance + place * self.stride for batch in range(batches) for place in places]


@dataclass
class Transform:
    sizes: Sequence[int]
    form: str = "CC"  # of the input and the output
    kind: gpu.Type = F32
    batches: int = 1
    sign: int = FORWARD
    in_place: bool = False
    layouts: tuple[Layout, Layout] | None = None

    def stored_sizes(self, side: int) -> list[int]:
        is_halved = self.form[side] == "C" and "R" in self.form
        return [*self.sizes[:-1], self.sizes[-1] // 2 + 1 if is_halved else self.sizes[-1]]

    def places(self, side: int) -> list[int]:
        room = sizes = self.stored_sizes(side)
        if self.form[side] == "R" and self.in_place:
            room = [*sizes[:-1], sizes[-1] // 2 * 2 + 2]
        layout = self.layouts[side] if self.layouts else Layout(room, 1, math.prod(room))
        return layout.places(sizes, self.batches)

    def plan(self, work_bytes: Any) -> int:
        handle = ctypes.c_int()
        sides: list[Any] = []
        for side in (0, 1):
            layout = self.layouts[side] if self.layouts else None
            sides += [longs(layout.embedding), layout.stride, layout.distance] if layout else [None, 1, 1]
            sides.append(self.kind.code if self.form[side] == "R" else COMPLEX_CODES[self.kind])
        arguments = [len(self.sizes), longs(self.sizes), *sides, self.batches, work_bytes, COMPLEX_CODES[self.kind]]
        status = fft("Create", ctypes.byref(handle)) or fft("SetAutoAllocation", handle, 0)
        if status := status or fft("XtMakePlanMany", handle, *arguments):
            raise RuntimeError(f"planning gave {status}")
        return handle.value

    def defined(self, inputs: Sequence[complex], number: int) -> complex:
        """The output with this number. Each stored element of a Hermitian input stands for its mirror image too."""
        phases: list[complex] = [1]
        for axis in reversed(range(len(self.sizes))):
            number, k = divmod(number, self.stored_sizes(1)[axis])
            size = self.sizes[axis]
            roots = [
                cmath.rect(1, self.sign * math.tau * (j * k % size) / size) for j in range(self.stored_sizes(0)[axis])
            ]
            if self.form == "CR" and axis == len(self.sizes) - 1:
                roots = [root * (2 if 0 < 2 * j < size else 1) for j, root in enumerate(roots)]
            phases = [root * phase for root in roots for phase in phases]
        total = complex(sum(map(mul, inputs[number * len(phases) :], phases)))
        return total.real if self.form == "CR" else total

    def make_hermitian(self, inputs: list[complex]) -> None:
        """Clears the columns that are their own mirror images, but for their first element's real part."""
        width, count = self.stored_sizes(0)[-1], math.prod(self.stored_sizes(0))
        for i, value in enumerate(inputs):
            if 2 * (i % width) in (0, self.sizes[-1]):
                inputs[i] = value.real if i % count < width else 0


class FourierTest(unittest.TestCase):
    def setUp(self) -> None:
        gpu.start()
        self.random = random.Random(1)

    def check(self, transform: Transform, execute: Any = None) -> None:
        """Some outputs are right, and nothing else has changed."""
        transform.sign = {"RC": FORWARD, "CR": INVERSE}.get(transform.form, transform.sign)
        kind, places = transform.kind, [transform.places(0), transform.places(1)]
        widths = [1 if letter == "R" else 2 for letter in transform.form]
        length = max((max(side) + 2) * width for side, width in zip(places, widths, strict=True))
        inputs = [complex(*(self.random.randrange(-8, 9) / 8 for _ in range(widths[0]))) for _ in places[0]]
        if transform.form == "CR":
            transform.make_hermitian(inputs)
        given = [FILLER] * length
        for place, value in zip(places[0], inputs, strict=True):
            given[place * widths[0] : (place + 1) * widths[0]] = [value.real, value.imag][: widths[0]]
        source = gpu.upload(kind.pack(given))
        target = source if transform.in_place else gpu.upload(kind.pack([FILLER] * length))
        (execute or self.execute)(transform, source, target)
        parts = list(kind.unpack(gpu.download(target, length * kind.size)))
        outputs = [complex(*parts[place * widths[1] : (place + 1) * widths[1]]) for place in places[1]]
        allowed = TOLERANCES[kind] * math.sqrt(math.prod(transform.sizes)) * (1 + len(inputs) / 1000) ** 0.5
        for number in [0, len(outputs) - 1, *self.random.choices(range(len(outputs)), k=CHECKED_OUTPUTS)]:
            self.assertLess(abs(outputs[number] - transform.defined(inputs, number)), allowed, (transform, number))
        if not transform.in_place:
            self.assertEqual(parts.count(FILLER), length - len(outputs) * widths[1], transform)
        if not transform.in_place and transform.form != "CR":
            self.assertEqual(gpu.download(source, length * kind.size), kind.pack(given), transform)

    def execute(self, transform: Transform, source: int, target: int) -> None:
        work_bytes = ctypes.c_size_t()
        handle = transform.plan(ctypes.byref(work_bytes))
        work = gpu.upload(bytes(work_bytes.value) + b"guard")
        statuses = [fft("SetWorkArea", handle, work), fft("XtExec", handle, source, target, transform.sign)]
        self.assertEqual(gpu.download(work + work_bytes.value, 5), b"guard")
        self.assertEqual([*statuses, fft("Destroy", handle)], [0, 0, 0])


class Results(FourierTest):
    def test_lengths(self) -> None:
        """One pass, several, and Bluestein's algorithm with one and with several."""
        for size, form, kind in product(
            [1, 2, 3, 8, 30, 61, 67, 512, 1000, 1031, 4096, 3 * 7 * 61], ["CC", "RC", "CR"], [F32, F64]
        ):
            self.check(
                Transform([size], form, kind, batches=3 if size < 1000 else 1, sign=[FORWARD, INVERSE][size % 2])
            )

    def test_three_passes(self) -> None:
        self.check(Transform([1 << 15]))
        self.check(Transform([53 * 59 * 5], "RC", F64, in_place=True))

    def test_dimensions(self) -> None:
        shapes = [[7], [12, 16], [5, 67], [67, 6], [4, 6, 9], [1100, 2], [3, 1, 2]]
        for sizes, form, in_place in product(shapes, ["CC", "RC", "CR"], [False, True]):
            self.check(Transform(sizes, form, batches=2, sign=INVERSE, in_place=in_place))

    def test_many_batches(self) -> None:
        for form in ("CC", "RC", "CR"):
            self.check(Transform([6], form, batches=300, in_place=True))

    def test_advanced_layouts(self) -> None:
        for form in ("CC", "RC", "CR"):
            self.check(Transform([10], form, batches=4, layouts=(Layout([10], 4, 1), Layout([10], 2, 25))))
            self.check(Transform([5, 6], form, F64, 2, layouts=(Layout([5, 8], 3, 130), Layout([7, 6], 1, 50))))
            self.check(Transform([3, 4, 6], form, layouts=(Layout([3, 5, 7], 1, 105), Layout([3, 4, 9], 2, 216))))

    def test_narrow_types(self) -> None:
        for kind, form in product([F16, BF16], ["CC", "RC", "CR"]):
            self.check(Transform([8, 32], form, kind, 2))

    def test_the_simple_interface(self) -> None:
        def execute(transform: Transform, source: int, target: int) -> None:
            handle, rank, code = ctypes.c_int(), len(transform.sizes), names[name]
            self.assertEqual(fft(f"Plan{rank}d", ctypes.byref(handle), *transform.sizes, code, transform.batches), 0)
            self.assertEqual(
                [fft(f"Exec{name}", handle, source, target, transform.sign), fft("Destroy", handle)], [0, 0]
            )

        names = {"C2C": C2C, "R2C": R2C, "C2R": C2R, "Z2Z": Z2Z, "D2Z": D2Z, "Z2D": Z2D}
        for name, sizes in product(names, [[71], [4, 10], [2, 3, 4]]):
            form = name.replace("2", "").replace("D", "R").replace("Z", "C")
            self.check(Transform(sizes, form, F64 if "Z" in name else F32, 2 if len(sizes) == 1 else 1), execute)

    def test_in_a_graph(self) -> None:
        def execute(transform: Transform, source: int, target: int) -> None:
            handle, stream = ctypes.c_int(), gpu.Stream()
            self.assertEqual(
                fft("Plan1d", ctypes.byref(handle), 67, C2C, 1) or fft("SetStream", handle, stream.stream), 0
            )
            with stream.captured() as launch:
                self.assertEqual(fft("ExecC2C", handle, source, target, transform.sign), 0)
            self.assertEqual(gpu.download(target, 4), F32.scalar(FILLER))
            launch()

        self.check(Transform([67]), execute)


class Ours(FourierTest):
    def test_one_small_transform(self) -> None:
        self.check(Transform([3, 20], "RC"))

    def test_in_place_between_layouts(self) -> None:
        for form in ("CC", "RC", "CR"):
            self.check(
                Transform([10], form, F32, 200, in_place=True, layouts=(Layout([10], 200, 1), Layout([10], 1, 10)))
            )

    def test_what_is_not_hermitian_is_ignored(self) -> None:
        source, target = gpu.upload(F32.pack([1, math.nan, 0, 0, 2, math.inf])), gpu.upload(bytes(16))
        self.execute(Transform([4], "CR"), source, target)
        self.assertEqual(F32.unpack(gpu.download(target, 16)), (3, -1, 3, -1))

    def test_refusals(self) -> None:
        handle, data = ctypes.c_int(), gpu.upload(bytes(64))
        created = ctypes.byref(handle)
        self.assertEqual(fft("Plan1d", created, 0, C2C, 1), INVALID_SIZE)
        self.assertEqual(fft("Plan1d", created, 4, 1, 1), INVALID_TYPE)
        self.assertEqual(fft("Plan3d", created, 1 << 30, 1 << 30, 1 << 30, C2C), INVALID_SIZE)
        self.assertEqual(fft("PlanMany", created, 4, longs([1, 1]), None, 1, 1, None, 1, 1, C2C, 1), INVALID_SIZE)
        self.assertEqual(fft("Plan1d", created, 4, C2C, 1), 0)
        self.assertEqual(fft("ExecZ2Z", handle, data, data, FORWARD), INVALID_PLAN)
        self.assertEqual(fft("ExecC2C", handle, data, data, 0), INVALID_VALUE)
        self.assertEqual(fft("ExecC2C", handle, None, data, FORWARD), INVALID_VALUE)
        self.assertEqual(fft("XtSetGPUs", handle, 2, longs([1])), NOT_SUPPORTED)
        self.assertEqual([fft("Destroy", handle), fft("Destroy", handle)], [0, INVALID_PLAN])


if __name__ == "__main__":
    unittest.main()
