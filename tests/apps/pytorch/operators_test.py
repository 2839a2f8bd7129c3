"""Each operator of operators.txt, forward and backward, on the samples that PyTorch's own tests give it."""

import unittest
from pathlib import Path
from typing import Any

import torch
from devices import PRECISIONS, TOLERANCES, assert_close, moved, with_gradients
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves

SAMPLES = 2
MOST_ELEMENTS = 4096
OPERATORS = {operator.full_name.removeprefix("nn.functional."): operator for operator in op_db}
# Where PyTorch's two devices differ by design. These fail on NVIDIA's own driver too.
DIFFERENCES = {
    ("logcumsumexp", torch.float16): "the GPU rounds the gradient's logarithms to f16",
    ("grid_sample", torch.bfloat16): "the devices round coordinates to bf16 at different steps",
    ("median", torch.bfloat16): "which of equal values is chosen is unspecified",
    ("topk", torch.bfloat16): "which of equal values is chosen is unspecified",
}


def element_count(sample: Any) -> int:
    return sum(value.numel() for value in tree_leaves((sample.input, sample.args)) if torch.is_tensor(value))


def samples_of(operator: Any, precision: Any) -> list[Any]:
    """The largest of the small ones: each further shape costs kernels to compile."""
    samples = operator.sample_inputs("cpu", precision, requires_grad=operator.supports_autograd)
    small = [sample for sample in samples if 0 < element_count(sample) <= MOST_ELEMENTS]
    return sorted(small, key=element_count)[-SAMPLES:]


def check_sample(operator: Any, sample: Any, precision: Any) -> None:
    def results(device: str, working_precision: Any = None) -> list[Any]:
        arguments, keywords = moved(((sample.input, *sample.args), sample.kwargs), device, working_precision)
        return with_gradients(operator.op, *arguments, **keywords)

    actual = results("cuda")
    # PyTorch's two devices round at different steps, so either of the CPU's answers will do.
    try:
        assert_close(actual, results("cpu"), TOLERANCES[precision])
    except (AssertionError, NotImplementedError):
        assert_close(actual, results("cpu", torch.float64), TOLERANCES[precision])


def make_test(name: str, precision: Any) -> Any:
    def test(case: unittest.TestCase) -> None:
        if (name, precision) in DIFFERENCES:
            case.skipTest(DIFFERENCES[name, precision])
        samples = samples_of(OPERATORS[name], precision)
        case.assertTrue(samples)
        for sample in samples:
            check_sample(OPERATORS[name], sample, precision)

    return test


def make_case(label: str) -> type:
    lines = Path(__file__).with_name("operators.txt").read_text().splitlines()
    names = [name for line in lines for name in line.partition("#")[0].split()]
    tests = {f"test_{name.replace('.', '_')}": make_test(name, PRECISIONS[label]) for name in names}
    return type(label, (unittest.TestCase,), tests)


f32, f16, bf16 = map(make_case, PRECISIONS)

if __name__ == "__main__":
    unittest.main()
