"""Memory that is reused in every round, because allocating it afresh can take longer than the merge itself."""

import weakref
from collections import defaultdict, deque
from typing import Any

import numpy as np

_MOST_SPARE = 32  # of one size


class Buffers:
    """Hands out matrices, and takes each back once nothing refers to it."""

    def __init__(self) -> None:
        self._spare: dict[int, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=_MOST_SPARE))

    def __reduce__(self) -> Any:
        return Buffers, ()

    def take(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """Return a matrix. It is not cleared, and holds whatever was last written to it."""
        spare = self._spare[size := shape[0] * shape[1] * np.dtype(dtype).itemsize]
        try:
            memory = spare.pop()
        except IndexError:
            memory = np.empty(size, np.uint8)
        # Every view keeps this array alive, as its own base is no array.
        loan = np.frombuffer(memory.data, dtype)
        weakref.finalize(loan, spare.append, memory)
        return loan.reshape(shape)
