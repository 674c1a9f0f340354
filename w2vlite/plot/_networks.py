"""Plots how a network learned, and what it answers."""

from typing import Any

import numpy as np

from ._figures import Path, as_label, finish, label_style, new_figure

_PANELS = {
    "Loss": {"loss": "training", "held_out_loss": "held out"},
    "Loss for each word": {"word_loss": "training"},
    "Held-out accuracy": {"held_out_accuracy": "held out"},
    "Gradient norm": {"gradient_norm": "mean", "max_gradient_norm": "largest"},
}
MAX_CLASSES = 100
_MOST_CLASSES_WITH_COUNTS = 30
_MAX_TOKENS = 40


def training_curves(model: Any, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot the training history of a network, or of a `Word2Vec` that was trained with ``compute_loss=True``.

    `ax` is one Axes for the loss, or several for the other panels too. Models that share an Axes each get their own
    colour and a name in the legend.
    """
    history = getattr(model, "history_", None) or [
        {} if epoch["loss"] is None else {"word_loss": epoch["loss"] / max(epoch["words"], 1)}
        for epoch in getattr(model, "history", [])
    ]
    recorded = {key for epoch in history for key in epoch}
    if not (panels := {title: curves for title, curves in _PANELS.items() if recorded & curves.keys()}):
        raise ValueError(f"this {type(model).__name__} has no losses; word vectors need compute_loss=True in training")
    figure, axes = new_figure(max(4 * len(panels), 6), 3.6, ax, len(panels))
    for panel, (title, curves) in zip(axes, panels.items(), strict=False):
        own_colour = f"C{len({line.get_color() for line in panel.lines})}"
        for number, key in enumerate(filter(recorded.__contains__, curves)):
            values = [epoch.get(key, np.nan) for epoch in history]
            colour = "C1" if key.startswith("held_out") else "C7" if key.startswith("max") else "C0"
            style = {"color": colour} if ax is None else {"color": own_colour, "linestyle": "--" if number else "-"}
            panel.plot(range(1, len(values) + 1), values, marker=".", label=_name(model, ax) + curves[key], **style)
        panel.set(title=title, xlabel="Epoch")
        panel.locator_params(axis="x", integer=True, min_n_ticks=1)
        if len(panel.lines) > 1:
            panel.legend(frameon=False)
    return finish(figure, path, ax)


def gradient_norms(classifier: Any, texts: Any, labels: Any, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot a `TextClassifier`'s gradient norm at each time step, as the median and quartiles over the texts.

    The texts are aligned at their ends. With ``pooling="last"``, the plot shows the vanishing gradient.
    """
    norms = [table for table in classifier.gradient_norms(texts, labels) if len(table)]
    if not norms:
        raise ValueError("every text is empty")
    steps = int(np.quantile(list(map(len, norms)), 0.9, method="higher"))  # further back, too few texts have a token
    aligned = np.full((len(norms), steps, norms[0].shape[1]), np.nan)
    for row, table in zip(aligned, norms, strict=True):
        row[-len(table) :] = table[-steps:]
    low, median, high = np.nanquantile(aligned, [0.25, 0.5, 0.75], axis=0)

    figure, (axes,) = new_figure(7, 4, ax)
    times, directions = np.arange(1 - steps, 1), ["forwards", "backwards"][: 1 + bool(classifier.bidirectional)]
    for column in range(median.shape[1]):
        layer, direction = divmod(column, len(directions))
        (line,) = axes.plot(
            times, median[:, column], label=f"{_name(classifier, ax)}layer {layer + 1}, {directions[direction]}"
        )
        axes.fill_between(times, low[:, column], high[:, column], color=line.get_color(), alpha=0.2, linewidth=0)
    if median.any():
        axes.set_yscale("log", nonpositive="mask")
    axes.set(title="Gradient norm at the hidden state", xlabel="Time step, counted back from the last token")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.legend(frameon=False)
    return finish(figure, path, ax)


def _name(model: Any, ax: Any) -> str:
    """Return what starts a model's entries in a legend that it may share with others."""
    return "" if ax is None else f"{model.cell.upper() if hasattr(model, 'cell') else type(model).__name__}, "


def confusion_matrix(labels: Any, predicted: Any, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot how often each true label got each predicted label. A cell's shade shows its share of the row."""
    from .._estimators import count_confusions  # Only this plot waits for scikit-learn.

    classes, counts = count_confusions(labels, predicted)
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"a picture holds up to {MAX_CLASSES} classes, not {len(classes):,}")
    names, has_counts = list(map(as_label, classes)), len(classes) <= _MOST_CLASSES_WITH_COUNTS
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


def explanation(classifier: Any, text: Any, label: Any = None, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot the result of `TextClassifier.explain`, with a bar for each token. A long text shows its 40 strongest."""
    label = classifier.classes_[classifier.predict_proba([text])[0].argmax()] if label is None else label
    if not (pairs := classifier.explain(text, label)):
        raise ValueError("the text is empty")
    shown = sorted(sorted(range(len(pairs)), key=lambda at: -abs(pairs[at][1]))[:_MAX_TOKENS])
    tokens, values = [as_label(pairs[at][0]) for at in shown], [pairs[at][1] for at in shown]
    figure, (axes,) = new_figure(6, 1.2 + 0.28 * len(shown), ax)
    axes.barh(range(len(shown)), values, color=["C0" if value > 0 else "C3" for value in values])
    axes.axvline(0, color="black", linewidth=0.8)
    style = label_style([*tokens, title := f"For and against {as_label(label)}"])
    axes.set_yticks(range(len(shown)), tokens, **style)
    axes.set(xlabel="Contribution to the log-odds", ylim=(len(shown) - 0.4, -0.6))
    axes.set_title(title, **style)
    return finish(figure, path, ax)
