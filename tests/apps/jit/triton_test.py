"""Triton's kernels against PyTorch's CPU device. PyTorch only holds the memory, so a build without PTX will do."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator"
import unittest

import torch
import triton
import triton.language as tl


@triton.jit
def product(left, right, out, depth, columns, TILE: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    column = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    step = tl.arange(0, 32)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, depth, 32):
        a = tl.load(left + row * depth + start + step[None, :])
        b = tl.load(right + (start + step[:, None]) * columns + column)
        total = tl.dot(a, b, total)
    tl.store(out + row * columns + column, total)


@triton.jit
def softmax(values, out, length, BLOCK: tl.constexpr):
    places = tl.program_id(0) * length + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < length
    row = tl.load(values + places, inside, -float("inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + places, weights / tl.sum(weights, 0), inside)


class Triton(unittest.TestCase):
    def test_product(self) -> None:
        left, right, out = torch.randn(128, 256).half(), torch.randn(256, 192).half(), torch.zeros(128, 192).cuda()
        product[2, 3](left.cuda(), right.cuda(), out, 256, 192, TILE=64, num_stages=3)
        torch.testing.assert_close(out.cpu(), left.float() @ right.float(), atol=1e-3, rtol=0)

    def test_softmax(self) -> None:
        values, out = torch.randn(37, 781), torch.zeros(37, 781).cuda()
        softmax[37,](values.cuda(), out, 781, BLOCK=1024)
        torch.testing.assert_close(out.cpu(), values.softmax(1))


if __name__ == "__main__":
    unittest.main()
