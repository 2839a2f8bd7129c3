"""cuBLAS's sonames, handles and copies, which the recording does not cover."""

import ctypes
import threading
import unittest

import gpu
from gpu import F32

NOT_INITIALIZED, NOT_SUPPORTED = 1, 15


class Handles(unittest.TestCase):
    def setUp(self) -> None:
        gpu.start()
        self.blas = gpu.Blas()

    def dot(self, length: int) -> float:
        x, result = gpu.upload(F32.pack([2] * length)), ctypes.c_float()
        self.blas.must("Sdot_v2", length, x, 1, x, 1, ctypes.byref(result))
        return result.value

    def test_each_soname_has_its_version(self) -> None:
        for major in (11, 12, 13):
            soname, version = f"libcublas.so.{major}", ctypes.c_int()
            blas = gpu.Blas(soname)
            blas.must("GetVersion_v2", ctypes.byref(version))
            self.assertEqual(version.value // 10000, major)
            self.assertTrue(
                gpu.call(ctypes.CDLL(None), "dlvsym", blas.library._handle, b"cublasSgemm_v2", soname.encode())
            )

    def test_settings_are_kept(self) -> None:
        emulation = [("EmulationStrategy", 2), ("FixedPointEmulationMantissaControl", 1)]
        for setting, value in [
            ("MathMode", 19),
            ("PointerMode_v2", 1),
            ("AtomicsMode", 1),
            ("Stream_v2", 2),
            *emulation,
        ]:
            kept = ctypes.c_uint64()
            self.blas.must(f"Set{setting}", value)
            self.blas.must(f"Get{setting}", ctypes.byref(kept))
            self.assertEqual(kept.value, value)

    def test_refusals(self) -> None:
        self.assertEqual(gpu.call(self.blas.library, "cublasScopy_v2", None, 0, None, 1, None, 1), NOT_INITIALIZED)
        self.assertEqual(self.blas("SgemmGroupedBatched"), NOT_SUPPORTED)

    def test_the_workspace_is_used(self) -> None:
        size = 1 << 16
        workspace = gpu.upload(bytes(size))
        self.blas.must("SetWorkspace_v2", workspace, size)
        self.assertEqual(self.dot(20000), 80000)
        self.assertTrue(any(gpu.download(workspace, size)))

    def test_a_thread_without_a_context(self) -> None:
        x, result = gpu.upload(F32.pack([3, -4])), ctypes.c_float()
        self.blas.must("SetStream_v2", None)
        thread = threading.Thread(target=self.blas.must, args=("Sasum_v2", 2, x, 1, ctypes.byref(result)))
        thread.start()
        thread.join()
        self.assertEqual(result.value, 7)

    def test_copies_keep_to_their_strides(self) -> None:
        device, host = gpu.upload(bytes(32)), ctypes.create_string_buffer(24)
        self.assertEqual(
            gpu.call(self.blas.library, "cublasSetMatrix", 2, 2, 4, F32.pack(range(1, 7)), 3, device, 4), 0
        )
        self.assertEqual(F32.unpack(gpu.download(device, 32)), (1, 2, 0, 0, 4, 5, 0, 0))
        self.assertEqual(gpu.call(self.blas.library, "cublasGetVector", 2, 4, device, 5, host, 3), 0)
        self.assertEqual(F32.unpack(host.raw), (1, 0, 0, 5, 0, 0))


if __name__ == "__main__":
    unittest.main()
