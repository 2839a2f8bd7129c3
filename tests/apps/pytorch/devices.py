"""Runs the same PyTorch code on the CPU device and on the CUDA device, and compares what it gives."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

PRECISIONS = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
# The error allowed, as a part of the largest finite value. For f16 and bf16 it is four units in the last place.
TOLERANCES = {torch.float32: 2e-5, torch.float16: 2**-8, torch.bfloat16: 2**-5}


def leaf(*shape: int, precision: Any = torch.float32) -> Any:
    """Random numbers that want a gradient."""
    return torch.randn(shape, dtype=precision if precision.is_complex else None).to(precision).requires_grad_()


def moved(values: Any, device: str, precision: Any = None) -> Any:
    """Copies of the tensors among the values. `precision` is for those of floating point."""

    def move(tensor: Any) -> Any:
        wanted = precision if tensor.is_floating_point() else None
        return tensor.detach().to(device, wanted, copy=True).requires_grad_(tensor.requires_grad)

    return tree_map_only(torch.Tensor, move, values)


def with_gradients(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> list[Any]:
    """The results, then the gradients of the arguments that want one."""
    results = tree_leaves(function(*arguments, **keywords))
    outputs = [value for value in results if getattr(value, "requires_grad", False)]
    inputs = [value for value in tree_leaves((arguments, keywords)) if getattr(value, "requires_grad", False)]
    if not outputs:
        return list(results)
    # Eighths are exact in every precision.
    generator = torch.Generator().manual_seed(0)
    weights = [
        (torch.randint(1, 9, out.shape, generator=generator) / 8).to(out.dtype).to(out.device) for out in outputs
    ]
    return [*results, *torch.autograd.grad(outputs, inputs, weights, allow_unused=True)]


def assert_close(actual: Any, expected: Any, tolerance: float) -> None:
    for number, (got, wanted) in enumerate(zip(tree_leaves(actual), tree_leaves(expected), strict=True)):
        allowed = 0.0
        if torch.is_tensor(wanted):
            got, wanted = got.detach().cpu(), wanted.detach()
            if wanted.numel() and (wanted.is_floating_point() or wanted.is_complex()):
                allowed = tolerance * wanted.abs().nan_to_num(0, 0, 0).max().item()
        torch.testing.assert_close(
            got,
            wanted,
            rtol=0,
            atol=allowed,
            equal_nan=True,
            check_dtype=False,
            msg=lambda text, number=number: f"result {number}: {text}",
        )


def check(function: Callable[..., Any], *arguments: Any, tolerance: float = TOLERANCES[torch.float32]) -> None:
    """The function and its gradients agree on both devices. The CPU works in f32."""
    actual = with_gradients(function, *moved(arguments, "cuda"))
    if not all(value.is_cuda for value in actual if torch.is_tensor(value)):
        raise AssertionError("a result is not on the GPU")
    assert_close(actual, with_gradients(function, *moved(arguments, "cpu", torch.float32)), tolerance)


def training_step(model: Any, loss_of: Callable[..., Any], batch: Any) -> list[Any]:
    """The loss, the gradients as one vector, and the loss after a step."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    # Adam's default would turn the rounding error of a gradient that is nearly zero into a whole step.
    optimiser = torch.optim.AdamW(parameters, lr=1e-3, eps=1e-3)
    before = loss_of(model, *batch)
    before.backward()
    gradients = torch.cat([parameter.grad.cpu().flatten() for parameter in parameters])
    optimiser.step()
    with torch.no_grad():
        return [before, gradients, loss_of(model, *batch)]


def check_training(
    model: Any, loss_of: Callable[..., Any], *batch: Any, tolerance: float = TOLERANCES[torch.float32]
) -> None:
    """A step of training lowers the loss, and agrees on both devices."""
    actual, expected = (
        training_step(copy.deepcopy(model).to(device), loss_of, moved(batch, device)) for device in ("cuda", "cpu")
    )
    assert_close(actual, expected, tolerance)
    if not actual[2] < actual[0]:
        raise AssertionError(f"the loss went from {actual[0]} to {actual[2]}")
