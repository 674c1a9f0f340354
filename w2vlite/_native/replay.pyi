import numpy as np

from .model import Model

class Replay:
    def __init__(self, model: Model) -> None: ...
    def stop(self) -> None: ...

class ReplayBatch:
    state: int
    words: int
    def __init__(
        self,
        replay: Replay,
        ids: np.ndarray,
        ends: np.ndarray,
        rates: np.ndarray,
        subsample: bool = ...,
        state: int = ...,
    ) -> None: ...
    def draw_for_each_word(self) -> np.ndarray: ...
    def train(self, shrinks: np.ndarray | None) -> float: ...
    def score(self) -> np.ndarray: ...
