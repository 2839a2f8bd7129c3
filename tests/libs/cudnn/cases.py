"""The calls that are recorded. Each case gives the arrays that it wrote."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from binding import TYPES, Array, Dnn, computed, integers
from convolutions import PASSES, Convolution, Shape
from gpu import BF16, F16, F32, F64, Type
from sequences import Recurrence, align

Case = Callable[[Dnn], list[Array]]
Cases = Iterator[tuple[str, Case]]

NAMES = {F32: "f32", F16: "f16", BF16: "bf16", F64: "f64"}
LAYOUTS = ["first", "last"]
FRACTIONS = [number / 16 for number in range(-40, 41)]
SHAPES = {
    "small": Shape((2, 8, 6, 5), (16, 8, 3, 3), (1, 1)),
    "three channels": Shape((2, 3, 17, 15), (10, 3, 7, 7), (3, 3), (2, 2)),
    "many tiles": Shape((2, 24, 13, 11), (250, 24, 3, 3), (1, 1)),
    "deep": Shape((1, 128, 4, 4), (24, 128, 3, 3), (1, 1)),
    "many pixels": Shape((3, 5, 30, 29), (9, 5, 2, 3)),
    "one tap": Shape((2, 120, 9, 7), (40, 120, 1, 1)),
    "skipping": Shape((2, 8, 11, 12), (8, 8, 1, 2), (0, 1), (2, 3)),
    "dilated": Shape((2, 6, 14, 19), (12, 6, 3, 4), (2, 3), (2, 4), (3, 2)),
    "wide padding": Shape((1, 8, 4, 3), (8, 8, 2, 2), (3, 2), (1, 2)),
    "flipped": Shape((2, 4, 7, 8), (8, 4, 3, 2), (1, 0), (2, 1), mode="CONVOLUTION"),
    "groups": Shape((2, 24, 7, 6), (48, 8, 3, 3), (1, 1), (1, 2)),
    "odd groups": Shape((2, 6, 7, 6), (10, 3, 3, 3), (1, 1)),
    "depthwise": Shape((4, 8, 19, 20), (8, 1, 3, 3), (1, 1), (2, 2)),
    "depthwise twice": Shape((2, 4, 9, 8), (8, 1, 5, 3), (2, 1), dilations=(1, 2)),
    "one pixel": Shape((1, 16, 1, 1), (8, 16, 1, 1)),
    "one row": Shape((2, 8, 1, 70), (16, 8, 1, 5), (0, 2), (1, 3)),
    "volume": Shape((2, 8, 5, 6, 7), (8, 8, 3, 2, 3), (1, 0, 1), (2, 1, 2)),
    "dilated volume": Shape((1, 4, 7, 6, 5), (6, 2, 2, 3, 1), (1, 2, 0), dilations=(2, 2, 1)),
    "uneven padding": Shape((2, 8, 8, 8), (8, 8, 3, 3), (0, 1), (2, 1), end_paddings=(1, 0)),
}


def convolve(shape: Shape, kind: Type, layout: str, how: str, which: str, dnn: Dnn) -> list[Array]:
    convolution = Convolution(dnn, shape, kind, layout)
    return [convolution.graph(which) if how == "graph" else convolution.legacy(which, 2, -1)]


def convolution_cases() -> Cases:
    for (name, shape), kind, layout, which in product(SHAPES.items(), NAMES, LAYOUTS, PASSES):
        yield f"graph {name} {NAMES[kind]} {layout} {which}", partial(convolve, shape, kind, layout, "graph", which)
    for name, kind, which in product(
        ["small", "deep", "dilated", "flipped", "groups", "depthwise"], [F32, F16], PASSES
    ):
        for layout in [*LAYOUTS, "gapped"]:
            case = partial(convolve, SHAPES[name], kind, layout, "legacy", which)
            yield f"legacy {name} {NAMES[kind]} {layout} {which}", case


def fuse_legacy(shape: Shape, kind: Type, layout: str, mode: str, dnn: Dnn) -> list[Array]:
    convolution = Convolution(dnn, shape, kind, layout)
    z = dnn.array(kind, shape.y, layout) if mode == "RELU" else convolution.arrays["y"]
    return [convolution.legacy_fused(mode, z, (0.5, 2))]


def fuse_graph(shape: Shape, kind: Type, layout: str, mode: str, settings: dict[str, float], dnn: Dnn) -> list[Array]:
    z = dnn.array(kind, shape.y, layout) if mode == "RELU_FWD" and not settings else None
    return [Convolution(dnn, shape, kind, layout).graph_fused(z, mode, settings)]


def fusion_cases() -> Cases:
    for name, kind, layout in product(["small", "deep", "groups", "depthwise", "volume"], [F32, F16], LAYOUTS):
        label, operands = f"{name} {NAMES[kind]} {layout}", (SHAPES[name], kind, layout)
        for mode in ("RELU", "IDENTITY"):
            yield f"fused legacy {label} {mode}", partial(fuse_legacy, *operands, mode)
        yield f"fused graph {label}", partial(fuse_graph, *operands, "RELU_FWD", {})
    activations: list[tuple[str, dict[str, float]]] = [
        ("RELU_FWD", {"relu_upper_clip": 6}),
        ("RELU_FWD", {"relu_lower_clip_slope": 0.25}),
        *((f"{mode}_FWD", {}) for mode in ("TANH", "SIGMOID", "ELU", "SWISH")),
    ]
    for mode, settings in activations:
        yield (
            " ".join(["activated", mode, *settings]),
            partial(fuse_graph, SHAPES["small"], F16, "last", mode, settings),
        )


def factors(kind: Type) -> tuple[bytes, bytes]:
    return computed(kind).scalar(1.5), computed(kind).scalar(-0.5)


def plain_factors(kind: Type) -> tuple[bytes, bytes]:
    return computed(kind).scalar(1), computed(kind).scalar(0)


def activate(mode: str, kind: Type, layout: str, dnn: Dnn) -> list[Array]:
    x, y, blended, dy, dx = (dnn.array(kind, (2, 3, 5, 7), layout, FRACTIONS) for _ in range(5))
    how, (alpha, beta), (one, zero) = dnn.activation(mode, 1.5), factors(kind), plain_factors(kind)
    dnn.call("SetActivationDescriptorSwishBeta", how, 0.75)
    dnn("ActivationForward", how, one, *dnn.tensor(x), zero, *dnn.tensor(y))
    dnn("ActivationForward", how, alpha, *dnn.tensor(x), beta, *dnn.tensor(blended))
    dnn("ActivationBackward", how, alpha, *dnn.tensor(y), *dnn.tensor(dy), *dnn.tensor(x), beta, *dnn.tensor(dx))
    return [y, blended, dx]


def softmax(algorithm: str, mode: str, sizes: list[int], kind: Type, layout: str, dnn: Dnn) -> list[Array]:
    x = dnn.array(kind, sizes, layout, [100 + number for number in FRACTIONS])
    y, dy, dx = (dnn.array(kind, sizes, layout) for _ in range(3))
    how, (alpha, beta), (one, zero) = (
        (f"SOFTMAX_{algorithm}", f"SOFTMAX_MODE_{mode}"),
        factors(kind),
        plain_factors(kind),
    )
    dnn("SoftmaxForward", *how, one, *dnn.tensor(x), zero, *dnn.tensor(y))
    dnn("SoftmaxBackward", *how, alpha, *dnn.tensor(y), *dnn.tensor(dy), beta, *dnn.tensor(dx))
    return [y, dx]


def rearrange(kind: Type, layout: str, dnn: Dnn) -> list[Array]:
    sizes, (alpha, beta) = (3, 5, 30, 31), factors(kind)
    moved, added, scaled, filled = (dnn.array(kind, sizes, layout) for _ in range(4))
    x, bias = dnn.array(kind, sizes, "first" if layout == "last" else "last"), dnn.array(kind, (1, 5, 1, 1))
    dnn("TransformTensor", alpha, *dnn.tensor(x), beta, *dnn.tensor(moved))
    dnn("AddTensor", alpha, *dnn.tensor(bias), beta, *dnn.tensor(added))
    dnn("ScaleTensor", *dnn.tensor(scaled), alpha)
    dnn("SetTensor", *dnn.tensor(filled), computed(kind).scalar(2.5))
    dnn("ConvolutionBackwardBias", alpha, *dnn.tensor(x), beta, *dnn.tensor(bias))
    return [moved, added, scaled, filled, bias]


def rectify_not_numbers(nan: str, dnn: Dnn) -> list[Array]:
    x, y = (dnn.array(F32, (1, 2, 4, 4), among=[math.nan, math.inf, -math.inf, 1, -1]) for _ in "xy")
    one, zero = plain_factors(F32)
    dnn("ActivationForward", dnn.activation("RELU", nan=nan), one, *dnn.tensor(x), zero, *dnn.tensor(y))
    return [y]


def element_cases() -> Cases:
    for kind, layout in product([F32, F16, F64], [*LAYOUTS, "gapped"]):
        label = f"{NAMES[kind]} {layout}"
        yield f"rearrange {label}", partial(rearrange, kind, layout)
        for mode in ("SIGMOID", "RELU", "TANH", "CLIPPED_RELU", "ELU", "SWISH"):
            yield f"activation {mode} {label}", partial(activate, mode, kind, layout)
    for nan in ("NOT_PROPAGATE_NAN", "PROPAGATE_NAN"):
        yield f"activation {nan}", partial(rectify_not_numbers, nan)
    for algorithm, mode, kind, layout in product(
        ["ACCURATE", "LOG"], ["INSTANCE", "CHANNEL"], [F32, F16, F64], LAYOUTS
    ):
        for sizes in ([3, 5, 6, 7], [2, 700, 1, 1]):
            case = partial(softmax, algorithm, mode, sizes, kind, layout)
            yield f"softmax {algorithm} {mode} {sizes[1]} {NAMES[kind]} {layout}", case


# x, y, and the window's sizes, paddings and strides
POOLS = {
    "apart": ([2, 3, 8, 9], [2, 3, 4, 4], [2, 2], [0, 0], [2, 2]),
    "overlapping": ([2, 3, 9, 8], [2, 3, 5, 9], [3, 2], [1, 1], [2, 1]),
    "overhanging": ([2, 3, 8, 7], [2, 3, 4, 4], [3, 3], [0, 1], [2, 2]),
    "volume": ([2, 2, 5, 6, 7], [2, 2, 3, 3, 2], [3, 2, 2], [1, 0, 0], [2, 2, 3]),
}


def pool(name: str, mode: str, kind: Type, layout: str, dnn: Dnn) -> list[Array]:
    """The integers have many ties for a maximum."""
    x_sizes, y_sizes, *window = POOLS[name]
    x, dx, y, dy = (dnn.array(kind, sizes, layout) for sizes in (x_sizes, x_sizes, y_sizes, y_sizes))
    settings = f"POOLING_{mode}", "PROPAGATE_NAN", len(x_sizes) - 2, *map(integers, window)
    how, (alpha, beta), (one, zero) = (
        dnn.descriptor("Pooling", "NdDescriptor", *settings),
        factors(kind),
        plain_factors(kind),
    )
    dnn("PoolingForward", how, one, *dnn.tensor(x), zero, *dnn.tensor(y))
    dnn("PoolingBackward", how, alpha, *dnn.tensor(y), *dnn.tensor(dy), *dnn.tensor(x), beta, *dnn.tensor(dx))
    return [y, dx]


def pooling_cases() -> Cases:
    modes = ["MAX", "MAX_DETERMINISTIC", "AVERAGE_COUNT_INCLUDE_PADDING", "AVERAGE_COUNT_EXCLUDE_PADDING"]
    for name, mode, kind, layout in product(POOLS, modes, [F32, F16, F64], LAYOUTS):
        yield f"pooling {name} {mode} {NAMES[kind]} {layout}", partial(pool, name, mode, kind, layout)


class Normalization:
    def __init__(self, dnn: Dnn, mode: str, sizes: list[int], kind: Type, layout: str) -> None:
        self.mode = f"BATCHNORM_{mode}"
        self.x = dnn.array(kind, sizes, layout, [4 + number for number in FRACTIONS])
        self.y, self.z, self.dy, self.dx, self.dz = (dnn.array(kind, sizes, layout) for _ in range(5))
        self.shape = dnn.created("CreateTensorDescriptor")
        dnn.call("DeriveBNTensorDescriptor", self.shape, dnn.shape(self.x), self.mode)
        count = math.prod(sizes[1:]) if mode == "PER_ACTIVATION" else sizes[1]
        self.statistics = [dnn.array(computed(kind), [count], among=[0.5, 1, 1.75]) for _ in range(8)]
        addresses = [array.address for array in self.statistics]
        self.parameters, self.running, self.saved, self.gradients = (addresses[i : i + 2] for i in range(0, 8, 2))


def normalize(mode: str, sizes: list[int], kind: Type, layout: str, saves: bool, dnn: Dnn) -> list[Array]:
    it, blend = Normalization(dnn, mode, sizes, kind, layout), factors(kind)
    x, saved = dnn.tensor(it.x), it.saved if saves else [None, None]
    training = it.shape, *it.parameters, 0.25, *it.running, 1e-3, *saved
    dnn("BatchNormalizationForwardTraining", it.mode, *blend, *x, *dnn.tensor(it.y), *training)
    inference = it.shape, *it.parameters, *it.running, 1e-3
    dnn("BatchNormalizationForwardInference", it.mode, *blend, *x, *dnn.tensor(it.z), *inference)
    backward = *dnn.tensor(it.dy), *dnn.tensor(it.dx), it.shape, it.parameters[0], *it.gradients, 1e-3, *saved
    dnn("BatchNormalizationBackward", it.mode, *blend, *blend[::-1], *x, *backward)
    return [it.y, it.z, it.dx, *it.statistics[2:]]


def normalize_fused(operations: str, dnn: Dnn) -> list[Array]:
    it, blend = Normalization(dnn, "SPATIAL_PERSISTENT", [4, 8, 6, 5], F16, "last"), plain_factors(F16)
    how, relu, shape = (it.mode, f"BATCHNORM_OPS_{operations}"), dnn.activation("RELU"), dnn.shape(it.x)
    x, y, z, dy, dz, dx = map(dnn.tensor, (it.x, it.y, it.z, it.dy, it.dz, it.dx))

    def space(name: str, *arguments: int) -> tuple[int, int]:
        return dnn.workspace(dnn.created(f"GetBatchNormalization{name}Size", dnn.handle, *how, *arguments))

    reserve = space("TrainingExReserveSpace", relu, shape)
    rest = 1e-3, *it.saved, relu, *space("ForwardTrainingExWorkspace", *[shape] * 3, it.shape, relu), *reserve
    dnn(
        "BatchNormalizationForwardTrainingEx",
        *how,
        *blend,
        *x,
        *z,
        *y,
        it.shape,
        *it.parameters,
        0.25,
        *it.running,
        *rest,
    )
    rest = 1e-3, *it.saved, relu, *space("BackwardExWorkspace", *[shape] * 5, it.shape, relu), *reserve
    tensors = *x, *y, *dy, *dz, *dx
    dnn("BatchNormalizationBackwardEx", *how, *blend, *blend, *tensors, it.shape, *it.parameters, *it.gradients, *rest)
    return [it.y, it.dx, it.dz, *it.statistics[2:]]


def normalization_cases() -> Cases:
    shapes = [("SPATIAL", [4, 3, 40, 33]), ("SPATIAL", [3, 40, 2, 3, 4]), ("PER_ACTIVATION", [6, 3, 2, 5])]
    for (mode, sizes), kind, layout, saves in product(shapes, NAMES, LAYOUTS, [True, False]):
        name = f"normalization {mode} {len(sizes)} {NAMES[kind]} {layout} {'saved' if saves else 'unsaved'}"
        yield name, partial(normalize, mode, sizes, kind, layout, saves)
    for operations in ("BN", "BN_ACTIVATION", "BN_ADD_ACTIVATION"):
        yield f"normalization {operations}", partial(normalize_fused, operations)


def sample(kind: Type, layout: str, dnn: Dnn) -> list[Array]:
    x, dx, y, dy = (dnn.array(kind, (2, 3, *sizes), layout) for sizes in [(5, 6)] * 2 + [(4, 7)] * 2)
    grid, dgrid = (dnn.array(kind, (2, 4, 7, 2), among=[(number + 1 / 32) / 2 for number in FRACTIONS]) for _ in "gd")
    how = dnn.descriptor("SpatialTransformer", "NdDescriptor", "SAMPLER_BILINEAR", TYPES[kind], 4, integers(y.sizes))
    one, zero = plain_factors(kind)
    dnn("SpatialTfSamplerForward", how, one, *dnn.tensor(x), grid.address, zero, *dnn.tensor(y))
    gradients = one, *dnn.tensor(dy), grid.address, zero, dgrid.address
    dnn("SpatialTfSamplerBackward", how, one, *dnn.tensor(x), zero, *dnn.tensor(dx), *gradients)
    return [y, dx, dgrid]


def respond(width: int, kind: Type, layout: str, dnn: Dnn) -> list[Array]:
    x, y, dy, dx = (dnn.array(kind, (2, 11, 4, 5), layout, FRACTIONS) for _ in range(4))
    how = dnn.descriptor("LRN", "Descriptor", width, 0.5, 0.75, 2.0), "LRN_CROSS_CHANNEL_DIM1"
    (alpha, beta), (one, zero) = factors(kind), plain_factors(kind)
    dnn("LRNCrossChannelForward", *how, one, *dnn.tensor(x), zero, *dnn.tensor(y))
    dnn("LRNCrossChannelBackward", *how, alpha, *dnn.tensor(y), *dnn.tensor(dy), *dnn.tensor(x), beta, *dnn.tensor(dx))
    return [y, dx]


def other_cases() -> Cases:
    for width, kind, layout in product([1, 4, 5, 16], [F32, F16, F64], LAYOUTS):
        yield f"response {width} {NAMES[kind]} {layout}", partial(respond, width, kind, layout)
    for kind, layout in product([F32, F16, F64], LAYOUTS):
        yield f"sampler {NAMES[kind]} {layout}", partial(sample, kind, layout)
    alignments = {"usual": [[1, 2, 2, 4], [3], [4, 4, 1]], "empty": [[], [1, 2], [3]], "too long": [[1] * 6, [2], [3]]}
    for (name, labels), place in product(alignments.items(), ["host", "device"]):
        yield f"alignment {name} {place}", partial(align, labels, place)
    networks = {
        "plain": Recurrence(),
        "stacked": Recurrence(layers=2, directions=2),
        "packed": Recurrence(layers=2, directions=2, layout="SEQ_MAJOR_PACKED", lengths=(4, 2, 1)),
        "padded": Recurrence(directions=2, layout="BATCH_MAJOR_UNPACKED", lengths=(2, 4, 3)),
        "stateless": Recurrence(bias="NO_BIAS", has_states=False),
        "input bias": Recurrence(bias="SINGLE_INP_BIAS"),
        "projected": Recurrence(layers=2, directions=2, state_size=5, layout="SEQ_MAJOR_PACKED", lengths=(4, 3, 3)),
    }
    for (name, network), cell, kind in product(
        networks.items(), ["RNN_RELU", "RNN_TANH", "LSTM", "GRU"], [F32, F16, F64]
    ):
        if (name != "projected" or cell == "LSTM") and (kind is F32 or name in ("plain", "projected")):
            yield f"recurrent {name} {cell} {NAMES[kind]}", partial(network.run, cell, kind)


def every_case() -> Cases:
    for cases in (convolution_cases, fusion_cases, element_cases, pooling_cases, normalization_cases, other_cases):
        yield from cases()
