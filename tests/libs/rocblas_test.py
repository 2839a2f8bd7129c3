"""What cuBLAS asks of rocBLAS, seen through a stand-in. Arguments are named as in rocBLAS's own header.

The simulator has a gfx1100, for which the stand-in has kernels, and a gfx1030, for which it has none.
"""

import ctypes
import os
import re
import threading
import unittest
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import gpu
from gpu import BF16, C32, C64, F16, F32, F64, I8, I32, LEFT, LOWER, RIGHT, UPPER, C, N, T

HEADERS = "".join(path.read_text() for path in Path(os.environ["ROCBLAS_HEADERS"]).glob("internal/rocblas-*.h"))
CONSTANTS = {name: int(value) for name, value in re.findall(r"rocblas_(\w+)\s+= (\d+)", HEADERS)}
A, B, D = 0x1000, 0x2000, 0x3000  # addresses that nothing reads
ALPHA, BETA, ONE = 2 - 1j, 3 + 4j, F32.scalar(1)
ALLOC_FAILED, INVALID_VALUE = 3, 7
FACTORS = ("alpha", "beta", "c", "s", "param")
ENUMERATIONS = {
    "rocblas_operation": [(N, "operation_none"), (T, "operation_transpose"), (C, "operation_conjugate_transpose")],
    "rocblas_fill": [(LOWER, "fill_lower"), (UPPER, "fill_upper")],
    "rocblas_side": [(LEFT, "side_left"), (RIGHT, "side_right")],
    "rocblas_diagonal": [(0, "diagonal_non_unit"), (1, "diagonal_unit")],
}
EVERY_TYPE = """axpy scal copy swap rot gemv gbmv gemvBatched gemvStridedBatched symv trmv tbmv tpmv trsv tbsv tpsv syr
    syr2 symm syrkx syr2k trmm trsm trsmBatched geam dgmm """
REAL_ONLY = "dot rotm sbmv spmv ger spr spr2"
COMPLEX_ONLY = "dotu dotc hemv hbmv hpmv geru gerc her hpr her2 hpr2 hemm herk herkx her2k"


@cache
def parameters(name: str) -> list[tuple[str, str]]:
    """The name and the type of each."""
    start = HEADERS.index(f"rocblas_status rocblas_{name}(")
    declaration = HEADERS[start : HEADERS.index(")", start)].split("(")[1]
    pairs = (parameter.replace("[]", "").rsplit(maxsplit=1) for parameter in declaration.split(","))
    return [(key.lower(), declared.strip()) for declared, key in pairs]


class Forwarding(unittest.TestCase):
    def setUp(self) -> None:
        self.calls: list[tuple[str, dict[str, Any]]] = []
        self.status, self.scalar_bytes = 0, 4
        self.observer = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int64))(self.observe)
        slot = ctypes.c_void_p.in_dll(ctypes.CDLL("librocblas.so.5"), "stand_in_observer")
        slot.value = ctypes.cast(self.observer, ctypes.c_void_p).value
        gpu.start()
        self.blas = gpu.Blas()

    def observe(self, name: bytes, words: Any) -> int:
        arguments = {}
        for number, (key, declared) in enumerate(parameters(name.decode())):
            is_wide = re.search(r"\*|handle|stride|Stream", declared)
            arguments[key] = words[number] if is_wide else ctypes.c_int32(words[number]).value
            if key in FACTORS and arguments[key] > 1 << 16:
                arguments[key] = ctypes.string_at(arguments[key], self.scalar_bytes)
        self.calls.append((name.decode(), arguments))
        return self.status

    def expect(self, name: str, **expected: Any) -> None:
        """The last call. A string stands for that constant of rocBLAS."""
        expected = {key: CONSTANTS[value] if isinstance(value, str) else value for key, value in expected.items()}
        called, arguments = self.calls[-1]
        self.assertEqual((called, {key: arguments[key] for key in expected}), (name, expected))

    def factors(self, kind: gpu.Type) -> tuple[bytes, bytes]:
        self.scalar_bytes = kind.size
        return kind.scalar(ALPHA), kind.scalar(BETA)

    def sgemm(self, alpha: Any = ONE, blas: gpu.Blas | None = None) -> int:
        return (blas or self.blas)("Sgemm_v2", N, N, 2, 2, 2, alpha, A, 2, B, 2, alpha, D, 2)

    def products(self) -> list[dict[str, Any]]:
        return [arguments for name, arguments in self.calls if name == "gemm_ex"]

    def test_gemm(self) -> None:
        for kind, output, scale, compute, names in [
            (F16, F16, F16, gpu.COMPUTE_16F, "f16_r f16_r f16_r"),
            (F16, F32, F32, gpu.COMPUTE_32F, "f16_r f32_r f32_r"),
            (BF16, BF16, F32, gpu.COMPUTE_32F, "bf16_r bf16_r f32_r"),
            (I8, I32, I32, gpu.COMPUTE_32I, "i8_r i32_r i32_r"),
            (F64, F64, F64, gpu.COMPUTE_64F, "f64_r f64_r f64_r"),
            (C32, C32, C32, gpu.COMPUTE_32F, "f32_c f32_c f32_c"),
            (C64, C64, C64, gpu.COMPUTE_64F, "f64_c f64_c f64_c"),
        ]:
            alpha, beta = self.factors(scale)
            head, tail = [T, C, 3, 4, 5, alpha], [compute, gpu.DEFAULT_ALGORITHM]
            a, b, c = [A, kind.code, 6], [B, kind.code, 7], [D, output.code, 8]
            given, written, computed = (f"datatype_{name}" for name in names.split())
            expected: dict[str, Any] = {"transa": "operation_transpose", "transb": "operation_conjugate_transpose"}
            expected |= {"m": 3, "n": 4, "k": 5, "alpha": alpha, "beta": beta, "compute_type": computed, "flags": 0}
            expected |= {"a": A, "a_type": given, "lda": 6, "b": B, "b_type": given, "ldb": 7}
            expected |= {"c": D, "c_type": written, "ldc": 8, "d": D, "d_type": written, "ldd": 8}
            self.blas.must("GemmEx", *head, *a, *b, beta, *c, *tail)
            self.expect("gemm_ex", **expected)
            self.blas.must("GemmBatchedEx", *head, *a, *b, beta, *c, 9, *tail)
            self.expect("gemm_batched_ex", batch_count=9, **expected)
            self.blas.must("GemmStridedBatchedEx", *head, *a, 1 << 33, *b, 0, beta, *c, 50, 9, *tail)
            strides = {"stride_a": 1 << 33, "stride_b": 0, "stride_c": 50, "stride_d": 50}
            self.expect("gemm_strided_batched_ex", batch_count=9, **strides, **expected)

    def forward(self, ours: str, theirs: str, kind: gpu.Type, choice: int) -> None:
        """Both libraries take the same arguments in the same order, so rocBLAS's declaration says what to pass."""
        value: Any
        passed: list[Any] = []
        expected: dict[str, Any] = {}
        self.scalar_bytes = kind.real.size
        for number, (key, declared) in enumerate(parameters(theirs)[1:]):
            if declared in ENUMERATIONS:
                options = ENUMERATIONS[declared]
                value, expected[key] = options[(choice + number) % len(options)]
                if "rk" in ours or "r2k" in ours:  # only one kind of transposition suits C
                    suited = "operation_conjugate_transpose" if "he" in ours else "operation_transpose"
                    expected[key] = suited if "transpose" in expected[key] else expected[key]
            elif key in FACTORS and "*" in declared and (key in ("alpha", "beta") or "rot" in ours):
                value = kind.scalar(number + 1j) * 5
                expected[key] = value[: self.scalar_bytes]
            else:
                is_step = key.startswith(("ld", "inc", "stride"))
                value = expected[key] = 0x100 * number + 0x100 if "*" in declared else 40 * is_step + number + 2
            passed.append(value)
        if "result" in expected:
            self.blas.must("SetPointerMode_v2", gpu.DEVICE_POINTERS)
        self.blas.must(ours, *passed)
        self.blas.must("SetPointerMode_v2", gpu.HOST_POINTERS)
        self.expect(theirs, **expected)

    def test_typed_routines(self) -> None:
        for kind, choice in product((F32, F64, C32, C64), range(3)):
            x, real = kind.letter, kind.real.letter
            names = [x + stem for stem in (EVERY_TYPE + (COMPLEX_ONLY if kind.parts == 2 else REAL_ONLY)).split()]
            names += [f"I{x.lower()}amax", f"I{x.lower()}amin"]
            names += [real + x.lower() * (kind.parts == 2) + stem for stem in ("asum", "nrm2")]
            names += [x + real.lower() + stem for stem in ("scal", "rot") if kind.parts == 2]
            for name in names:
                with self.subTest(name):
                    ours = name + "_v2" * hasattr(self.blas.library, f"cublas{name}_v2")
                    self.forward(ours, re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower(), kind, choice)

    def test_syrk_is_syrkx_of_one_matrix(self) -> None:
        self.blas.must("Ssyrk_v2", UPPER, N, 3, 4, ONE, A, 6, ONE, D, 8)
        self.expect("ssyrkx", uplo="fill_upper", n=3, k=4, a=A, lda=6, b=A, ldb=6, c=D, ldc=8)

    def test_narrow_vectors(self) -> None:
        for kind, name in [(F16, "datatype_f16_r"), (BF16, "datatype_bf16_r")]:
            x, y = [A, kind.code, 2], [B, kind.code, -3]
            common: dict[str, Any] = {"n": 5, "x": A, "x_type": name, "incx": 2, "execution_type": "datatype_f32_r"}
            self.blas.must("SetPointerMode_v2", gpu.HOST_POINTERS)
            self.blas.must("AxpyEx", 5, ONE, F32.code, *x, *y, F32.code)
            self.expect("axpy_ex", alpha=ONE, alpha_type="datatype_f32_r", y=B, y_type=name, incy=-3, **common)
            self.blas.must("ScalEx", 5, ONE, F32.code, *x, F32.code)
            self.expect("scal_ex", alpha=ONE, **common)
            self.blas.must("SetPointerMode_v2", gpu.DEVICE_POINTERS)
            self.blas.must("DotEx", 5, *x, *y, D, kind.code, F32.code)
            self.expect("dot_ex", y=B, result=D, result_type=name, **common)
            self.blas.must("Nrm2Ex", 5, *x, D, kind.code, F32.code)
            self.expect("nrm2_ex", results=D, result_type=name, **common)

    def test_a_result_for_the_host_comes_through_device_memory(self) -> None:
        workspace, result = gpu.upload(F32.scalar(7) * (1 << 14)), ctypes.c_float()
        self.blas.must("SetWorkspace_v2", workspace, 1 << 16)
        self.blas.must("Sdot_v2", 5, A, 1, B, 1, ctypes.byref(result))
        self.expect("sdot", result=workspace)
        self.assertEqual(result.value, 7)

    def test_a_call_waits_for_nothing(self) -> None:
        """The stream is held up until after the calls, and HIP's allocations would wait for it too."""
        released, waits = threading.Event(), []
        hold = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: waits.append(released.wait(20)))
        gpu.driver("cuLaunchHostFunc", self.blas.stream, hold, 0)
        self.assertEqual([self.sgemm(), self.blas("Saxpy_v2", 2, ONE, A, 1, B, 1), self.sgemm()], [0, 0, 0])
        released.set()
        gpu.driver("cuStreamSynchronize", self.blas.stream)
        self.assertEqual((waits, len(self.products())), ([True], 2))

    def test_a_thread_without_a_context_gets_the_handles(self) -> None:
        self.blas.must("SetStream_v2", 0)
        gpu.driver("cuCtxSetCurrent", 0)
        self.assertEqual(self.sgemm(), 0)
        self.assertEqual(len(self.products()), 1)

    def test_a_graph_calls_at_each_launch_with_the_captured_factors(self) -> None:
        alpha = ctypes.c_float(5)
        with self.blas.captured() as launch:
            self.assertEqual(self.sgemm(ctypes.byref(alpha)), 0)
        alpha.value = 6
        self.blas.must("Destroy_v2")
        self.assertEqual(self.products(), [])
        launch()
        launch()
        self.assertEqual([call["alpha"] for call in self.products()], [F32.scalar(5)] * 2)

    def test_an_operand_of_4_gib_stays_with_our_kernels(self) -> None:
        for leading, calls in ((1 << 29) - 1, 1), (1 << 29, 0):
            self.calls.clear()
            self.blas.must("Sgemm_v2", N, N, 0, 2, 2, ONE, A, 2, B, 2, ONE, D, leading)
            self.assertEqual(len(self.products()), calls)

    def test_factors_on_the_device(self) -> None:
        self.blas.must("SetPointerMode_v2", gpu.DEVICE_POINTERS)
        self.assertEqual(self.sgemm(B), 0)
        self.expect("gemm_ex", alpha=B, beta=B)
        self.calls.pop()
        self.expect("set_pointer_mode", pointer_mode="pointer_mode_device")

    def test_streams_do_not_share_a_handle(self) -> None:
        other = gpu.Blas()
        self.assertEqual([self.sgemm(), self.sgemm(blas=other), self.sgemm()], [0, 0, 0])
        first, second, third = (call["handle"] for call in self.products())
        streams = {arguments["handle"]: arguments["stream"] for name, arguments in self.calls if name == "set_stream"}
        self.assertEqual(first, third)
        self.assertNotEqual(streams[first], streams[second])

    def test_failures(self) -> None:
        self.assertEqual(self.sgemm(None), INVALID_VALUE)
        self.assertEqual(self.sgemm(), 0)
        self.status = CONSTANTS["status_memory_error"]
        self.assertEqual(self.sgemm(), ALLOC_FAILED)

    def test_a_gpu_without_kernels_never_reaches_rocblas(self) -> None:
        gpu.start(1)
        blas, one = gpu.Blas(), F32.scalar(1)
        a, c = gpu.upload(F32.pack([1, 2, 3, 4])), gpu.upload(bytes(16))
        blas.must("Sgemm_v2", N, N, 2, 2, 2, one, a, 2, a, 2, one, c, 2)
        self.assertEqual(F32.unpack(gpu.download(c, 16)), (7, 10, 15, 22))
        self.assertEqual(self.calls, [])


if __name__ == "__main__":
    unittest.main()
