from collections.abc import Iterable
from typing import Any

import numpy as np

MAX_BUCKETS: int
MAX_NGRAM_LENGTH: int

def hash_ngram(ngram: bytes) -> int: ...
def hash_words(words: Iterable[Any], min_n: int, max_n: int, buckets: int) -> tuple[np.ndarray, np.ndarray]: ...
def add_rows(sums: np.ndarray, matrix: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> None: ...
