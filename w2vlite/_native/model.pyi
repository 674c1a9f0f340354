import numpy as np

MAX_DIMENSIONS: int
MAX_WORDS: int
MAX_WINDOW: int
MAX_NEGATIVE: int

class Noise:
    def __init__(self, running_total: np.ndarray) -> None: ...
    def as_array(self) -> np.ndarray: ...

class Model:
    def __init__(
        self,
        *,
        vectors: np.ndarray,
        rows: np.ndarray,
        keep: np.ndarray,
        skip_gram: bool,
        window: tuple[int, int],
        locks: np.ndarray | None = ...,
        cbow_mean: bool = ...,
        divide_error: bool = ...,
        shrink_windows: bool = ...,
        negative: int = ...,
        noise_weights: np.ndarray | None = ...,
        noise: Noise | None = ...,
        tree_weights: np.ndarray | None = ...,
        paths: tuple[np.ndarray, np.ndarray, np.ndarray] | None = ...,
        ngram_vectors: np.ndarray | None = ...,
        ngrams: tuple[np.ndarray, np.ndarray] | None = ...,
        ngram_locks: np.ndarray | None = ...,
        hot_ngrams: np.ndarray = ...,
        documents: str | None = ...,
        tag_vectors: np.ndarray = ...,
        tag_locks: np.ndarray | None = ...,
        tag_slots: int = ...,
        null_word: tuple[int, float] = ...,
    ) -> None: ...
