"""`cuprite doctor` on made-up machines: a folder stands for /sys and /dev, and the simulator for HIP."""

import os
import unittest
from typing import Any

from commands import SIMULATED, CommandTest

VERSIONS = {"gfx1036": 100306, "gfx1100": 110000, "gfx1201": 120001, "gfx90a": 90010}


class Doctor(CommandTest):
    def examine(self, *gpus: str, status: int, forbidden: str = "", **settings: str) -> Any:
        nodes = "sys/class/kfd/kfd/topology/nodes"
        self.file(f"{nodes}/0/properties", "cpu_cores_count 8\ngfx_target_version 0\n")
        for number, gpu in enumerate(gpus):
            properties = f"simd_count 4\ngfx_target_version {VERSIONS[gpu]}\ndrm_render_minor {128 + number}\n"
            self.file(f"{nodes}/{number + 1}/properties", properties)
            self.file(f"dev/dri/renderD{128 + number}", "")
            self.file("dev/kfd", "")
        if forbidden:
            (self.folder / forbidden).chmod(0)
        if forbidden and os.geteuid() == 0:
            self.command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all", *self.command]
        usual = SIMULATED | {"CUPRITE_SIM_GPU": ",".join(gpus) or "none"}
        report = self.report("doctor", "--root", self.folder, status=status, **usual | settings)
        self.assertEqual(report["ready"], status == 0)
        return report

    def assert_problem(self, report: Any, severity: str, cause: str, remedy: str) -> None:
        self.assertEqual([problem["severity"] for problem in report["problems"]], [severity], report["problems"])
        self.assertIn(cause, report["problems"][0]["cause"])
        self.assertIn(remedy, report["problems"][0]["remedy"])

    def test_sound_machine(self) -> None:
        report = self.examine("gfx90a", status=0)
        self.assertEqual((report["problems"], report["hip_version"]), ([], "7.2"))
        self.assertEqual(
            report["kernel_gpus"], [{"target": "gfx90a", "node": "/dev/dri/renderD128", "accessible": True}]
        )
        self.assertTrue(report["devices"][0]["compiles"])
        self.assertIn("rocBLAS does not load", report["devices"][0]["libraries"][0])

    def test_no_gpu(self) -> None:
        self.assert_problem(self.examine(status=1), "error", "no AMD GPU", "CUPRITE_BACKEND=cpu")
        self.assertEqual(self.examine(status=0, CUPRITE_BACKEND="CPU")["devices"][0]["backend"], "cpu")

    def test_gpu_without_its_driver(self) -> None:
        self.file("sys/bus/pci/devices/0000:03:00.0/vendor", "0x1002\n")
        self.file("sys/bus/pci/devices/0000:03:00.0/class", "0x030000\n")
        self.assert_problem(self.examine(status=1), "error", "amdgpu driver", "modprobe")

    def test_gpu_is_named_without_hip(self) -> None:
        self.library("old/libamdhip64.so.5", "")
        report = self.examine("gfx1100", status=1, LD_LIBRARY_PATH=f"{self.folder}/old")
        self.assertEqual(report["kernel_gpus"][0]["target"], "gfx1100")
        self.assert_problem(report, "error", "HIP 5", "ROCm 6 or 7")
        self.assert_problem(self.examine("gfx1100", status=1, LD_LIBRARY_PATH=""), "error", "no HIP", "install ROCm")

    def test_hip_too_old_for_the_gpu(self) -> None:
        report = self.examine("gfx1201", status=1, CUPRITE_SIM_HIP_VERSION="60241134")
        self.assert_problem(report, "error", "HIP 6.2 is too old for gfx1201", "ROCm 6.4")

    def test_hip_that_crashes(self) -> None:
        self.library("bad/libamdhip64.so.7", "__attribute__((constructor)) void f(void) { __builtin_trap(); }")
        report = self.examine("gfx1100", status=1, LD_LIBRARY_PATH=f"{self.folder}/bad")
        self.assert_problem(report, "error", "crashed", "repair")

    def test_integrated_and_discrete(self) -> None:
        report = self.examine("gfx1036", "gfx1100", status=0)
        self.assertEqual(
            [(gpu["target"], gpu["integrated"]) for gpu in report["devices"]], [("gfx1100", False), ("gfx1036", True)]
        )
        self.assertEqual(report["problems"], [])
        report = self.examine("gfx1036", "gfx1100", status=0, CUDA_DEVICE_ORDER="PCI_BUS_ID")
        self.assert_problem(report, "warning", "integrated", "CUDA_VISIBLE_DEVICES=1")

    def test_no_permission(self) -> None:
        report = self.examine("gfx1100", status=1, forbidden="dev/kfd", CUPRITE_SIM_GPU="none")
        self.assert_problem(report, "error", "no permission to use /dev/kfd", "usermod")

    def test_no_permission_for_the_render_node(self) -> None:
        report = self.examine("gfx1100", status=1, forbidden="dev/dri/renderD128", CUPRITE_SIM_GPU="none")
        self.assert_problem(report, "error", "/dev/dri/renderD128", "usermod")

    def test_no_comgr(self) -> None:
        report = self.examine("gfx1100", status=1, CUPRITE_COMGR=f"{self.folder}/absent.so")
        self.assert_problem(report, "error", "cannot load comgr", "install")

    def test_cache(self) -> None:
        self.assertEqual(self.examine("gfx1100", status=0)["cache"]["entries"], 0)
        (self.cache / "v1").chmod(0o777)
        self.assert_problem(self.examine("gfx1100", status=0), "warning", "other users", "CUPRITE_CACHE_DIR")

    def test_another_driver(self) -> None:
        rival = self.library("nvidia/libcuda.so.1", "int cuInit(void) { return 100; }")
        report = self.examine("gfx1100", status=0, LD_LIBRARY_PATH=f"{rival.parent}:{SIMULATED['LD_LIBRARY_PATH']}")
        self.assert_problem(report, "warning", str(rival), "cuprite run")


if __name__ == "__main__":
    unittest.main()
