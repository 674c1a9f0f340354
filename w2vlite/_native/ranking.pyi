import numpy as np

def keep_best(
    best_scores: np.ndarray,
    best_rows: np.ndarray,
    products: np.ndarray,
    rows: np.ndarray,
    norms: np.ndarray,
    allowed: np.ndarray,
    excluded: np.ndarray,
) -> None: ...
def highest(scores: np.ndarray, count: int) -> list[tuple[int, float]]: ...
