"""What goes wrong for users. Each case must give the right CUresult and one message with its cause, and not crash."""

import os
import struct
import unittest
import uuid

from probing import BUILD, SIMULATED, ProbeTest, Run, store_ptx

PTX, MACHINE_CODE = 1, 2


def fat_binary(kind: int, payload: bytes) -> bytes:
    payload += bytes(8 - len(payload) % 8)
    entry = struct.pack("<HHIQIIHHI", kind, 0x101, 64, len(payload), 0, 0, 0, 7, 75).ljust(64, b"\0") + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


class FailureTest(ProbeTest):
    def setUp(self) -> None:
        super().setUp()
        self.image = self.file("good.ptx", store_ptx(42))

    def assert_fails(self, run: Run, call: str, error: str, *words: str) -> None:
        self.assertEqual((run.status, run.outcomes), (1, [f"{call}: CUDA_ERROR_{error}"]), run.messages)
        messages = [line for line in run.messages if line.startswith("cuprite: ")]
        self.assertEqual(len(messages), 1, run.messages)
        for word in words:
            self.assertIn(word, messages[0])

    def skip_if_hip_is_installed(self) -> None:
        run = self.probe(CUPRITE_BACKEND="hip", ROCM_PATH=str(self.folder))
        if not any("no HIP runtime" in line or "too old" in line for line in run.messages):
            self.skipTest("the loader finds an installed HIP first")

    def test_a_sound_run_says_nothing(self) -> None:
        image = self.file("good.fatbin", fat_binary(PTX, store_ptx(7)))
        for settings in ({}, SIMULATED):
            run = self.probe(self.image, image, **settings)
            self.assertEqual((run.status, run.outcomes, run.messages), (0, ["stored 42", "stored 7"], []))

    def test_a_file_past_the_limit_is_not_read(self) -> None:
        os.truncate(self.image, (1 << 30) + 1)
        self.assert_fails(self.probe(self.image), "cuModuleLoad", "INVALID_IMAGE", "1 GiB")

    def test_a_kernel_past_the_limit_is_not_compiled(self) -> None:
        run = self.probe(self.file("large.ptx", store_ptx(7).replace(b"ret;", b" " * (64 << 20) + b"ret;")))
        self.assert_fails(run, "cuLaunchKernel", "NOT_SUPPORTED", "store", "64 MiB")

    def test_no_gpu(self) -> None:
        self.assert_fails(self.probe(**SIMULATED, CUPRITE_SIM_GPU="none"), "cuInit", "NO_DEVICE", "CUPRITE_BACKEND=cpu")

    def test_no_hip(self) -> None:
        self.skip_if_hip_is_installed()
        run = self.probe(CUPRITE_BACKEND="", ROCM_PATH=str(self.folder))
        self.assert_fails(run, "cuInit", "NO_DEVICE", "install ROCm 6 or 7")

    def test_hip_5(self) -> None:
        self.skip_if_hip_is_installed()
        (self.folder / "libamdhip64.so.5").symlink_to(BUILD / "sim/libamdhip64.so.7")
        run = self.probe(
            CUPRITE_BACKEND="hip", ROCM_PATH=str(self.folder), LD_LIBRARY_PATH=f"{BUILD}/lib:{self.folder}"
        )
        self.assert_fails(run, "cuInit", "NO_DEVICE", "HIP 5", "too old")

    def test_an_unknown_gpu(self) -> None:
        run = self.probe(self.image, **SIMULATED, CUPRITE_SIM_GPU="gfx1999")
        self.assert_fails(run, "cuLaunchKernel", "NO_BINARY_FOR_GPU", "gfx1999")

    def test_a_missing_compiler(self) -> None:
        run = self.probe(self.image, CUPRITE_COMPILER=str(self.folder / "absent"))
        self.assert_fails(run, "cuLaunchKernel", "JIT_COMPILER_NOT_FOUND", "absent", "install")

    def test_a_compiler_that_does_not_start(self) -> None:
        run = self.probe(self.image, CUPRITE_COMPILER="/bin/false")
        self.assert_fails(run, "cuLaunchKernel", "JIT_COMPILER_NOT_FOUND", "ended at once")

    def test_a_compiler_that_crashes(self) -> None:
        run = self.probe(self.image, CUPRITE_COMPILER=str(BUILD / "tests/driver/faulty_compiler"), FAULT="crash")
        self.assert_fails(run, "cuLaunchKernel", "INVALID_PTX", "crashed", "store")

    def test_a_compiler_that_hangs(self) -> None:
        compiler = str(BUILD / "tests/driver/faulty_compiler")
        run = self.probe(self.image, CUPRITE_COMPILER=compiler, CUPRITE_COMPILE_TIMEOUT="2")
        self.assert_fails(run, "cuLaunchKernel", "TIMEOUT", "CUPRITE_COMPILE_TIMEOUT")

    def test_malformed_ptx(self) -> None:
        run = self.probe(self.file("bad.ptx", store_ptx("%nowhere")))
        self.assert_fails(run, "cuModuleLoad", "INVALID_PTX", "bad.ptx:7:", "%nowhere")

    def test_a_truncated_fat_binary(self) -> None:
        whole = fat_binary(PTX, store_ptx(7))
        for length in (10, 40, len(whole) - 20):
            self.assert_fails(self.probe(self.file("cut.fatbin", whole[:length])), "cuModuleLoad", "INVALID_IMAGE")

    def test_only_machine_code(self) -> None:
        run = self.probe(self.file("sass.fatbin", fat_binary(MACHINE_CODE, b"\x7fELF")))
        self.assert_fails(run, "cuModuleLoad", "NO_BINARY_FOR_GPU", "sm_75", "PTX")

    def test_a_bad_setting(self) -> None:
        self.assert_fails(self.probe(CUPRITE_BACKEND="vulkan"), "cuInit", "INVALID_VALUE", "vulkan", "hip")


class VisibleDevicesTest(ProbeTest):
    def visible(self, listed: str) -> list[str]:
        return self.probe(CUPRITE_CPU_DEVICES="3", CUDA_VISIBLE_DEVICES=listed).devices

    def test_indices_and_uuids_choose_and_order(self) -> None:
        first, second, third = self.visible("0,1,2")
        identity = f"GPU-{uuid.UUID(third.split()[0])}"
        self.assertEqual(self.visible("2, 0"), [third, first])
        self.assertEqual(self.visible("1\r\n"), [second])
        self.assertEqual(self.visible("1,7,0"), [second])
        self.assertEqual(self.visible(f"{identity},1"), [third, second])
        self.assertEqual(self.visible(identity[:15].upper()), [third])

    def test_a_device_named_twice_is_refused(self) -> None:
        run = self.probe(CUPRITE_CPU_DEVICES="2", CUDA_VISIBLE_DEVICES="1,1")
        self.assertEqual(run.outcomes, ["cuInit: CUDA_ERROR_INVALID_DEVICE"])

    def test_indices_count_in_the_chosen_order(self) -> None:
        gpus = {**SIMULATED, "CUPRITE_SIM_GPU": "gfx1030,gfx942"}
        fastest_first = self.probe(**gpus).devices
        by_address = self.probe(**gpus, CUDA_DEVICE_ORDER="pci_bus_id").devices
        self.assertEqual([name.split()[-1] for name in by_address], ["gfx1030", "gfx942"])
        self.assertEqual(self.probe(**gpus, CUDA_VISIBLE_DEVICES="1").devices, fastest_first[1:])


if __name__ == "__main__":
    unittest.main()
