from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

_Changes: TypeAlias = tuple[np.ndarray, np.ndarray]

class Stripe:
    room_shape: tuple[int, int]
    def __init__(self, agreed: np.ndarray, trained: np.ndarray, touched: np.ndarray) -> None: ...
    def take_changes(self, room: np.ndarray, keeps: bool) -> _Changes: ...
    def apply(self, merged: _Changes, kept: _Changes) -> None: ...

def merge(room: np.ndarray, parts: Iterable[_Changes], boldness: float, safe_norm: float) -> _Changes | None: ...
