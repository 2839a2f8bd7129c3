"""A plugin for JAX, which `cuprite run` puts on PYTHONPATH.

JAX passes over its CUDA back end unless the machine has one of NVIDIA's device files. Under Cuprite, only the driver
knows whether there is a GPU, and JAX then asks it.
"""

from jax._src import hardware_utils


def initialize() -> None:
    hardware_utils.has_visible_nvidia_gpu = lambda: True
