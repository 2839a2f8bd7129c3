"""What `cuprite scan` says of real builds."""

import json
import subprocess
import unittest
from pathlib import Path
from typing import Any

from harness import BUILD, TOOLS, made, program


def scan(path: Path) -> Any:
    return json.loads(subprocess.run([BUILD / "bin/cuprite", "scan", "--json", path], stdout=subprocess.PIPE).stdout)


def download_wheel(folder: Path) -> None:
    options = ["--quiet", "--no-deps", "--dest", str(folder)]
    subprocess.run([TOOLS / "python/bin/pip", "download", *options, "torch==2.11.0"], check=True)


class Verdicts(unittest.TestCase):
    def test_llama(self) -> None:
        self.assertEqual(scan(program("llama", "llama-completion").parents[1])["verdict"], "works")

    def test_conda_forges_pytorch(self) -> None:
        (library,) = scan(program("torch", "python").parents[1] / "lib/libtorch_cuda.so")["files"]
        self.assertEqual((library["verdict"], library["modules_without_ptx"]), ("partly", 0))
        self.assertEqual([each["kernels"] for each in library["refusals"] if "cluster" in each["reason"]], [109])
        self.assertEqual((library["refused_kernels"], library["absent_functions"]), (109, []))

    def test_pytorchs_official_wheel(self) -> None:
        (wheel,) = made(TOOLS / "torch-wheel", download_wheel).glob("*.whl")
        self.assertEqual(scan(wheel)["verdict"], "no-ptx")


if __name__ == "__main__":
    unittest.main()
