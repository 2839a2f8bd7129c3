"""`cuprite selftest`: that it passes on the simulator, and that it can give each other verdict."""

import shutil
import unittest
from pathlib import Path

from commands import BUILD, HEAD, SIMULATED, CommandTest

DESCRIPTION = "// kernel k grid=1 block=1 in=u32 seed=1 out=u32 cmp=exact\n"
CASE = (
    DESCRIPTION
    + HEAD
    + ".entry k(.param .u64 a, .param .u64 b) {\n.reg .b64 %b;\nld.param.u64 %b, [b];\nBODY\nret;\n}\n"
)


class Selftest(CommandTest):
    def test_passes_and_names_the_device(self) -> None:
        report = self.report("selftest", status=0, **SIMULATED, CUPRITE_CACHE_DIR=f"{BUILD}/test-cache")
        self.assertEqual(report["totals"]["PASS"], len(report["checks"]))
        self.assertEqual({check["ran_on"] for check in report["checks"]}, {"hip gfx1100 0000:01:00.0"})
        kinds = {check["name"].split("/")[0] for check in report["checks"]}
        self.assertEqual(kinds, {"kernels", "gemm", "convolution", "fft"})

    def test_another_device(self) -> None:
        settings = SIMULATED | {"CUPRITE_SIM_GPU": "gfx1100,gfx1036", "CUDA_VISIBLE_DEVICES": "1,0"}
        report = self.report("selftest", "--device", "1", "control/loops", status=0, **settings)
        self.assertEqual([check["ran_on"] for check in report["checks"]], ["hip gfx1100 0000:01:00.0"])
        self.assertIn("no device 2", self.report("selftest", "--device", "2", status=1, **settings)["error"])

    def test_no_device_is_no_pass(self) -> None:
        report = self.report("selftest", status=1, **SIMULATED, CUPRITE_SIM_GPU="none")
        self.assertEqual((report["passed"], "checks" in report), (False, False))

    def test_names_the_settings_and_hides_another_users_home(self) -> None:
        settings = SIMULATED | {"HSA_OVERRIDE_GFX_VERSION": "11.0.0", "CUPRITE_COMGR": "/home/ada/comgr.so"}
        self.assertEqual(
            self.report("selftest", "control/loops", status=1, **settings)["settings"],
            ["HSA_OVERRIDE_GFX_VERSION=11.0.0", "CUPRITE_COMGR=~/comgr.so"],
        )

    def test_hides_the_user(self) -> None:
        for place in "home/ada lovelace", "data/ada-tools":
            (self.folder / place).parent.mkdir()
            (self.folder / place).symlink_to(BUILD / "sim")
            settings = {
                "HOME": f"{self.folder}/home/ada lovelace",
                "USER": "ada",
                "LD_LIBRARY_PATH": f"{self.folder}/{place}",
            }
            text = self.cuprite("selftest", "control/loops", status=0, **settings).stdout
            self.assertRegex(text, "hip library: (~|.*/USER-tools)/libamdhip64")
            self.assertNotRegex(text, "/ada|lovelace")

    def installation_with_a_case(self) -> Path:
        (self.folder / "bin").mkdir()
        self.command = [shutil.copy(BUILD / "bin/cuprite", self.folder / "bin")]
        (self.folder / "lib").symlink_to(BUILD / "lib")
        self.file("share/cuprite/selftest/control/loops.out", b"k 4 0\n\x01\x07")
        return self.folder / "share/cuprite/selftest/control/loops.ptx"

    def test_each_verdict(self) -> None:
        case = self.installation_with_a_case()
        for verdict, body, detail in [
            ("PASS", "st.u32 [%b], 7;", ""),
            ("INCORRECT", "st.u32 [%b], 8;", "kernel k differs"),
            ("UNSUPPORTED", "wgmma.fence.sync.aligned;", "wgmma"),
            ("ERROR", "trap;", ""),
            ("TIMEOUT", "again: st.volatile.u32 [%b], 7; bra again;", "no answer in 3 s"),
        ]:
            case.write_text(CASE.replace("BODY", body))
            seconds = "3" if verdict == "TIMEOUT" else "300"
            status = int(verdict != "PASS")
            report = self.report(
                "selftest", "--timeout", seconds, "control/loops", status=status, CUPRITE_BACKEND="cpu"
            )
            self.assertEqual(report["checks"][0]["verdict"], verdict)
            self.assertIn(detail, report["checks"][0].get("detail", ""))


if __name__ == "__main__":
    unittest.main()
