"""JAX against its own CPU device."""

import unittest
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy


def train(inputs: Any, targets: Any, *weights: Any) -> Any:
    def loss(layers: Any) -> Any:
        return jnp.mean((jax.nn.gelu(inputs @ layers[0] / 8) @ layers[1] / 8 - targets) ** 2)

    def step(layers: Any, _: None) -> Any:
        value, gradients = jax.value_and_grad(loss)(layers)
        return jax.tree.map(lambda layer, gradient: layer - 10 * gradient, layers, gradients), value

    return jax.lax.scan(step, weights, length=10)


def convolution_gradients(images: Any, filters: Any) -> Any:
    return jax.grad(lambda *both: jnp.tanh(jax.lax.conv(*both, (1, 1), "SAME") / 8).sum(), (0, 1))(images, filters)


class JAX(unittest.TestCase):
    def check(self, function: Callable[..., Any], *shapes: tuple[int, ...]) -> None:
        generator = numpy.random.default_rng(0)
        arguments = [generator.standard_normal(shape, numpy.float32) for shape in shapes]
        actual, expected = (jax.jit(function)(*jax.device_put(arguments, jax.devices(on)[0])) for on in ("gpu", "cpu"))
        for got, wanted in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
            # Products are in TF32.
            numpy.testing.assert_allclose(got, wanted, atol=5e-3 * abs(numpy.asarray(wanted)).max())

    def test_training(self) -> None:
        self.check(train, (128, 64), (128, 32), (64, 64), (64, 32))

    def test_convolution(self) -> None:
        self.check(convolution_gradients, (2, 8, 16, 16), (16, 8, 3, 3))

    def test_sort_and_random_numbers(self) -> None:
        self.check(lambda values: jnp.sort(values + jax.random.normal(jax.random.key(0), values.shape)), (50_000,))


if __name__ == "__main__":
    unittest.main()
