"""What `cuprite run` puts between a framework and NVIDIA's compilers: ptxas, nvlink, NVRTC and nvJitLink."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, environment, launched, run

CLIENT = BUILD / "tests/apps/toolchain_client"
HEADER = ".version 8.0\n.target sm_86\n.address_size 64\n"
CALLER = f"""{HEADER}.extern .func (.param .b32 result) answer();
.visible .entry kernel(.param .u64 out) {{
    .reg .b32 value; .reg .b64 address; .param .b32 result;
    call (result), answer, ();
    ld.param.b32 value, [result]; ld.param.u64 address, [out]; st.b32 [address], value; ret;
}}"""
CALLEE = f"{HEADER}.visible .func (.param .b32 result) answer() {{ st.param.b32 [result], 42; ret; }}"


def failure(*command: str | Path) -> str:
    done = subprocess.run(launched(list(command)), env=environment("cpu"), capture_output=True, text=True, check=False)
    return done.stderr if done.returncode else "it succeeded"


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" with=blanks")))

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name


class Assembler(InFolder):
    def test_is_where_frameworks_look(self) -> None:
        for script in ("ptxas --version", '"$TRITON_PTXAS_PATH" --version', "nvlink --version"):
            self.assertRegex(run(["sh", "-c", script]).stdout, r"Cuprite.*\n.*release (\d+\.\d+), V\1\.\d+")
        self.assertIn("current version is '9.0'", failure("ptxas", "--input-as-string", ".version 99.99"))

    def test_passes_on_ptx(self) -> None:
        output = self.folder / "out"
        for text in (CALLER, CALLER.replace("\n", "\r\n")):
            source = self.file("in.ptx", text)
            run(
                [
                    "ptxas",
                    "-lineinfo",
                    "--fmad=false",
                    "-v",
                    "--opt-level",
                    "3",
                    "--gpu-name=sm_86",
                    source,
                    "-o",
                    output,
                ]
            )
            self.assertEqual(output.read_bytes(), text.encode() + b"\0")

    def test_links(self) -> None:
        objects = [self.folder / "caller.o", self.folder / "callee.o"]
        for text, output in zip((CALLER, CALLEE), objects, strict=True):
            run(["ptxas", "-c", "-arch", "sm_86", "-O3", self.file("in.ptx", text), f"--output-file={output}"])
        linked = self.folder / "linked"
        run(["nvlink", "-arch=sm_86", *objects, "-o", linked])
        run([BUILD / "bin/cuprite", "compile", linked, "--target", "gfx1100", "-o", self.folder / "code"])
        self.assertIn("answer", failure("nvlink", objects[0], "-o", linked))

    def test_says_what_is_wrong(self) -> None:
        good, bad = self.file("good.ptx", CALLEE), self.file("bad.ptx", HEADER + "nonsense")
        self.assertIn("bad.ptx:4:", failure("ptxas", bad))
        self.assertIn("cannot read", failure("ptxas", self.folder / "absent"))
        self.assertIn("cannot write", failure("ptxas", good, "-o", self.folder))
        self.assertIn("-o needs a value", failure("ptxas", good, "-o"))
        self.assertIn("one input", failure("ptxas", good, good))


@unittest.skipUnless(CLIENT.exists(), "needs NVRTC and nvJitLink, which scripts/setup test installs")
class Wrappers(InFolder):
    def test_machine_code_becomes_ptx(self) -> None:
        for way in ("compile", "link", "optimise", "mix"):
            with self.subTest(way):
                self.assertEqual(run([CLIENT, way]).stdout, "42\n")

    def test_without_the_launcher_it_does_not(self) -> None:
        settings = environment("cpu") | {"LD_LIBRARY_PATH": str(BUILD / "lib")}
        done = subprocess.run([CLIENT, "compile"], env=settings, capture_output=True, text=True, check=False)
        self.assertIn("no PTX", done.stderr)

    def test_a_failed_link_has_a_log(self) -> None:
        self.assertIn("answer", failure(CLIENT, "incomplete"))

    def test_wraps_a_library_that_is_opened_by_path(self) -> None:
        library = Path(os.environ["CUPRITE_TEST_NVRTC"])
        for path in (library, library.resolve()):
            self.assertEqual(run([CLIENT, "compile"], LD_PRELOAD=str(path)).stdout, "42\n")

    def test_nvidias_ptxas_gives_way_even_if_it_is_run_by_path(self) -> None:
        for name in ("ptxas", "nvlink"):
            self.assertIn("Cuprite", run([Path(os.environ["CUPRITE_TEST_NVCC"]).with_name(name), "--version"]).stdout)

    def test_nvcc_keeps_its_own_ptxas(self) -> None:
        cubin = self.folder / "out.cubin"
        run([os.environ["CUPRITE_TEST_NVCC"], "-cubin", "-arch=sm_86", self.file("in.ptx", CALLEE), "-o", cubin])
        self.assertEqual(cubin.read_bytes()[:4], b"\x7fELF")


if __name__ == "__main__":
    unittest.main()
