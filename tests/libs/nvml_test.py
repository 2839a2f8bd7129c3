"""NVML through NVIDIA's Python binding, on two simulated GPUs. The library reads a sysfs that this test writes."""

import ctypes
import os
import shutil
import subprocess
import sys
import unittest
import uuid
from pathlib import Path

import gpu
import pynvml as nvml  # type: ignore[import-untyped]

SYSFS = Path(os.environ["PCI_DEVICES"])
READINGS = {
    "vendor": "0x1002",
    "device": "0x744c",
    "current_link_speed": "16.0 GT/s PCIe",
    "current_link_width": "8",
    "gpu_busy_percent": "87",
    "mem_busy_percent": "12",
    "hwmon/hwmon3/temp1_input": "61000",
    "hwmon/hwmon3/power1_input": "215000000",
    "hwmon/hwmon3/power1_cap": "303000000",
    "hwmon/hwmon3/freq1_input": "2498000000",
    "hwmon/hwmon3/freq2_input": "1249000000",
}

# What PyTorch does: it counts the devices with NVML, and may then choose among them.
BEFORE_CUDA = """
import os, gpu, pynvml as nvml
nvml.nvmlInit()
second = nvml.nvmlDeviceGetHandleByIndex(1)
print(nvml.nvmlDeviceGetCount(), nvml.nvmlDeviceGetComputeRunningProcesses(second))
total = nvml.nvmlDeviceGetMemoryInfo(second).total
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
gpu.start()
print(gpu.created("cuDeviceGetCount"), total == gpu.created("cuDeviceTotalMem_v2", 0))
print(len(nvml.nvmlDeviceGetComputeRunningProcesses(second)))
"""


def driver_text(function: str, device: int) -> str:
    text = ctypes.create_string_buffer(256)
    gpu.driver(function, text, len(text), device)
    return text.value.decode()


class Nvml(unittest.TestCase):
    def setUp(self) -> None:
        with self.assertRaises(nvml.NVMLError):
            nvml.nvmlDeviceGetCount()
        nvml.nvmlInit()
        self.addCleanup(nvml.nvmlShutdown)
        self.devices = [nvml.nvmlDeviceGetHandleByIndex(index) for index in range(nvml.nvmlDeviceGetCount())]

    def test_agrees_with_the_driver(self) -> None:
        gpu.start()
        self.assertEqual(len(self.devices), 2)
        self.assertEqual(nvml.nvmlSystemGetCudaDriverVersion(), gpu.created("cuDriverGetVersion"))
        self.assertGreaterEqual(int(nvml.nvmlSystemGetDriverVersion().split(".")[0]), 580)
        for index, device in enumerate(self.devices):
            identity, bus_id = ctypes.create_string_buffer(16), driver_text("cuDeviceGetPCIBusId", index)
            gpu.driver("cuDeviceGetUuid_v2", identity, index)
            name = f"GPU-{uuid.UUID(bytes=identity.raw)}"
            self.assertEqual(nvml.nvmlDeviceGetName(device), driver_text("cuDeviceGetName", index))
            self.assertEqual(nvml.nvmlDeviceGetUUID(device), name)
            self.assertEqual(nvml.nvmlDeviceGetPciInfo(device).busId.lower(), f"0000{bus_id.lower()}")
            self.assertEqual(nvml.nvmlDeviceGetCudaComputeCapability(device), (8, 6))
            for found in (nvml.nvmlDeviceGetHandleByUUID(name), nvml.nvmlDeviceGetHandleByPciBusId(f"0000{bus_id}")):
                self.assertEqual(nvml.nvmlDeviceGetIndex(found), index)

    def test_memory_follows_allocations(self) -> None:
        gpu.start()
        before = nvml.nvmlDeviceGetMemoryInfo(self.devices[0])
        gpu.created("cuMemAlloc_v2", 1 << 24)
        after = nvml.nvmlDeviceGetMemoryInfo(self.devices[0], nvml.nvmlMemory_v2)
        self.assertEqual(after.total, gpu.created("cuDeviceTotalMem_v2", 0))
        self.assertEqual((before.free - after.free, after.used - before.used), (1 << 24, 1 << 24))

    def test_lists_the_caller_where_it_has_a_context(self) -> None:
        gpu.start()
        used, unused = (nvml.nvmlDeviceGetComputeRunningProcesses(device) for device in self.devices)
        self.assertEqual([(process.pid, process.usedGpuMemory) for process in used], [(os.getpid(), None)])
        self.assertEqual(unused, [])

    def test_readings_come_from_amdgpu_or_not_at_all(self) -> None:
        gpu.start()
        shutil.rmtree(SYSFS, ignore_errors=True)
        for name, text in READINGS.items():
            path = SYSFS / driver_text("cuDeviceGetPCIBusId", 0).lower() / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        self.assertEqual(nvml.nvmlDeviceGetPciInfo(self.devices[0]).pciDeviceId, 0x744C1002)
        for query, expected in [
            (lambda device: nvml.nvmlDeviceGetUtilizationRates(device).gpu, 87),
            (lambda device: nvml.nvmlDeviceGetUtilizationRates(device).memory, 12),
            (lambda device: nvml.nvmlDeviceGetTemperatureV(device, nvml.NVML_TEMPERATURE_GPU), 61),
            (lambda device: nvml.nvmlDeviceGetClockInfo(device, nvml.NVML_CLOCK_SM), 2498),
            (lambda device: nvml.nvmlDeviceGetClockInfo(device, nvml.NVML_CLOCK_MEM), 1249),
            (nvml.nvmlDeviceGetCurrPcieLinkGeneration, 4),
            (nvml.nvmlDeviceGetCurrPcieLinkWidth, 8),
            (nvml.nvmlDeviceGetPowerUsage, 215000),
            (nvml.nvmlDeviceGetEnforcedPowerLimit, 303000),
        ]:
            self.assertEqual(query(self.devices[0]), expected)
            self.assertRaises(nvml.NVMLError_NotSupported, query, self.devices[1])

    def test_sees_every_device_and_does_not_start_cuda(self) -> None:
        for mask in "", "0", "1":
            settings = os.environ | {"CUDA_VISIBLE_DEVICES": mask}
            output = subprocess.check_output([sys.executable, "-c", BEFORE_CUDA], env=settings, text=True)
            self.assertEqual(output, "2 []\n1 True\n1\n")

    def test_refusals(self) -> None:
        self.assertRaises(nvml.NVMLError_InvalidArgument, nvml.nvmlDeviceGetHandleByIndex, 2)
        self.assertRaises(nvml.NVMLError_InvalidArgument, nvml.nvmlDeviceGetName, nvml.c_nvmlDevice_t())
        self.assertRaises(nvml.NVMLError_NotFound, nvml.nvmlDeviceGetHandleByUUID, "GPU-0")
        self.assertRaises(nvml.NVMLError_NotSupported, nvml.nvmlDeviceGetMigMode, self.devices[0])


if __name__ == "__main__":
    unittest.main()
