"""Operators at sizes for which PyTorch chooses other kernels than for its own small samples: those whose blocks share a
reduction, a scan or a sort, and those for long rows."""

import unittest
from typing import Any

import torch
import torch.nn.functional as F
from devices import PRECISIONS, TOLERANCES, check, leaf

LONG = 150_001


def distinct(*shape: int) -> Any:
    """Ties may be broken in any way, so there are none."""
    return torch.randperm(torch.Size(shape).numel()).reshape(shape) - 99.5


class Sizes(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(0)

    def test_reductions(self) -> None:
        check(lambda x: (x.sum(), x.var(), x.norm(), x.argmax()), leaf(4 * LONG) + 1)
        check(lambda x: (x.sum(0), x.mean(1), x.max(0)), leaf(3001, 68))

    def test_scans(self) -> None:
        check(lambda x: x.cumsum(0), torch.randint(-9, 10, (LONG,)))
        check(lambda x: (x.cumsum(0), x.cumsum(1)), leaf(70, 1500))

    def test_selections(self) -> None:
        check(lambda x: (x[x > 0], (x > 1).nonzero()), leaf(LONG))
        check(lambda x: x.unique(return_inverse=True, return_counts=True), torch.randint(999, (20_001,)))

    def test_sorts(self) -> None:
        for shape in ((20_001,), (3, 100), (3, 1000), (3, 4000), (3, 5000)):
            with self.subTest(shape):
                check(torch.sort, distinct(*shape))

    def test_top_values(self) -> None:
        check(lambda x: (x.topk(50), x.median(1)), distinct(2, 50_257))

    def test_histograms(self) -> None:
        for bins in (50, 20_000):
            check(torch.bincount, torch.randint(bins, (LONG,)))

    def test_indices_that_repeat(self) -> None:
        indices = torch.randint(40, (4000,))
        check(F.embedding, indices, leaf(40, 72))
        check(lambda indices, table: table[indices], indices, leaf(40, 72))
        check(lambda indices, table: F.embedding_bag(indices.view(50, 80), table), indices, leaf(40, 72))
        check(lambda indices, rows: rows[:40].index_add(0, indices, rows), indices, leaf(4000, 9))

    def test_long_rows(self) -> None:
        for label in ("f32", "f16"):
            for width in (1000, 4096, 20_001):
                with self.subTest(label, width=width):
                    precision = PRECISIONS[label]
                    rows, scale, shift = (leaf(*shape, width, precision=precision) for shape in ((5,), (), ()))
                    tolerance = TOLERANCES[precision]
                    check(lambda x: (x.softmax(1), x.log_softmax(1)), rows, tolerance=tolerance)
                    check(lambda x, *both: F.layer_norm(x, x.shape[1:], *both), rows, scale, shift, tolerance=tolerance)
                    check(lambda x, scale: F.rms_norm(x, x.shape[1:], scale, 1e-5), rows, scale, tolerance=tolerance)

    def test_images(self) -> None:
        for layout in (torch.contiguous_format, torch.channels_last):
            with self.subTest(layout):
                images = leaf(3, 32, 24, 24).to(memory_format=layout)
                check(lambda x, *both: F.group_norm(x, 4, *both), images, leaf(32), leaf(32))
                check(lambda x: F.batch_norm(x, None, None, training=True), images)
                check(lambda x: F.interpolate(F.max_pool2d(x, 3, 2, 1), scale_factor=2, mode="bilinear"), images)


if __name__ == "__main__":
    unittest.main()
