"""What a recording cannot show of cuDNN."""

import ctypes
import math
import unittest

import gpu
from binding import Backend, Dnn, RefusedError
from convolutions import PASSES, Convolution, Shape
from gpu import F16, F32
from sequences import align

SHAPE = Shape((2, 3, 6, 5), (10, 3, 3, 3), (1, 1))


class Behaviour(unittest.TestCase):
    def setUp(self) -> None:
        gpu.start()
        self.dnn = Dnn()

    def convolution(self, kind: gpu.Type = F32) -> Convolution:
        """The same numbers each time."""
        self.dnn.random.seed(0)
        return Convolution(self.dnn, SHAPE, kind, "first")

    def test_other_graphs_have_no_engine(self) -> None:
        convolution, backend = self.convolution(F16), Backend(self.dnn)
        y = convolution.arrays["y"]
        alone = backend.pointwise("RELU_FWD", {}, xdesc=backend.tensor(y), ydesc=backend.tensor(y))
        sums, rectified = (backend.tensor(y, is_virtual=True) for _ in range(2))
        twice = [
            convolution.operation(backend, "forward", y=sums),
            backend.pointwise("RELU_FWD", {}, xdesc=sums, ydesc=rectified),
            backend.pointwise("TANH_FWD", {}, xdesc=rectified, ydesc=backend.tensor(y)),
        ]
        self.assertEqual([list(backend.plans(operations)) for operations in ([alone], twice)], [[], []])

    def test_an_unimplemented_function(self) -> None:
        self.assertRaisesRegex(RefusedError, "NOT_SUPPORTED", self.dnn.created, "CreateAttnDescriptor")

    def test_a_wrong_shape_is_refused_with_its_reason(self) -> None:
        convolution, reason = self.convolution(), ctypes.create_string_buffer(256)
        convolution.arrays["y"] = convolution.arrays["x"]
        self.assertRaisesRegex(RefusedError, "BAD_PARAM", convolution.legacy, "forward")
        self.dnn.library.cudnnGetLastErrorString(reason, ctypes.c_size_t(len(reason)))
        self.assertIn(b"sizes", reason.value)

    def test_every_ranked_algorithm_runs(self) -> None:
        for which in PASSES:
            expected = self.convolution().graph(which).read()
            for function in ("Get%sAlgorithm_v7", "Find%sAlgorithm", "Find%sAlgorithmEx"):
                ranking = self.convolution().ranking(which, function)
                self.assertEqual([(status, time >= 0) for _, status, time in ranking], [(0, "Find" in function)] * 2)
                for algorithm, _, _ in ranking:
                    self.assertEqual(self.convolution().legacy(which, preferred=[algorithm]).read(), expected)

    def test_a_graph_needs_no_workspace(self) -> None:
        convolution = self.convolution()
        (x, w, y), before = convolution.operands("forward"), convolution.arrays["y"].read()
        with gpu.captured(self.dnn.stream) as launch:
            self.dnn(
                "ConvolutionForward", F32.scalar(1), *x, *w, convolution.descriptor(), 1, None, 0, F32.scalar(0), *y
            )
        self.assertEqual(convolution.arrays["y"].read(), before)
        launch()
        self.assertEqual(convolution.arrays["y"].read(), self.convolution().graph("forward").read())

    def test_a_sample_without_labels_costs_its_blanks(self) -> None:
        for place in ("host", "device"):
            self.dnn.random.seed(0)
            inputs = self.dnn.array(F32, (9, 1, 5)).read()
            self.dnn.random.seed(0)
            costs, gradients = align([[]], place, self.dnn)
            steps = [inputs[i : i + 5] for i in range(0, len(inputs), 5)]
            chances = [math.exp(value) / sum(map(math.exp, step)) for step in steps for value in step]
            self.assertAlmostEqual(costs.read()[0], -sum(map(math.log, chances[::5])), 4)
            for i, gradient in enumerate(gradients.read()):
                self.assertAlmostEqual(gradient, chances[i] - (i % 5 == 0), 4)


if __name__ == "__main__":
    unittest.main()
