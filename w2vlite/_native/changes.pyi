from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np

_Changes: TypeAlias = tuple[np.ndarray, np.ndarray]

def turn(
    room: np.ndarray,
    agreed: np.ndarray,
    trained: np.ndarray,
    touched: np.ndarray,
    started: _Changes | None,
    merged: _Changes | None,
    following: _Changes | Literal["found"] | None,
    own_share: float,
) -> _Changes: ...
def merge(room: np.ndarray, parts: Iterable[_Changes], boldness: float, safe_norm: float) -> _Changes | None: ...
