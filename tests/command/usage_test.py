"""Help, the manual page, completion, and `compile`'s report."""

import re
import subprocess
import unittest

from commands import BUILD, HEAD, CommandTest, kernel


class Usage(CommandTest):
    def test_every_command_has_help_a_manual_and_completion(self) -> None:
        names = re.findall(r"^  (\w+) ", self.cuprite("--help").stdout, re.MULTILINE)
        self.assertLessEqual({"run", "doctor", "scan", "selftest", "compile"}, set(names))
        self.assertEqual(self.complete(""), ["--help", "--version", *names])
        manual = (BUILD / "share/man/man1/cuprite.1").read_text()
        for name in names:
            self.assertIn(f"Usage: cuprite {name}", self.cuprite(name, "--help").stdout)
            self.assertIn(f".SS {name}:", manual)
            self.assertEqual(self.cuprite(name, "--no-such-option", status=2).stdout, "")
        self.assertEqual(self.complete("scan", "--"), ["--json", "--target", "--help"])
        self.assertEqual(self.complete("compile", "--o"), ["--output"])

    def complete(self, *words: str) -> list[str]:
        script = '. "$0"; COMP_WORDS=(cuprite "$@"); COMP_CWORD=$#; _cuprite; echo "${COMPREPLY[@]}"'
        completions = BUILD / "share/bash-completion/completions/cuprite"
        return subprocess.check_output(["bash", "-c", script, completions, *words], text=True).split()

    def test_misuse(self) -> None:
        self.assertRegex(self.cuprite("--version").stdout, r"^cuprite \d+\.\d+\.\d+\n$")
        for arguments in [], ["nothing"], ["scan"], ["doctor", "x"], ["selftest", "x y"], ["selftest", "--device"]:
            self.assertNotEqual(self.cuprite(*arguments, status=2).stderr, "")

    def test_compile_reports_resources(self) -> None:
        shared = ".shared .u32 tile[256];\nst.volatile.shared.u32 [tile], 1;"
        source = self.file("k.ptx", HEAD + kernel("plain") + kernel("tiled", shared))
        plain, tiled = self.report("compile", source, "--target", "gfx1100")["kernels"]
        self.assertEqual((plain["name"], plain["lds_bytes"], plain["scratch_bytes"]), ("plain", 0, 0))
        self.assertEqual((tiled["name"], tiled["lds_bytes"]), ("tiled", 1024))
        self.assertIn(plain["registers"], range(1, 33))

    def test_compile_each_reports_failures(self) -> None:
        source = self.file("k.ptx", HEAD + kernel("good") + kernel("bad", "wgmma.fence.sync.aligned;"))
        report = self.report("compile", "--each", source, "--target", "gfx1100", status=1)
        self.assertEqual((report["kernels"], report["compiled"]), (2, 1))
        self.assertEqual([failure["kernel"] for failure in report["failures"]], ["bad"])
        self.assertEqual(self.report("precompile", source, "--target", "gfx1100", status=1)["not_compiled"], 1)


if __name__ == "__main__":
    unittest.main()
