"""in_package.py PACKAGE ARGUMENT...: becomes the package's own Python, under `cuprite run`."""

import os
import sys

from harness import BUILD, TOOLS, environment, launched, program

# Cuprite's cache is not the other tests', so that its history is the frameworks' alone.
CACHES = ["CUPRITE_CACHE_DIR", "XDG_CACHE_HOME", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUPY_CACHE_DIR"]

if __name__ == "__main__":
    command = launched([program(sys.argv[1], "python"), *sys.argv[2:]])
    caches = {name: str(BUILD / "test-framework-cache" / name.lower()) for name in CACHES}
    models = {"HF_HUB_CACHE": str(TOOLS / "models/hub")}
    os.execve(command[0], tuple(command), environment(os.environ.get("CUPRITE_TEST_ON", "cpu")) | caches | models)
