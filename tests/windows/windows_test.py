"""The Windows zip under Wine, unpacked in a folder with a blank and an accent in its name."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from runner import wine

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
PROGRAMS = BUILD / "windows/programs"
SUM = "sum 328350\n"
RIGHT = "adapter 1\n" + SUM


class Windows(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.enterClassContext(wine.running(BUILD))
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(suffix=" é 日本")))
        subprocess.run([ROOT / "scripts/package", "windows", BUILD / "windows", cls.folder], check=True)
        with zipfile.ZipFile(next(cls.folder.glob("*.zip"))) as archive:
            archive.extractall(cls.folder)

    def finish(self, *command: str | Path, status: int = 0, **settings: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [*wine.COMMAND, *(wine.path(word) if isinstance(word, Path) else word for word in command)],
            cwd=PROGRAMS,
            env=wine.environment(BUILD) | {"CUPRITE_CACHE_DIR": wine.path(self.folder / "cache")} | settings,
            input="some input\n",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def launch(self, *command: str | Path, status: int = 0, **settings: str) -> subprocess.CompletedProcess[str]:
        return self.finish(self.folder / "cuprite/zluda_with.exe", "--", *command, status=status, **settings)

    def cuprite(self, *arguments: str | Path, status: int = 0, **settings: str) -> str:
        return self.finish(self.folder / "cuprite/cuprite.exe", *arguments, status=status, **settings).stdout

    def test_without_the_launcher_the_other_driver_wins(self) -> None:
        self.assertEqual(self.finish("loads.exe", "nvcuda.dll", status=1).stdout, "driver.cuInit(0) gave 100\n")

    def test_each_way_of_loading(self) -> None:
        self.assertEqual(self.launch("imports.exe").stdout, RIGHT)
        for name in "nvcuda.dll", "NVCUDA", PROGRAMS / "nvcuda.dll", r"C:\Windows\System32\nvcuda.dll":
            self.assertEqual(self.launch("loads", name).stdout, RIGHT, name)

    def test_descendants(self) -> None:
        self.assertEqual(self.launch("parent.exe", "parent.exe imports.exe").stdout, RIGHT)
        self.assertEqual(self.launch("cmd.exe", "/c", "loads.exe", PROGRAMS / "nvcuda.dll").stdout, RIGHT)
        self.assertEqual(self.launch(self.folder / "cuprite/zluda_with.exe", "imports.exe").stdout, RIGHT)

    def test_dlls_beside_the_program_need_no_launcher(self) -> None:
        self.assertEqual(
            self.finish(Path(shutil.copy(PROGRAMS / "imports.exe", self.folder / "cuprite"))).stdout, RIGHT
        )

    def test_arguments_streams_and_status(self) -> None:
        program = Path(shutil.copy(PROGRAMS / "echo.exe", self.folder / "écho 1.exe"))
        arguments = ["", "a b", 'say "hi"', "back\\", "c:\\a b\\", "--", "--help", "%PATH%", "*", "ü 日本語 🙂"]
        done = self.launch(program, *arguments, status=42)
        self.assertEqual((done.stdout.splitlines(), done.stderr), (arguments, "some input\n"))
        self.assertIn("absent.exe", self.launch("absent.exe", status=127).stderr)

    def test_nvidias_runtime(self) -> None:
        for program in "runtime110.exe", "runtime12.exe":
            self.assertEqual(self.launch(program).stdout, SUM, program)

    def test_cuda_13_needs_its_runtime_from_nvidias_driver(self) -> None:
        needed = self.folder / "cuprite/nvcudart_hybrid64.dll"
        self.assertIn(needed.name, self.launch("runtime13.exe", status=1).stderr)
        report = self.cuprite("scan", "--json", "runtime12.exe", "runtime13.exe", "cudart64_13.dll", status=1)
        verdicts = [each["verdict"] for each in json.loads(report)["files"]]
        self.assertEqual(verdicts, ["works", "lacks-runtime", "lacks-runtime"])
        shutil.copy(PROGRAMS / "hybrid.dll", needed)
        self.addCleanup(needed.unlink)
        self.launch("runtime13.exe", status=13)
        self.cuprite("scan", "runtime13.exe")

    def test_nvidias_compiler_gives_ptx(self) -> None:
        self.assertEqual(self.launch("compiles.exe").stdout, RIGHT)

    def test_libraries(self) -> None:
        self.assertEqual(self.launch("blas.exe").stdout, "23 34 31 46 on 1 GPU\n")

    def test_doctor_and_selftest(self) -> None:
        report = json.loads(self.cuprite("doctor", "--json"))
        self.assertEqual((report["problems"], report["devices"][0]["target"]), ([], "gfx1100"))
        report = json.loads(self.cuprite("doctor", "--json", status=1, HIP_PATH=wine.path(self.folder)))
        self.assertIn("HIP SDK", report["problems"][0]["remedy"])
        self.assertIn("under Wine", self.cuprite("selftest", "warp/vote", "gemm/f16", "convolution/f32", "fft/f32"))

    def test_scan_trace_and_cache(self) -> None:
        cut = self.folder / "cut.exe"
        cut.write_bytes((PROGRAMS / "imports.exe").read_bytes()[:5000])
        files = json.loads(self.cuprite("scan", "--json", "blas.exe", "echo.exe", cut, status=1))["files"]
        self.assertEqual([each["verdict"] for each in files], ["works", "no-cuda", "damaged"])
        trace = self.folder / "trace.json"
        self.assertEqual(self.cuprite("run", "--trace", trace, "--", "imports.exe"), RIGHT)
        self.assertIn("squares", [event["name"] for event in json.loads(trace.read_text())["traceEvents"]])
        self.assertGreater(json.loads(self.cuprite("cache", "verify", "--json"))["entries"], 0)
        self.assertEqual(json.loads(self.cuprite("cache", "clear", "--json"))["entries"], 0)


if __name__ == "__main__":
    unittest.main()
