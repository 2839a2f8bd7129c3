"""Recurrent networks, and the loss of connectionist temporal classification."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass

from binding import TYPES, Array, Dnn, computed, integers
from gpu import F32, Type

STEPS, INPUT_SIZE, UNITS = 4, 6, 8
SMALL = [number / 32 for number in range(-16, 17)]
PADDED_IO = 1


@dataclass
class Recurrence:
    layers: int = 1
    directions: int = 1
    state_size: int = UNITS
    bias: str = "DOUBLE_BIAS"
    layout: str = "SEQ_MAJOR_UNPACKED"
    lengths: Sequence[int] = (STEPS,) * 3
    has_states: bool = True

    def network(self, cell: str, kind: Type, dnn: Dnn) -> int:
        dropout = dnn.descriptor("Dropout", "Descriptor", dnn.handle, ctypes.c_float(0), None, 0, 0)
        modes = "RNN_ALGO_STANDARD", cell, f"RNN_{self.bias}", self.directions - 1, "LINEAR_INPUT"
        types = TYPES[kind], TYPES[computed(kind)], "FMA_MATH"
        sizes = INPUT_SIZE, UNITS, self.state_size, self.layers
        return dnn.descriptor("RNN", "Descriptor_v8", *modes, *types, *sizes, dropout, PADDED_IO)

    def sequences(self, kind: Type, width: int, dnn: Dnn) -> tuple[int, Array, Array]:
        """The descriptor, the values and their gradient."""
        sizes = STEPS, len(self.lengths), width
        layout = f"RNN_DATA_LAYOUT_{self.layout}"
        shape = dnn.descriptor(
            "RNNData", "Descriptor", TYPES[kind], layout, *sizes, integers(self.lengths), kind.scalar(0)
        )
        rows = sum(self.lengths) if self.layout == "SEQ_MAJOR_PACKED" else STEPS * len(self.lengths)
        return shape, dnn.array(kind, (rows, width), among=SMALL), dnn.array(kind, (rows, width), among=SMALL)

    def run(self, cell: str, kind: Type, dnn: Dnn) -> list[Array]:
        """Inference, and then the three passes of training. The order of the weights is part of the result."""
        network, lengths = self.network(cell, kind, dnn), dnn.upload(integers(self.lengths))
        x_shape, x, dx = self.sequences(kind, INPUT_SIZE, dnn)
        y_shape, y, dy = self.sequences(kind, self.state_size * self.directions, dnn)
        inferred = dnn.array(kind, y.sizes)
        size = dnn.created("GetRNNWeightSpaceSize", dnn.handle, network)
        weights, gradients = (dnn.array(kind, [size // kind.size], among=SMALL) for _ in "wg")
        # The initial values, the final ones, and the gradients of the final and of the initial
        h, c = (
            [dnn.array(kind, (self.layers * self.directions, len(self.lengths), width), among=SMALL) for _ in range(4)]
            for width in (self.state_size, UNITS)
        )

        def states(*numbers: int) -> list[int | None]:
            return [
                argument
                for arrays in (h, c)
                for argument in (
                    dnn.shape(arrays[0]),
                    *(arrays[i].address if self.has_states else None for i in numbers),
                )
            ]

        def spaces(mode: str) -> tuple[int, ...]:
            work, reserve = ctypes.c_size_t(), ctypes.c_size_t()
            dnn("GetRNNTempSpaceSizes", network, mode, x_shape, ctypes.byref(work), ctypes.byref(reserve))
            return *dnn.workspace(work.value)[::-1], *dnn.workspace(reserve.value)[::-1]

        for mode, output in (("FWD_MODE_INFERENCE", inferred), ("FWD_MODE_TRAINING", y)):
            space, operands = spaces(mode), (x_shape, x.address, y_shape, output.address)
            dnn("RNNForward", network, mode, lengths, *operands, *states(0, 1), size, weights.address, *space)
        backward = y_shape, y.address, dy.address, x_shape, dx.address, *states(0, 2, 3)
        dnn("RNNBackwardData_v8", network, lengths, *backward, size, weights.address, *space)
        forward = x_shape, x.address, *states(0)[:2], y_shape, y.address
        dnn("RNNBackwardWeights_v8", network, "WGRAD_MODE_ADD", lengths, *forward, size, gradients.address, *space)
        return [inferred, y, dx, gradients, h[1], h[3], *((c[1], c[3]) if cell == "LSTM" else ())]


def align(labels: list[list[int]], place: str, dnn: Dnn) -> list[Array]:
    """The labels are on the `host` or on the `device`."""
    x, gradients = (dnn.array(F32, (9, len(labels), 5)) for _ in "xg")
    costs, shape, algorithm = dnn.array(F32, [len(labels)]), dnn.shape(x), "CTC_LOSS_ALGO_DETERMINISTIC"
    loss = dnn.descriptor("CTCLoss", "Descriptor_v8", "DATA_FLOAT", "LOSS_NORMALIZATION_SOFTMAX", "PROPAGATE_NAN", 10)
    flat = [label for sample in labels for label in sample]
    lists = [integers(values) for values in (flat, list(map(len, labels)), [9] * len(labels))]
    outputs = costs.address, shape, gradients.address
    if place == "host":
        size = dnn.created("GetCTCLossWorkspaceSize", dnn.handle, shape, shape, *lists, algorithm, loss)
        dnn("CTCLoss", shape, x.address, *lists, *outputs, algorithm, loss, *dnn.workspace(size))
    else:
        size = dnn.created("GetCTCLossWorkspaceSize_v8", dnn.handle, algorithm, loss, shape, shape)
        dnn(
            "CTCLoss_v8",
            algorithm,
            loss,
            shape,
            x.address,
            *map(dnn.upload, lists),
            *outputs,
            *dnn.workspace(size)[::-1],
        )
    return [costs, gradients]
