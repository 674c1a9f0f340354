"""Plots the explanation of a prediction."""

from typing import Any

from ._figures import Path, finish, label_style, new_figure
from ._figures import label as as_label

_MAX_TOKENS = 40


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
