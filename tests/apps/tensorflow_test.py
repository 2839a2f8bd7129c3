"""TensorFlow finds the GPU, and computes on it what it computes on its CPU device."""

import unittest
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

layers = tf.keras.layers
RANDOM = np.random.default_rng(0)


def sample(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, np.float32)


def assert_close(actual: Any, expected: Any, tolerance: float) -> None:
    """The tolerance is a part of each tensor's largest value."""
    for got, wanted in zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * np.abs(wanted).max())


def stripes(count: int) -> tuple[Any, Any]:
    """Noisy pictures whose class is the direction of their stripes."""
    rows, columns = np.mgrid[:16, :16]
    patterns = np.sin(np.stack([rows, columns, rows + columns, rows - columns]), dtype=np.float32)
    labels = np.arange(count) % len(patterns)
    return patterns[labels, :, :, None] + sample(count, 16, 16, 3), labels


def network() -> Any:
    return tf.keras.Sequential(
        [
            layers.Input((16, 16, 3)),
            layers.Conv2D(8, 3, padding="same", use_bias=False),
            layers.BatchNormalization(momentum=0.5),
            layers.ReLU(),
            layers.MaxPooling2D(),
            layers.Conv2D(16, 3, strides=2, padding="same", activation="relu"),
            layers.AveragePooling2D(),
            layers.Flatten(),
            layers.Dense(16, activation="relu"),
            layers.Dense(4, activation="softmax"),
        ]
    )


class Keras(unittest.TestCase):
    def train(self, device: str, weights: Any, data: Any) -> tuple[Any, Any, Any]:
        """The losses, the weights and the predictions."""
        with tf.device(f"/{device}:0"):
            model = network()
            model.set_weights(weights)
            # Adam's default would turn the rounding error of a gradient that is nearly zero into a whole step.
            model.compile(tf.keras.optimizers.Adam(0.01, epsilon=1e-3), "sparse_categorical_crossentropy", ["accuracy"])
            losses = model.fit(*data, batch_size=16, epochs=10, shuffle=False, verbose=0).history["loss"]
            self.assertTrue(all(device in variable.device for variable in model.weights))
            return np.array(losses), model.get_weights(), model.predict(data[0], batch_size=16, verbose=0)

    def test_lists_the_gpu(self) -> None:
        (gpu,) = tf.config.list_physical_devices("GPU")
        self.assertEqual(tf.config.experimental.get_device_details(gpu)["compute_capability"], (8, 6))

    def test_trains_a_convolutional_network(self) -> None:
        tf.keras.utils.set_random_seed(0)
        with tf.device("/CPU:0"):
            weights = network().get_weights()
        data = stripes(64)
        losses, _, predictions = actual = self.train("GPU", weights, data)
        assert_close(actual, self.train("CPU", weights, data), 2e-4)
        self.assertLess(losses[-1], losses[0] / 4)
        self.assertGreater(np.mean(predictions.argmax(1) == data[1]), 0.9)


def with_gradients(device: str, function: Callable[..., Any], arguments: Any, precision: Any) -> list[Any]:
    with tf.device(f"/{device}:0"), tf.GradientTape() as tape:
        inputs = [tf.identity(argument.astype(precision)) for argument in arguments]
        tape.watch(inputs)
        result = function(*inputs)
        if device not in result.device:
            raise AssertionError(f"the result is on {result.device}")
        weights = np.arange(result.shape.num_elements()).reshape(result.shape) % 7 / 8
        with tape.stop_recording():
            return [result, *tape.gradient(result, inputs, tf.constant(weights.astype(precision)))]


class Operators(unittest.TestCase):
    def check(self, function: Callable[..., Any], *shapes: tuple[int, ...], precision: Any = np.float32) -> None:
        arguments = [sample(*shape).astype(precision) for shape in shapes]
        tolerance = 2**-8 if precision == np.float16 else 2e-5
        actual = with_gradients("GPU", function, arguments, precision)
        assert_close(actual, with_gradients("CPU", function, arguments, np.float32), tolerance)

    def test_convolution_in_f16(self) -> None:
        self.check(lambda x, w: tf.nn.conv2d(x, w, 2, "SAME"), (2, 9, 10, 8), (3, 3, 8, 16), precision=np.float16)

    def test_convolution_in_three_dimensions(self) -> None:
        self.check(lambda x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME"), (2, 4, 5, 6, 3), (2, 3, 3, 3, 5))

    def test_transposed_convolution(self) -> None:
        self.check(lambda x, w: tf.nn.conv2d_transpose(x, w, (2, 8, 10, 3), 2), (2, 4, 5, 6), (3, 3, 3, 6))

    def test_depthwise_convolution(self) -> None:
        self.check(lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"), (2, 7, 8, 4), (3, 3, 4, 2))

    def test_local_response_normalization(self) -> None:
        self.check(lambda x: tf.nn.local_response_normalization(x, 2, 1.5, 0.25, 0.75), (2, 4, 5, 9))

    def test_fourier_transform(self) -> None:
        self.check(lambda x: tf.signal.irfft2d(tf.signal.rfft2d(x)[..., ::-1, :]), (2, 6, 10))

    def test_linear_algebra(self) -> None:
        self.check(lambda a, b: tf.linalg.solve(a + 8 * tf.eye(8), b), (8, 8), (8, 3))
        self.check(lambda a: tf.linalg.cholesky(a @ tf.transpose(a) + 8 * tf.eye(8)), (8, 8))

    def test_pooling_with_uneven_padding(self) -> None:
        self.check(lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"), (2, 8, 7, 3))
        self.check(lambda x: tf.nn.avg_pool2d(x, 3, 2, "SAME"), (2, 8, 7, 3))
        self.check(lambda x: tf.nn.avg_pool3d(x, 2, 2, "SAME"), (2, 5, 4, 7, 3))


class Recurrent(unittest.TestCase):
    """Keras gives these layers to cuDNN on a GPU, and has no other way there."""

    def check(self, make: Callable[[], Any], mask: Any = None) -> None:
        x, results, weights = sample(3, 5, 4), [], None
        for device in ("CPU", "GPU"):
            with tf.device(f"/{device}:0"):
                layer = make()
                layer.build(x.shape)
                weights = weights or [sample(*weight.shape) / 2 for weight in layer.weights]
                layer.set_weights(weights)
                with tf.GradientTape() as tape:
                    y = layer(tf.identity(x), mask=mask, training=True)
                results.append([y, tape.gradient(y, layer.weights)])
        assert_close(results[1], results[0], 2e-5)

    def test_lstm(self) -> None:
        self.check(lambda: layers.Bidirectional(layers.LSTM(6, return_sequences=True)))

    def test_gru_with_a_mask(self) -> None:
        self.check(lambda: layers.GRU(6), tf.sequence_mask([5, 2, 3]))


if __name__ == "__main__":
    unittest.main()
