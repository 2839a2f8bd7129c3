"""Each way of installing, away from the checkout and in a path with blanks, runs a CUDA program.

It packs the build that is being tested. PACKAGES names a folder of finished packages to try instead."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands import BUILD, ROOT, SIMULATED, CommandTest

PROGRAM = BUILD / "examples/mandelbrot"


class Packages(CommandTest):
    packages: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.packages = Path(os.environ.get("PACKAGES") or cls.enterClassContext(tempfile.TemporaryDirectory()))
        if "PACKAGES" not in os.environ:
            quickly = os.environ | {"XZ_OPT": "-0", "DPKG_DEB_COMPRESSOR_LEVEL": "0"}
            subprocess.run([ROOT / "scripts/package", "linux", BUILD, cls.packages], env=quickly, check=True)

    def check(self, programs: Path, libraries: Path) -> None:
        self.command = [programs / "cuprite"]
        self.assertTrue(self.report("selftest", "control/loops", status=0, **SIMULATED)["passed"])
        self.command = [programs / "zluda_with", "--"]
        picture = self.cuprite(PROGRAM, CUPRITE_BACKEND="cpu").stdout
        self.command = []
        self.assertEqual(self.cuprite(PROGRAM, CUPRITE_BACKEND="cpu", LD_LIBRARY_PATH=str(libraries)).stdout, picture)
        for name in "libcuda.so", "libcuda.so.1", "libnvcuda.so", "libnvml.so", "libnvidia-ml.so.1":
            self.assertTrue((libraries / name).resolve().is_relative_to(self.folder), name)
            self.assertTrue((libraries / name).exists(), name)

    def test_cmake_install(self) -> None:
        subprocess.run(["cmake", "--install", BUILD, "--prefix", self.folder], stdout=subprocess.DEVNULL, check=True)
        self.check(self.folder / "bin", self.folder / "lib")

    def test_tarball(self) -> None:
        subprocess.run(["tar", "-xf", *self.packages.glob("*.tar.xz")], cwd=self.folder, check=True)
        self.check(self.folder / "cuprite/bin", self.folder / "cuprite/lib")
        self.assertIn("LLVM", (self.folder / "cuprite/share/doc/cuprite/third-party/llvm.txt").read_text())

    def test_deb(self) -> None:
        subprocess.run(["dpkg-deb", "--extract", *self.packages.glob("*.deb"), self.folder], check=True)
        self.check(self.folder / "usr/bin", self.folder / "usr/lib/cuprite/lib")
        self.assertTrue((self.folder / "usr/share/man/man1/cuprite.1.gz").exists())
        # The loader looks in none of its folders, so NVIDIA's driver stays what other programs get.
        self.assertEqual({path.parent for path in self.folder.rglob("libcuda*")}, {self.folder / "usr/lib/cuprite/lib"})
        self.assertFalse((self.folder / "etc").exists())


if __name__ == "__main__":
    unittest.main()
