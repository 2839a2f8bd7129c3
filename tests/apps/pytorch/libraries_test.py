"""NVIDIA's own cuSOLVER and cuSPARSE, which run as they are, through PyTorch and against its CPU device."""

import unittest
from collections.abc import Callable
from typing import Any

import torch
from devices import assert_close, moved
from torch import linalg


def product_of_svd(matrix: Any) -> Any:
    u, values, vh = linalg.svd(matrix, full_matrices=False)
    return values, u * values.unsqueeze(-2) @ vh


def product_of_eigh(matrix: Any) -> Any:
    values, vectors = linalg.eigh(matrix + matrix.mH)
    return values, vectors * values.unsqueeze(-2) @ vectors.mH


# Each is of a square matrix with a strong diagonal, and has one right answer.
DENSE: dict[str, Callable[[Any], Any]] = {
    "solve": lambda a: linalg.solve(a, a.mT[..., :3]),
    "inv": linalg.inv,
    "slogdet": linalg.slogdet,
    "lu_factor": linalg.lu_factor,
    "cholesky": lambda a: linalg.cholesky(a @ a.mH),
    "cholesky_solve": lambda a: torch.cholesky_solve(a[..., :3], a.tril()),
    "qr": lambda a: linalg.qr(a[..., :-2]),
    "lstsq": lambda a: linalg.lstsq(a[..., :-2], a.mT[..., :2], driver="gels").solution,
    "svd": product_of_svd,
    "eigh": product_of_eigh,
}
SPARSE: dict[str, Callable[[Any], Any]] = {
    "csr times a vector": lambda a: a.to_sparse_csr() @ a[0],
    "csr times a matrix": lambda a: a.to_sparse_csr() @ a,
    "coo times a matrix": lambda a: torch.sparse.mm(a.to_sparse(), a),
    "csr times csr": lambda a: (a.to_sparse_csr() @ a.to_sparse_csr()).to_dense(),
    "csr plus csr": lambda a: (a.to_sparse_csr() + a.T.to_sparse_csr()).to_dense(),
}


class Libraries(unittest.TestCase):
    def agree(self, functions: dict[str, Callable[[Any], Any]], matrix: Any) -> None:
        for name, function in functions.items():
            with self.subTest(name, shape=matrix.shape, type=matrix.dtype):
                assert_close(function(moved(matrix, "cuda")), function(matrix), 2e-4)

    def test_dense(self) -> None:
        torch.manual_seed(0)
        for shape, kind in [((9, 9), torch.float32), ((70, 70), torch.float64), ((3, 12, 12), torch.complex64)]:
            self.agree(DENSE, torch.randn(shape, dtype=kind) + shape[-1] * torch.eye(shape[-1]))

    def test_sparse(self) -> None:
        torch.manual_seed(0)
        self.agree(SPARSE, torch.randn(50, 50) * (torch.rand(50, 50) < 0.1))


if __name__ == "__main__":
    unittest.main()
