"""Plots a confusion matrix."""

from typing import Any

import numpy as np

from .._estimators import count_confusions
from ._figures import Path, finish, label, label_style, new_figure

MAX_CLASSES = 100
_MOST_CLASSES_WITH_COUNTS = 30


def confusion_matrix(labels: Any, predicted: Any, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot how often each true label got each predicted label. A cell's shade shows its share of the row."""
    classes, counts = count_confusions(labels, predicted)
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"a picture holds up to {MAX_CLASSES} classes, not {len(classes):,}")
    names, has_counts = list(map(label, classes)), len(classes) <= _MOST_CLASSES_WITH_COUNTS
    longest = max(map(len, names))
    side = max(len(classes) * (0.5 if has_counts else 0.18), 3) + 1 + 0.08 * longest
    figure, (axes,) = new_figure(side, side, ax)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts * has_counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour, size=9)
    style = label_style(names)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if longest > 4 or not has_counts else {}
    axes.set_xticks(range(len(names)), names, **style, **slant)
    axes.set_yticks(range(len(names)), names, **style)
    axes.set(xlabel="Predicted", ylabel="True", title=f"Accuracy {counts.trace() / counts.sum():.1%}")
    axes.spines[:].set_visible(False)
    return finish(figure, path, ax)
