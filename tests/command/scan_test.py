"""`cuprite scan`, on files that have each thing it looks for. tests/apps tries it on real applications."""

import os
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path
from typing import Any

from commands import BUILD, HEAD, CommandTest, kernel

PROGRAM = BUILD / "examples/mandelbrot"
PLACEHOLDER = ".visible .entry stub(\n.param .u64 p\n)\n{\ntrap;\nret;\n}\n"


class Scan(CommandTest):
    def scan(self, path: Path, verdict: str, status: int) -> Any:
        report = self.report("scan", path, status=status)
        self.assertEqual(report["verdict"], verdict)
        return report["files"][0]

    def fat_binary(self, code: str) -> bytes:
        source = self.file("k.ptx", HEAD + kernel())
        command = [os.environ["NVCC"], "-fatbin", "-arch=compute_90", f"-code={code}", source.name, "-o", "k.fatbin"]
        subprocess.run(command, cwd=self.folder, check=True)
        return (self.folder / "k.fatbin").read_bytes()

    def holding(self, name: str, *images: bytes) -> Path:
        """A library that would stop the test if it were loaded."""
        contents = ",".join(map(str, b"".join(images)))
        return self.library(
            name,
            f"""__attribute__((section(".nv_fatbin"))) const char code[] = {{{contents}}};
            __attribute__((constructor)) void start(void) {{ __builtin_trap(); }}""",
        )

    def test_program_from_nvcc(self) -> None:
        found = self.scan(PROGRAM, "works", 0)
        self.assertEqual((found["modules_with_ptx"], found["modules_without_ptx"]), (1, 0))

    def test_machine_code(self) -> None:
        ptx, sass = self.fat_binary("compute_90"), self.fat_binary("sm_90")
        self.assertEqual(self.scan(self.holding("a.so", sass, sass), "no-ptx", 1)["modules_without_ptx"], 2)
        self.assertEqual(self.scan(self.holding("b.so", sass, ptx), "partly", 3)["kernels"], 1)

    def test_placeholder(self) -> None:
        self.scan(self.file("a.ptx", HEAD + PLACEHOLDER), "placeholder", 1)
        self.assertEqual(
            self.scan(self.file("b.ptx", HEAD + PLACEHOLDER + kernel()), "works", 0)["placeholder_kernels"], 1
        )

    def test_refusals_wherever_they_hide(self) -> None:
        fence = "wgmma.fence.sync.aligned;"
        refused = [
            kernel("a", fence),
            kernel("b", f"{{ here: mov.u32 %r, 1; {fence} }}"),
            f".func inner()\n{{\n{fence}\nret;\n}}\n" + kernel("c", "call inner;"),
            kernel("d").replace(")\n{", ")\n.reqnctapercluster 2, 1, 1\n{"),
        ]
        padding = "// so large that it is only skimmed\n" * 10000
        text = HEAD + kernel("good", f"// {fence}") + "".join(refused)
        for contents in text, (text + padding).replace("\n", "\r\n"):
            found = self.scan(self.file("k.ptx", contents), "partly", 3)
            self.assertEqual((found["kernels"], found["refused_kernels"]), (5, 4))
            self.assertEqual(
                [(each["first_kernel"], each["kernels"]) for each in found["refusals"]], [("a", 3), ("d", 1)]
            )
            self.assertIn("wgmma.fence", found["refusals"][0]["reason"])
        self.scan(self.file("k.ptx", HEAD + refused[0]), "refused", 1)
        self.assertIn(
            "error", self.scan(self.file("k.ptx", HEAD + kernel("a", "what;")), "refused", 1)["first_invalidity"]
        )

    def test_a_refusal_that_no_instruction_causes(self) -> None:
        small, large = (kernel(f"k{size}", f".local .b8 d[{size}]; mov.u64 %p, d;") for size in (64, 600_000))
        self.assertEqual(self.scan(self.file("k.ptx", HEAD + small + large), "partly", 3)["refused_kernels"], 1)

    def test_relocatable_code(self) -> None:
        callee = self.file("callee.cu", "__device__ void work() {}")
        for body, verdict, status in ("", "works", 0), ('asm("barrier.cluster.arrive;");', "refused", 1):
            source = f"__device__ void work(); __global__ void k() {{ work(); {body} }} int main() {{ k<<<1, 1>>>(); }}"
            with tempfile.TemporaryDirectory() as folder:  # nvcc cannot work in one whose name has quotes
                sources = [shutil.copy(path, folder) for path in (self.file("main.cu", source), callee)]
                subprocess.run([os.environ["NVCC"], "-rdc=true", "-arch=sm_90", *sources], cwd=folder, check=True)
                self.scan(Path(folder, "a.out"), verdict, status)

    def test_only_our_names_are_replaced(self) -> None:
        sass = self.fat_binary("sm_90")
        for name in "cuda.cpython-312-x86_64-linux-gnu.so", "libcublas.so.10", "libcudnn_ops.so.7":
            self.scan(self.holding(name, sass), "no-ptx", 1)
        for name in "libcublas.so.12.9.1.4", "libcudnn_ops.so.9", "cublasLt64_12.dll", "nvcuda.dll":
            self.scan(self.holding(name, sass), "replaced", 0)

    def test_links_are_followed_only_out_of_the_folder(self) -> None:
        inner = self.file("tree/program", PROGRAM.read_bytes())
        (self.folder / "tree/again").symlink_to(inner)
        (self.folder / "tree/outer.so").symlink_to(self.holding("tree.so", self.fat_binary("sm_90")))
        files = self.report("scan", inner.parent, status=1)["files"]
        self.assertEqual([Path(each["path"]).name for each in files], ["outer.so", "program"])

    def test_imports(self) -> None:
        def importing(*names: str) -> str:
            return "".join(f"void {name}(void); void *use_{name} = {name};" for name in names)

        self.scan(self.library("a.so", importing("cuInit", "cublasSgemm_v2")), "works", 0)
        self.scan(self.library("b.so", importing("curl_easy_init", "cupsGetDests")), "no-cuda", 0)
        found = self.scan(self.library("c.so", importing("cuInit", "cuGraphicsGLRegisterBuffer")), "partly", 3)
        self.assertEqual(found["unimplemented_functions"], ["cuGraphicsGLRegisterBuffer"])
        found = self.scan(self.library("d.so", importing("cuInit", "cuNewThing")), "lacks-functions", 1)
        self.assertEqual(found["absent_functions"], ["cuNewThing"])
        nccl = self.library("libnccl.so.2", "", "-Wl,-soname,libnccl.so.2")
        found = self.scan(self.library("e.so", "", "-Wl,--no-as-needed", nccl), "partly", 3)
        self.assertEqual(found["libraries_not_replaced"], ["libnccl.so.2"])

    def test_what_is_no_program(self) -> None:
        os.mkfifo(self.folder / "pipe")
        for path in self.file("notes", "hello\n"), self.file("empty", ""), self.folder / "pipe":
            self.scan(path, "not-a-program", 1)
        self.scan(self.folder / "absent", "unreadable", 1)

    def test_truncated(self) -> None:
        for whole in PROGRAM.read_bytes(), self.fat_binary("compute_90"):
            for size in 100, len(whole) // 2, len(whole) - 1:
                self.assertIn("damaged", self.scan(self.file("cut", whole[:size]), "damaged", 1)["cause"])

    def test_folder_and_wheel(self) -> None:
        sass = self.fat_binary("sm_90")
        members = [self.holding("tree/a/libcublas.so.12", sass), self.holding("tree/a/z\n.so", sass)]
        members += [self.file("tree/b/program", PROGRAM.read_bytes()), self.file("tree/LICENSE", "text")]
        (self.folder / "tree/loop").symlink_to(".")
        wheel = self.folder / "tree.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for member, method in zip(members, [zipfile.ZIP_STORED] + [zipfile.ZIP_DEFLATED] * 3, strict=True):
                archive.write(member, member.relative_to(self.folder / "tree"), method)
        for path in self.folder / "tree", wheel:
            files = self.report("scan", path, status=1)["files"]
            self.assertEqual(
                [(each["path"].removeprefix(f"{path}/"), each["verdict"]) for each in files],
                [("a/libcublas.so.12", "replaced"), ("a/z\n.so", "no-ptx"), ("b/program", "works")],
            )
        whole = wheel.read_bytes()
        self.scan(self.file("cut.whl", whole[:-100]), "damaged", 1)
        self.scan(self.file("altered.whl", whole[:1000] + b"altered" + whole[1007:]), "damaged", 1)


if __name__ == "__main__":
    unittest.main()
