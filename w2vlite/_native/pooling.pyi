import numpy as np

from .batch import Batch

def pool_max(rows: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]: ...
