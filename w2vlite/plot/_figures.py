"""What all pictures share: the figure, users' words as labels, and saving."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._support import content_suffix, import_extra, printable, quoted, writing

Path = str | os.PathLike[str]

_LONGEST_LABEL = 30


def new_figure(width: float, height: float, ax: Any, panels: int = 1) -> tuple[Any, list[Any]]:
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


def finish(figure: Any, path: Path | None, ax: Any) -> Any:
    """Save the figure if there is a path. Unless it belongs to the user, pyplot then stops tracking it."""
    if path is not None:
        if ax is None:
            import_extra("matplotlib.pyplot", "plot").close(figure)
        with writing(path) as file, quiet_about_glyphs():
            figure.savefig(file, format=picture_format(path), dpi=150)
    return figure


@contextlib.contextmanager
def quiet_about_glyphs() -> Iterator[None]:
    """Silence matplotlib's warning about each missing character, since `label_style` has already warned once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def as_label(value: Any) -> str:
    """Return a value as a label of one short line."""
    text = printable(value)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def label_style(labels: Iterable[str]) -> dict[str, Any]:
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
