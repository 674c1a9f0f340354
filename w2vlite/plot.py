"""Plots, as matplotlib figures. Everything here except `export_projector` needs the extra "plot"."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ._support import (
    content_suffix,
    import_extra,
    local_path,
    printable,
    quoted,
    whole_number,
    writing,
    writing_together,
)
from .formats import format_any_row
from .vectors import vectors_of

__all__ = ["confusion_matrix", "explanation", "export_projector", "gradient_norms", "training_curves", "word_map"]

Path = str | os.PathLike[str]
_Box = tuple[Any, Any]  # its centre and half its size, in typographic points

_LONGEST_LABEL = 30
_MAX_WORDS = 500
_SCALING_STEPS = 100
_RINGS, _DIRECTIONS = 12, 12  # A label tries this many distances and directions from its dot.
FILES = VECTORS, METADATA, CONFIG = "vectors.tsv", "metadata.tsv", "projector_config.pbtxt"
_PANELS = {
    "Loss": {"loss": "training", "held_out_loss": "held out"},
    "Loss for each word": {"word_loss": "training"},
    "Held-out accuracy": {"held_out_accuracy": "held out"},
    "Gradient norm": {"gradient_norm": "mean", "max_gradient_norm": "largest"},
}
_MAX_CLASSES = 100
_MOST_CLASSES_WITH_COUNTS = 30
_MAX_TOKENS = 40


def word_map(vectors: Any, words: Iterable[Any], topn: int = 8, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot words and their neighbours in two dimensions, where distances approximate the cosine distances.

    Args:
        vectors: Any `KeyedVectors`, or a model.
        words: The words to show. Each has its own colour, which its neighbours share.
        topn: How many nearest neighbours to show for each word.
        path: A file to save the figure to, in the format that its suffix names.
        ax: The matplotlib Axes to draw on, in place of a new figure.
    """
    wv, topn = vectors_of(vectors), whole_number("topn", topn, 0)
    chosen = [words] if isinstance(words, str) else list(dict.fromkeys(words))
    if not 0 < len(chosen) * (topn + 1) <= _MAX_WORDS:
        raise ValueError(f"a map holds from 1 to {_MAX_WORDS} words, not {len(chosen) * (topn + 1):,}")
    groups = {word: group for group, word in enumerate(chosen)}
    for group, word in enumerate(chosen):
        for neighbour, _ in wv.most_similar([word], topn=topn):
            groups.setdefault(neighbour, group)
    points = _project(np.array([wv.get_vector(word, norm=True) for word in groups]))

    figure, (axes,) = _new_figure(9, 6, ax)
    colours, names = [f"C{group}" for group in groups.values()], list(map(_as_label, groups))
    axes.scatter(*points.T, c=colours, s=[45 if at < len(chosen) else 12 for at in range(len(groups))], zorder=2)
    axes.margins(0.14)
    axes.set_axis_off()
    style = _label_style(names)
    with _quiet_about_glyphs():
        figure.draw_without_rendering()
        taken = [(dot, (2.5, 2.5)) for dot in axes.transData.transform(points) * (72 / figure.dpi)]
        for at, (name, colour) in enumerate(zip(names, colours, strict=True)):
            stress = {"size": 13, "color": "black"} if at < len(chosen) else {"size": 9.5, "color": colour}
            taken.append(_place_label(axes, name, points[at], colour, taken, **stress, **style))
    return _finish(figure, path, ax)


def _project(rows: np.ndarray) -> np.ndarray:
    """Project rows to two dimensions by multidimensional scaling (SMACOF), starting from principal components."""
    left, spread, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    points = (left * spread)[:, :2]
    points, wanted = np.pad(points, [(0, 0), (0, 2 - points.shape[1])]), 1 - rows @ rows.T
    for _ in range(_SCALING_STEPS):
        gaps = points[:, None] - points
        lengths = np.maximum(np.linalg.norm(gaps, axis=2), 1e-9)
        points = np.einsum("ij,ijk->ik", wanted / lengths, gaps) / len(points)
    return points


def _place_label(axes: Any, name: str, point: np.ndarray, colour: str, taken: list[_Box], **style: Any) -> _Box:
    """Put a label in the nearest place that overlaps none of the dots and labels in `taken`, and return its box."""
    scale, (centres, reaches) = 72 / axes.figure.dpi, np.swapaxes(taken, 0, 1)
    text = axes.annotate(name, point, (0, 0), textcoords="offset points", ha="center", va="center", **style)
    text.set_in_layout(False)
    reach = text.get_window_extent().size * scale / 2 + 0.5
    dot = axes.transData.transform(point) * scale
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    directions /= abs(directions).max(axis=1, keepdims=True)
    offsets = np.concatenate([directions * (reach + 4 + 7 * ring) for ring in range(_RINGS)])
    overlaps = np.maximum(reaches + reach - abs(centres - (dot + offsets)[:, None]), 0)
    frame = axes.bbox.get_points() * scale
    is_outside = ((dot + offsets - reach < frame[0]) | (dot + offsets + reach > frame[1])).any(axis=1)
    best = int((overlaps.min(axis=2).sum(axis=1) + 1000 * is_outside).argmin())
    text.set_position(offsets[best])
    if best >= _DIRECTIONS:
        edge = dot + offsets[best] - directions[best % _DIRECTIONS] * reach
        end = axes.transData.inverted().transform(edge / scale)
        axes.plot(*np.array([point, end]).T, color=colour, lw=0.5, alpha=0.6, scalex=False, scaley=False)
    return dot + offsets[best], reach


def export_projector(vectors: Any, folder: Path, limit: int | None = 10_000) -> None:
    """Export word vectors for ``tensorboard --logdir FOLDER`` or projector.tensorflow.org.

    Args:
        vectors: Any `KeyedVectors`, or a model.
        folder: The folder to write to, which is made if it does not exist.
        limit: How many of the first words to export, or None for all.
    """
    wv = vectors_of(vectors)
    keys = list(wv.key_to_index)[: None if limit is None else whole_number("limit", limit, 1)]
    rows = (np.asarray(wv.vectors[wv.key_to_index[key]], np.float32) for key in keys)
    # One column has no header, and a blank line would be skipped, which would shift every later word.
    # The projector's JavaScript takes U+FEFF for white space too.
    names = (name if name.replace("\ufeff", "").strip() else repr(name) for name in map(printable, keys))
    entry = f'embeddings {{ tensor_name: "words" tensor_path: "{VECTORS}" metadata_path: "{METADATA}" }}\n'
    contents = {
        VECTORS: (format_any_row(row)[1:].replace(b" ", b"\t") + b"\n" for row in rows),
        METADATA: (f"{name}\n".encode() for name in names),
        CONFIG: [entry.encode()],
    }
    os.makedirs(local_path(folder), exist_ok=True)
    with writing_together(os.path.join(local_path(folder), CONFIG)) as config:
        for name, lines in contents.items():
            with open(os.path.join(os.path.dirname(config), name), "wb") as file:
                file.writelines(lines)


def training_curves(model: Any, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot a model's loss for each epoch, and any accuracy and gradient norm that it has recorded.

    Args:
        model: A network, or a `Word2Vec` that was trained with ``compute_loss=True``.
        path: A file to save the figure to, in the format that its suffix names.
        ax: One Axes for the loss, or several for the other panels too. Models that share an Axes each get their own
            colour and a name in the legend.
    """
    history = getattr(model, "history_", None) or [
        {} if epoch["loss"] is None else {"word_loss": epoch["loss"] / max(epoch["words"], 1)}
        for epoch in getattr(model, "history", [])
    ]
    recorded = {key for epoch in history for key in epoch}
    if not (panels := {title: curves for title, curves in _PANELS.items() if recorded & curves.keys()}):
        raise ValueError(f"this {type(model).__name__} has no losses; word vectors need compute_loss=True in training")
    figure, axes = _new_figure(max(4 * len(panels), 6), 3.6, ax, len(panels))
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
    return _finish(figure, path, ax)


def gradient_norms(classifier: Any, texts: Any, labels: Any, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot a classifier's gradient norm at each time step, as the median and quartiles over the texts.

    Args:
        classifier: A fitted `TextClassifier`. With ``pooling="last"``, the plot shows the vanishing gradient.
        texts: The texts, which are aligned at their ends.
        labels: The true label of each text.
        path: A file to save the figure to, in the format that its suffix names.
        ax: The matplotlib Axes to draw on, in place of a new figure.
    """
    norms = [table for table in classifier.gradient_norms(texts, labels) if len(table)]
    if not norms:
        raise ValueError("every text is empty")
    steps = int(np.quantile(list(map(len, norms)), 0.9, method="higher"))  # further back, too few texts have a token
    aligned = np.full((len(norms), steps, norms[0].shape[1]), np.nan)
    for row, table in zip(aligned, norms, strict=True):
        row[-len(table) :] = table[-steps:]
    low, median, high = np.nanquantile(aligned, [0.25, 0.5, 0.75], axis=0)

    figure, (axes,) = _new_figure(7, 4, ax)
    times, directions = np.arange(1 - steps, 1), ["forwards", "backwards"][: 1 + bool(classifier.bidirectional)]
    for column in range(median.shape[1]):
        layer, direction = divmod(column, len(directions))
        name = f"{_name(classifier, ax)}layer {layer + 1}, {directions[direction]}"
        (line,) = axes.plot(times, median[:, column], label=name)
        axes.fill_between(times, low[:, column], high[:, column], color=line.get_color(), alpha=0.2, linewidth=0)
    if median.any():
        axes.set_yscale("log", nonpositive="mask")
    axes.set(title="Gradient norm at the hidden state", xlabel="Time step, counted back from the last token")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.legend(frameon=False)
    return _finish(figure, path, ax)


def _name(model: Any, ax: Any) -> str:
    """Return what starts a model's entries in a legend that it may share with others."""
    return "" if ax is None else f"{model.cell.upper() if hasattr(model, 'cell') else type(model).__name__}, "


def confusion_matrix(labels: Any, predicted: Any, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot how often each true label got each predicted label. A cell's shade shows its share of the row.

    Args:
        labels: The true label of each example.
        predicted: The predicted label of each example.
        path: A file to save the figure to, in the format that its suffix names.
        ax: The matplotlib Axes to draw on, in place of a new figure.
    """
    from ._estimators import count_confusions  # Only this plot waits for scikit-learn.

    classes, counts = count_confusions(labels, predicted)
    if len(classes) > _MAX_CLASSES:
        raise ValueError(f"a picture holds up to {_MAX_CLASSES} classes, not {len(classes):,}")
    names, has_counts = list(map(_as_label, classes)), len(classes) <= _MOST_CLASSES_WITH_COUNTS
    longest = max(map(len, names))
    side = max(len(classes) * (0.5 if has_counts else 0.18), 3) + 1 + 0.08 * longest
    figure, (axes,) = _new_figure(side, side, ax)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts * has_counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour, size=9)
    style = _label_style(names)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if longest > 4 or not has_counts else {}
    axes.set_xticks(range(len(names)), names, **style, **slant)
    axes.set_yticks(range(len(names)), names, **style)
    axes.set(xlabel="Predicted", ylabel="True", title=f"Accuracy {counts.trace() / counts.sum():.1%}")
    axes.spines[:].set_visible(False)
    return _finish(figure, path, ax)


def explanation(classifier: Any, text: Any, label: Any = None, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot the result of `TextClassifier.explain`, with a bar for each token. A long text shows its 40 strongest.

    Args:
        classifier: A fitted `TextClassifier`.
        text: The text to explain.
        label: The label to show the evidence for and against. The default is the likeliest one.
        path: A file to save the figure to, in the format that its suffix names.
        ax: The matplotlib Axes to draw on, in place of a new figure.
    """
    label = classifier.classes_[classifier.predict_proba([text])[0].argmax()] if label is None else label
    if not (pairs := classifier.explain(text, label)):
        raise ValueError("the text is empty")
    shown = sorted(sorted(range(len(pairs)), key=lambda at: -abs(pairs[at][1]))[:_MAX_TOKENS])
    tokens, values = [_as_label(pairs[at][0]) for at in shown], [pairs[at][1] for at in shown]
    figure, (axes,) = _new_figure(6, 1.2 + 0.28 * len(shown), ax)
    axes.barh(range(len(shown)), values, color=["C0" if value > 0 else "C3" for value in values])
    axes.axvline(0, color="black", linewidth=0.8)
    style = _label_style([*tokens, title := f"For and against {_as_label(label)}"])
    axes.set_yticks(range(len(shown)), tokens, **style)
    axes.set(xlabel="Contribution to the log-odds", ylim=(len(shown) - 0.4, -0.6))
    axes.set_title(title, **style)
    return _finish(figure, path, ax)


def _new_figure(width: float, height: float, ax: Any, panels: int = 1) -> tuple[Any, list[Any]]:
    """Return a new figure of this size in inches with its axes, or the user's own axes, which may be fewer."""
    if ax is not None:
        if not (given := list(np.ravel(ax))[:panels]) or not all(hasattr(each, "plot") for each in given):
            raise TypeError(f"ax must be matplotlib's Axes, not {quoted(ax)}")
        return given[0].figure.figure, given  # past any subfigure
    pyplot = import_extra("matplotlib.pyplot", "plot")
    figure, (axes,) = pyplot.subplots(1, panels, figsize=(width, height), layout="constrained", squeeze=False)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, list(axes)


def picture_format(path: Path) -> str:
    """Return the format that the name calls for, if matplotlib can write it."""
    canvas = import_extra("matplotlib.backend_bases", "plot").FigureCanvasBase
    if (suffix := content_suffix(path)[1:] or "png") not in canvas.get_supported_filetypes():
        raise ValueError(f"{os.fspath(path)} is no name for a picture; end it in .png, .svg or .pdf")
    return suffix


def _finish(figure: Any, path: Path | None, ax: Any) -> Any:
    """Save the figure if there is a path. Unless it belongs to the user, pyplot then stops tracking it."""
    if path is not None:
        if ax is None:
            import_extra("matplotlib.pyplot", "plot").close(figure)
        with writing(path) as file, _quiet_about_glyphs():
            figure.savefig(file, format=picture_format(path), dpi=150)
    return figure


@contextlib.contextmanager
def _quiet_about_glyphs() -> Iterator[None]:
    """Silence matplotlib's warning about each missing character, since `_label_style` has already warned once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _as_label(value: Any) -> str:
    """Return a value as a label of one short line."""
    text = printable(value)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _label_style(labels: Iterable[str]) -> dict[str, Any]:
    """Return the text properties that draw these labels as they are written, in whichever installed fonts have them."""
    fonts = import_extra("matplotlib.font_manager", "plot")
    usual = fonts.FontProperties()
    families, missing = list(usual.get_family()), set("".join(labels)) - _characters(fonts.findfont(usual))
    # "Last Resort" has a placeholder for every character.
    others = [font for font in fonts.fontManager.ttflist if font.style == "normal" and "Last" not in font.name]
    for font in sorted(others, key=lambda font: (font.weight != 400, font.name)):
        if missing and (found := missing & _characters(font.fname)):
            families.append(font.name)
            missing -= found
    if missing:
        warnings.warn(
            f"no font has {quoted(''.join(sorted(missing)))}; install one, such as Noto Sans CJK for Chinese, "
            "and delete matplotlib's list of fonts (fontlist-*.json in its cache)",
            stacklevel=3,
        )
    return {"family": families, "parse_math": False, "usetex": False}


def _characters(path: str) -> set[str]:
    try:
        return set(map(chr, import_extra("matplotlib.ft2font", "plot").FT2Font(path).get_charmap()))
    except (OSError, RuntimeError):  # a font that has gone since matplotlib listed it
        return set()
