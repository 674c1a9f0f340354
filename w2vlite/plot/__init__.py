"""Plots, as matplotlib figures. Everything here except `export_projector` needs the extra "plot".

If you pass `path`, a function also saves its figure, in the format that the suffix names. If you pass `ax`, it draws on
that Axes and makes no new figure.
"""

import sys

from ._figures import picture_format
from ._networks import confusion_matrix, explanation, gradient_norms, training_curves
from ._vectors import FILES, export_projector, word_map

__all__ = ["confusion_matrix", "explanation", "export_projector", "gradient_norms", "training_curves", "word_map"]
