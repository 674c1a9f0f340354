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
def add_rows(sums: np.ndarray, places: np.ndarray, values: np.ndarray) -> None: ...
def sum_squares(values: np.ndarray) -> float: ...
