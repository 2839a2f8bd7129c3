"""What PyTorch gives to cuDNN, against its CPU device."""

import copy
import unittest
from typing import Any

import torch
from devices import TOLERANCES, assert_close, check, with_gradients
from torch import nn
from torch.nn import functional


def leaf(*shape: int, dtype: Any = torch.float32) -> Any:
    return torch.randn(shape).to(dtype).requires_grad_()


def check_module(module: Any, call: Any, x: Any) -> None:
    """Also compares the gradients of the parameters."""

    def results(device: str) -> list[Any]:
        placed = copy.deepcopy(module).to(device)
        return with_gradients(
            lambda x, *_: call(placed, x), x.detach().to(device).requires_grad_(), *placed.parameters()
        )

    assert_close(results("cuda"), results("cpu"), TOLERANCES[torch.float32])


class Convolution(unittest.TestCase):
    def test_precisions_and_layouts(self) -> None:
        for dtype, tolerance in TOLERANCES.items():
            for layout in (torch.contiguous_format, torch.channels_last):
                x, w = (
                    leaf(*shape, dtype=dtype).to(memory_format=layout) for shape in ((2, 48, 9, 8), (160, 24, 3, 3))
                )
                check(lambda x, w: functional.conv2d(x, w, None, 2, 2, 2, groups=2), x, w, tolerance=tolerance)

    def test_other_ranks(self) -> None:
        check(lambda x, w: functional.conv1d(x, w, None, 3, 1), leaf(2, 6, 31), leaf(10, 6, 2))
        check(lambda x, w: functional.conv_transpose3d(x, w, None, 2, 1), leaf(2, 6, 4, 5, 6), leaf(6, 4, 3, 3, 3))

    def test_benchmark_mode(self) -> None:
        with torch.backends.cudnn.flags(enabled=True, benchmark=True, deterministic=True):
            check(functional.conv2d, leaf(2, 3, 11, 13), leaf(10, 3, 3, 3))

    def test_fused(self) -> None:
        x, w, z, bias = torch.randn(2, 3, 7, 6), torch.randn(10, 3, 3, 3), torch.randn(2, 10, 7, 6), torch.randn(10)
        actual = torch.cudnn_convolution_add_relu(x.cuda(), w.cuda(), z.cuda(), 0.5, bias.cuda(), *[[1, 1]] * 3, 1)
        assert_close(actual, (functional.conv2d(x, w, bias, 1, 1) + z / 2).relu(), TOLERANCES[torch.float32])


class WithoutAnotherWay(unittest.TestCase):
    """PyTorch fails if cuDNN refuses these."""

    def test_batch_norm(self) -> None:
        check_module(
            nn.BatchNorm2d(5), lambda norm, x: (norm(x), norm.running_var, norm.eval()(x)), leaf(4, 5, 9, 8) + 3
        )

    def test_recurrent_layers(self) -> None:
        for module in (
            nn.RNN(5, 7),
            nn.GRU(5, 7, 2, batch_first=True),
            nn.LSTM(5, 7, 2, bidirectional=True, proj_size=3),
        ):
            check_module(module, lambda module, x: module(x), leaf(6, 3, 5))

    def test_packed_sequences(self) -> None:
        def call(module: Any, x: Any) -> Any:
            y, states = module(nn.utils.rnn.pack_padded_sequence(x, [2, 6, 3], enforce_sorted=False))
            return y.data, states

        check_module(nn.LSTM(5, 8, 2, bias=False, bidirectional=True), call, leaf(6, 3, 5))

    def test_dropout_between_layers(self) -> None:
        """The layers pass their input on as it is, so the output and the gradient both show the mask."""
        module = nn.RNN(40, 40, 2, nonlinearity="relu", bias=False, dropout=0.25).cuda()
        module.load_state_dict({name: torch.eye(40) * ("_ih" in name) for name in module.state_dict()})
        x = torch.ones(10, 10, 40, device="cuda", requires_grad=True)
        first, second = module(x)[0], module(x)[0]
        (gradient,) = torch.autograd.grad(first, x, torch.ones_like(x))
        assert_close([first, gradient], [(first.cpu() > 0) / 0.75] * 2, 1e-6)
        self.assertAlmostEqual((first.cpu() == 0).float().mean().item(), 0.25, delta=0.03)
        self.assertAlmostEqual((first.cpu() != second.cpu()).float().mean().item(), 2 * 0.25 * 0.75, delta=0.04)
        assert_close(module.eval()(x)[0], x.cpu(), 0)

    def test_grid_sample(self) -> None:
        check(lambda x, grid: functional.grid_sample(x, grid, align_corners=True), leaf(2, 3, 5, 6), leaf(2, 4, 7, 2))

    def test_ctc_loss(self) -> None:
        def loss(x: Any) -> Any:
            result = functional.ctc_loss(x.log_softmax(2), labels, [12] * 3, [4, 1, 3], reduction="none")
            self.assertEqual("Cudnn" in result.grad_fn.name(), x.is_cuda)
            return result

        labels = torch.tensor([1, 2, 2, 4, 3, 4, 4, 1], dtype=torch.int32)
        check(loss, leaf(12, 3, 5))


if __name__ == "__main__":
    torch.manual_seed(0)
    unittest.main()
