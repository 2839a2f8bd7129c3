"""in_package.py PACKAGE ARGUMENT...: becomes the package's own Python, under `cuprite run`."""

import os
import sys

from harness import BUILD, TOOLS, environment, launched, program

if __name__ == "__main__":
    command = launched([program(sys.argv[1], "python"), *sys.argv[2:]])
    # The frameworks keep what they have compiled, too.
    caches = {name: str(BUILD / "test-framework-cache") for name in ("XDG_CACHE_HOME", "TORCHINDUCTOR_CACHE_DIR")}
    models = {"HF_HUB_CACHE": str(TOOLS / "models/hub")}
    os.execve(command[0], tuple(command), environment(os.environ.get("CUPRITE_TEST_ON", "cpu")) | caches | models)
