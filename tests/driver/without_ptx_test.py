"""Programs whose work is only in NVIDIA's machine code. The arguments are without_ptx.cu's two builds, and cuprite."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MACHINE_CODE_ONLY, PLACEHOLDERS, CUPRITE = (Path(name).resolve() for name in sys.argv[1:4])
REFUSED = "cudaErrorNotSupported"


def run(program: Path) -> tuple[list[str], list[str]]:
    settings = os.environ | {"CUPRITE_BACKEND": "cpu", "CUPRITE_CACHE_SIZE": "0", "CUPRITE_LOG": "error"}
    done = subprocess.run([program], env=settings, capture_output=True, text=True, check=True)
    return done.stdout.splitlines(), done.stderr.splitlines()


class WithoutPtx(unittest.TestCase):
    def test_one_message_names_the_file(self) -> None:
        results, [message] = run(MACHINE_CODE_ONLY)
        self.assertEqual(results, ["cudaErrorNoKernelImageForDevice"] * 4)
        self.assertRegex(message, f"{MACHINE_CODE_ONLY.name}: .* no PTX.*rebuild with PTX")

    def test_a_known_library_gets_a_build_that_works(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            _, [message] = run(Path(shutil.copy(MACHINE_CODE_ONLY, f"{folder}/libtorch_cuda.so")))
        self.assertRegex(message, r"libtorch_cuda\.so .* no PTX.*conda-forge.*pytorch=")

    def test_placeholders_are_refused_and_idle_kernels_are_not(self) -> None:
        results, messages = run(PLACEHOLDERS)
        self.assertEqual(results, [REFUSED, REFUSED, "cudaSuccess", "hello from 0", "cudaSuccess"])
        for name, message in zip(("silent", "apologetic"), messages, strict=True):
            self.assertIn(f"kernel {name} is a placeholder", message)

    def test_a_placeholder_does_not_stop_the_compiling_of_other_kernels(self) -> None:
        with tempfile.TemporaryDirectory() as cache:
            command: list[str | Path] = [CUPRITE, "precompile", "--jobs", "1", "--target", "gfx1100", PLACEHOLDERS]
            settings = os.environ | {"CUPRITE_CACHE_DIR": cache}
            done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
        self.assertRegex(done.stdout, "compiled 2 kernels.*not compiled: 2")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
