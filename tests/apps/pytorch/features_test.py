"""PyTorch's features beyond plain operators, each against the CPU device."""

import gc
import math
import unittest
from typing import Any

import torch
import torch.nn.functional as F
from devices import PRECISIONS, TOLERANCES, assert_close, check, check_training, leaf, moved
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

F32 = TOLERANCES[torch.float32]


def perceptron() -> Any:
    return nn.Sequential(nn.Linear(24, 40), nn.GELU(), nn.LayerNorm(40), nn.Linear(40, 8))


def classification_loss(model: Any, inputs: Any, labels: Any) -> Any:
    return F.cross_entropy(model(inputs), labels)


class Seeded(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(0)


class Device(Seeded):
    def test_is_available(self) -> None:
        self.assertTrue(torch.cuda.is_available())
        self.assertEqual(torch.cuda.get_device_capability(), (8, 6))
        self.assertTrue(torch.cuda.is_bf16_supported())
        self.assertTrue(torch.backends.cudnn.is_available())

    def test_empty_cache_returns_the_memory(self) -> None:
        size = 1 << 28
        torch.ones(1, device="cuda")
        gc.collect()
        torch.cuda.empty_cache()
        before = torch.cuda.mem_get_info()[0]
        torch.ones(size, dtype=torch.uint8, device="cuda")
        self.assertLessEqual(torch.cuda.mem_get_info()[0], before - size)
        torch.cuda.empty_cache()
        self.assertEqual(torch.cuda.mem_get_info()[0], before)

    def test_running_out_of_memory_is_survived(self) -> None:
        with self.assertRaises(torch.OutOfMemoryError):
            torch.empty(1 << 42, device="cuda")
        check(torch.exp, leaf(5))

    def test_streams_and_pinned_memory(self) -> None:
        source, stream = torch.randn(1 << 16).pin_memory(), torch.cuda.Stream()
        with torch.cuda.stream(stream):
            doubled = source.to("cuda", non_blocking=True) * 2
        torch.cuda.current_stream().wait_stream(stream)
        assert_close(doubled + 1, source * 2 + 1, F32)


class Training(Seeded):
    def test_perceptron(self) -> None:
        check_training(perceptron(), classification_loss, torch.randn(16, 24), torch.randint(8, (16,)))


class Attention(Seeded):
    def check_path(self, path: Any, precision: Any, head: int, causal: bool) -> None:
        def attend(query: Any, key: Any, value: Any) -> Any:
            with sdpa_kernel(path if query.is_cuda else SDPBackend.MATH):
                return F.scaled_dot_product_attention(query, key, value, is_causal=causal)

        with self.subTest(precision=precision, head=head, causal=causal):
            check(attend, *(leaf(1, 2, 72, head, precision=precision) for _ in "qkv"), tolerance=TOLERANCES[precision])

    def test_one_call(self) -> None:
        with torch.no_grad():
            self.check_path(SDPBackend.FLASH_ATTENTION, torch.float16, 64, False)

    def test_flash(self) -> None:
        self.check_path(SDPBackend.FLASH_ATTENTION, torch.float16, 64, False)
        self.check_path(SDPBackend.FLASH_ATTENTION, torch.bfloat16, 128, True)

    def test_memory_efficient(self) -> None:
        self.check_path(SDPBackend.EFFICIENT_ATTENTION, torch.float32, 40, True)
        self.check_path(SDPBackend.EFFICIENT_ATTENTION, torch.float16, 64, False)
        self.check_path(SDPBackend.EFFICIENT_ATTENTION, torch.bfloat16, 128, True)

    def test_math(self) -> None:
        for precision in PRECISIONS.values():
            self.check_path(SDPBackend.MATH, precision, 64, True)


class Mathematics(Seeded):
    def test_fft(self) -> None:
        for length in (64, 30, 17):
            with self.subTest(length):
                check(torch.fft.rfft, leaf(3, length))
                check(torch.fft.irfft, leaf(3, length, precision=torch.complex64))
                check(torch.fft.ifft, leaf(3, length, precision=torch.complex64))
        check(torch.fft.fft2, leaf(2, 12, 16, precision=torch.complex64))
        check(torch.fft.rfftn, leaf(4, 6, 8))

    def test_solve(self) -> None:
        for batch, order in (((), 12), ((), 600), ((5,), 12)):
            with self.subTest(batch=batch, order=order):
                # Well conditioned, yet in need of pivoting.
                matrix = torch.linalg.qr(torch.randn(*batch, order, order)).Q.requires_grad_()
                check(torch.linalg.solve, matrix, leaf(*batch, order, 3), tolerance=1e-3)


class RandomNumbers(Seeded):
    """The devices have different generators, so it is the distributions that must agree."""

    COUNT = 1 << 16

    def test_distributions(self) -> None:
        draws = {
            "uniform": torch.rand_like,
            "normal": torch.randn_like,
            "integers": lambda like: torch.randint_like(like, 10),
            "exponential": lambda like: like.clone().exponential_(),
            "bernoulli": lambda like: torch.bernoulli(like * 0.3),
            "dropout": lambda like: F.dropout(like, 0.25),
            "multinomial": lambda like: torch.multinomial(like[:9].cumsum(0), self.COUNT, replacement=True),
        }
        for name, draw in draws.items():
            with self.subTest(name):
                ours, theirs = (draw(torch.ones(self.COUNT, device=on)).cpu().sort().values for on in ("cuda", "cpu"))
                ranks = [torch.searchsorted(sample, theirs, right=True) for sample in (ours, theirs)]
                # Kolmogorov and Smirnov's test, which equal distributions fail once in 250,000 times.
                self.assertLess((ranks[0] - ranks[1]).abs().max() / self.COUNT, 3.6 / math.sqrt(self.COUNT))

    def test_a_seed_repeats(self) -> None:
        first, second = (torch.randperm(1000, device="cuda").tolist() for _ in range(2))
        torch.manual_seed(0)
        self.assertEqual(torch.randperm(1000, device="cuda").tolist(), first)
        self.assertNotEqual(first, second)
        self.assertEqual(sorted(first), list(range(1000)))


class Autocast(Seeded):
    def check_precision(self, precision: Any) -> None:
        def loss(model: Any, inputs: Any, labels: Any) -> Any:
            with torch.autocast("cuda", precision):
                logits = model(inputs)
                self.assertEqual(logits.dtype, precision if inputs.is_cuda else torch.float32)
                return F.cross_entropy(logits, labels)

        check_training(
            perceptron(), loss, torch.randn(16, 24), torch.randint(8, (16,)), tolerance=TOLERANCES[precision]
        )

    def test_f16(self) -> None:
        self.check_precision(torch.float16)

    def test_bf16(self) -> None:
        self.check_precision(torch.bfloat16)

    def test_the_scaler_skips_an_overflow(self) -> None:
        def steps(weight: Any) -> Any:
            scaler, optimiser = torch.amp.GradScaler(weight.device.type), torch.optim.SGD([weight], lr=0.5)
            for factor in (1e38, 1.0):
                optimiser.zero_grad()
                scaler.scale((weight * factor).sum()).backward()
                scaler.step(optimiser)
                scaler.update()
            return weight.detach(), scaler.get_scale()

        check(steps, leaf(9))


class Graphs(Seeded):
    def test_a_replay_sees_new_inputs_and_draws_new_numbers(self) -> None:
        model, reference = perceptron().cuda(), perceptron()
        reference.load_state_dict(model.state_dict())
        inputs, graph = torch.zeros(16, 24, device="cuda"), torch.cuda.CUDAGraph()
        model(inputs)
        with torch.cuda.graph(graph):
            outputs, noise = model(inputs), torch.rand(4, device="cuda")
        drawn = set()
        for batch in torch.randn(3, 16, 24):
            inputs.copy_(batch)
            graph.replay()
            assert_close(outputs, reference(batch), F32)
            drawn |= set(noise.tolist())
        self.assertEqual(len(drawn), 12)


class RunTimeCompilers(Seeded):
    def test_operators_that_use_nvrtc(self) -> None:
        check(torch.special.i1, leaf(100))
        check(torch.abs, leaf(100, precision=torch.complex64))

    def test_an_operator_of_the_users_own(self) -> None:
        operator = torch.cuda.jiterator._create_jit_fn(
            "template <typename T> T mix(T a, T b) { return a * a - 3 * b; }"
        )
        first, second = torch.randn(2, 100)
        assert_close(operator(*moved((first, second), "cuda")), first * first - 3 * second, F32)

    def test_torch_compile(self) -> None:
        compiled = torch.compile(classification_loss, fullgraph=True)

        def loss(model: Any, inputs: Any, labels: Any) -> Any:
            return (compiled if inputs.is_cuda else classification_loss)(model, inputs, labels)

        check_training(perceptron(), loss, torch.randn(16, 24), torch.randint(8, (16,)))


if __name__ == "__main__":
    unittest.main()
