"""sparse_dot_topn, in a process of its own so that its memory can be told from the benchmark's."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from scipy import sparse  # type: ignore[import-untyped, unused-ignore]
from sparse_dot_topn import sp_matmul_topn  # type: ignore[import-untyped, unused-ignore]

from benchmarks.memory import Peak
from benchmarks.oracle import Integers


class Product(NamedTuple):
    seconds: float
    memory: Peak
    scores: sparse.coo_array
    """A row for each of the rows asked for, and a column for each key."""


def multiply(vectors: sparse.csr_array, rows: Integers, top: int, threshold: float, threads: int) -> Product:
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        path = Path(folder, "vectors.npz")
        sparse.save_npz(path, vectors, compressed=False)
        return pool.submit(_multiply, path, rows, top, threshold, threads).result()


def _multiply(path: Path, rows: Integers, top: int, threshold: float, threads: int) -> Product:
    vectors = sparse.csr_matrix(sparse.load_npz(path))
    left, right = vectors[rows], vectors.T.tocsr()
    del vectors
    start = perf_counter()
    scores = sp_matmul_topn(left, right, top_n=top, threshold=threshold, n_threads=threads)
    seconds = perf_counter() - start
    memory = Peak()
    memory.sample(os.getpid())
    return Product(seconds, memory, sparse.coo_array(scores))
