"""Plots, as matplotlib figures. Everything here except `export_projector` needs the extra "plot".

If you pass `path`, a function also saves its figure, in the format that the suffix names. If you pass `ax`, it draws on
that Axes and makes no new figure.
"""

from ._confusion import confusion_matrix
from ._explanation import explanation
from ._figures import picture_format
from ._learning import gradient_norms, training_curves
from ._projector import FILES, export_projector
from ._word_map import word_map

__all__ = ["confusion_matrix", "explanation", "export_projector", "gradient_norms", "training_curves", "word_map"]
