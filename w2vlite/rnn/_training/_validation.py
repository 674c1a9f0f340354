"""Measuring a network on the validation set, and deciding when to stop."""

import math
from dataclasses import dataclass

import numpy as np

MONITORS = ("accuracy", "loss", "macro_f1")


def classification_scores(predicted: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """Return the accuracy and the macro-F1, as scikit-learn defines them. The arguments are as in `BatchLoss`."""
    if targets.ndim == 2:
        is_right = (predicted == targets).all(axis=1)
        hits, answered, true = (weights @ each for each in (predicted & targets, predicted, targets))
    else:
        is_right, size = predicted == targets, max(predicted.max(), targets.max()) + 1
        counted = (targets, weights * is_right), (predicted, weights), (targets, weights)
        hits, answered, true = (np.bincount(classes, amounts, size) for classes, amounts in counted)
    occurs = answered + true > 0
    f1 = 2 * hits[occurs] / (answered + true)[occurs]
    return {"accuracy": float(np.average(is_right, weights=weights)), "macro_f1": float(f1.mean() if len(f1) else 0)}


@dataclass
class EarlyStopping:
    """Watches both a score and the loss, because a score can keep rising after confident mistakes raise the loss."""

    patience: int
    min_improvement: float  # a smaller fall of the loss is no reason to go on
    min_score_gain: float = 0  # nor is a smaller rise of the score
    best: tuple[float, float] = (-math.inf, -math.inf)
    loss_to_beat: float = math.inf
    idle_epochs: int = 0

    def is_best(self, score: float, loss: float) -> bool:
        """Take in an epoch's results, and say whether they are the best so far. The loss breaks a tie."""
        earlier, self.best = self.best, max(self.best, (score, -loss))
        has_fallen = loss < self.loss_to_beat
        if has_fallen:
            self.loss_to_beat = loss - self.min_improvement
        has_improved = has_fallen or (score - self.min_score_gain, -loss - self.min_improvement) > earlier
        self.idle_epochs = 0 if has_improved else self.idle_epochs + 1
        return self.best > earlier

    @property
    def should_stop(self) -> bool:
        """Whether `patience` epochs have passed without improvement."""
        return self.idle_epochs >= self.patience
