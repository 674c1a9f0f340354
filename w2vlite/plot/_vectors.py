"""Shows word vectors on a map, or in TensorBoard's embedding projector."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._support import local_path, printable, whole_number, writing_together
from ..formats import format_any_row
from ..vectors import vectors_of
from ._figures import Path, as_label, finish, label_style, new_figure, quiet_about_glyphs

MAX_WORDS = 500

_SCALING_STEPS = 100
_RINGS, _DIRECTIONS = 12, 12  # A label tries this many distances and directions from its dot.
FILES = VECTORS, METADATA, CONFIG = "vectors.tsv", "metadata.tsv", "projector_config.pbtxt"


def word_map(vectors: Any, words: Iterable[Any], topn: int = 8, *, path: Path | None = None, ax: Any = None) -> Any:
    """Plot `words` in two dimensions, each with its `topn` nearest neighbours in the same colour.

    `vectors` is any `KeyedVectors`, or a model. Distances in the plot approximate the cosine distances.
    """
    wv, topn = vectors_of(vectors), whole_number("topn", topn, 0)
    chosen = [words] if isinstance(words, str) else list(dict.fromkeys(words))
    if not 0 < len(chosen) * (topn + 1) <= MAX_WORDS:
        raise ValueError(f"a map holds from 1 to {MAX_WORDS} words, not {len(chosen) * (topn + 1):,}")
    groups = {word: group for group, word in enumerate(chosen)}
    for group, word in enumerate(chosen):
        for neighbour, _ in wv.most_similar([word], topn=topn):
            groups.setdefault(neighbour, group)
    points = _project(np.array([wv.get_vector(word, norm=True) for word in groups]))

    figure, (axes,) = new_figure(9, 6, ax)
    colours, names = [f"C{group}" for group in groups.values()], list(map(as_label, groups))
    axes.scatter(*points.T, c=colours, s=[45 if at < len(chosen) else 12 for at in range(len(groups))], zorder=2)
    axes.margins(0.14)
    axes.set_axis_off()
    style = label_style(names)
    with quiet_about_glyphs():
        figure.draw_without_rendering()
        labeller = _Labeller(axes, points)
        for at, (name, colour) in enumerate(zip(names, colours, strict=True)):
            stress = {"size": 13, "color": "black"} if at < len(chosen) else {"size": 9.5, "color": colour}
            labeller.place(name, points[at], colour, **stress, **style)
    return finish(figure, path, ax)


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


class _Labeller:
    """Puts each label in the nearest place that hides no dot and no earlier label. Its unit is the point."""

    def __init__(self, axes: Any, points: np.ndarray) -> None:
        self._axes, self._scale = axes, 72 / axes.figure.dpi
        self._centres = axes.transData.transform(points) * self._scale  # of the dots and the labels so far
        self._reaches = np.full_like(self._centres, 2.5)

    def place(self, name: str, point: np.ndarray, colour: str, **style: Any) -> None:
        text = self._axes.annotate(name, point, (0, 0), textcoords="offset points", ha="center", va="center", **style)
        text.set_in_layout(False)
        reach = text.get_window_extent().size * self._scale / 2 + 0.5
        dot = self._axes.transData.transform(point) * self._scale
        angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        directions /= abs(directions).max(axis=1, keepdims=True)
        offsets = np.concatenate([directions * (reach + 4 + 7 * ring) for ring in range(_RINGS)])
        overlaps = np.maximum(self._reaches + reach - abs(self._centres - (dot + offsets)[:, None]), 0)
        frame = self._axes.bbox.get_points() * self._scale
        is_outside = ((dot + offsets - reach < frame[0]) | (dot + offsets + reach > frame[1])).any(axis=1)
        best = int((overlaps.min(axis=2).sum(axis=1) + 1000 * is_outside).argmin())
        text.set_position(offsets[best])
        if best >= _DIRECTIONS:
            edge = dot + offsets[best] - directions[best % _DIRECTIONS] * reach
            end = self._axes.transData.inverted().transform(edge / self._scale)
            self._axes.plot(*np.array([point, end]).T, color=colour, lw=0.5, alpha=0.6, scalex=False, scaley=False)
        self._centres = np.vstack([self._centres, dot + offsets[best]])
        self._reaches = np.vstack([self._reaches, reach])


def export_projector(vectors: Any, folder: Path, limit: int | None = 10_000) -> None:
    """Export the first `limit` words for ``tensorboard --logdir FOLDER`` or projector.tensorflow.org."""
    wv = vectors_of(vectors)
    keys = list(wv.key_to_index)[: None if limit is None else whole_number("limit", limit, 1)]
    rows = (np.asarray(wv.vectors[wv.key_to_index[key]], np.float32) for key in keys)
    # One column has no header, and a blank line would be skipped, which would shift every later word.
    # The projector's JavaScript takes U+FEFF for white space too.
    names = (name if name.replace("\ufeff", "").strip() else repr(name) for name in map(printable, keys))
    contents = {
        VECTORS: (format_any_row(row)[1:].replace(b" ", b"\t") + b"\n" for row in rows),
        METADATA: (f"{name}\n".encode() for name in names),
        CONFIG: [
            f'embeddings {{ tensor_name: "words" tensor_path: "{VECTORS}" metadata_path: "{METADATA}" }}\n'.encode()
        ],
    }
    os.makedirs(local_path(folder), exist_ok=True)
    with writing_together(os.path.join(local_path(folder), CONFIG)) as config:
        for name, lines in contents.items():
            with open(os.path.join(os.path.dirname(config), name), "wb") as file:
                file.writelines(lines)
