import numpy as np

def sgd(
    weights: np.ndarray,
    moments: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    scale: float,
    rate: float,
    momentum: float,
) -> None: ...
def adam(
    weights: np.ndarray,
    moments: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    scale: float,
    rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    step: int,
) -> None: ...
def update_mean(mean: np.ndarray, values: np.ndarray, share: float) -> None: ...
def merge_rows(parts: list[tuple[np.ndarray, np.ndarray]], places: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
def sum_squares(values: np.ndarray) -> float: ...
