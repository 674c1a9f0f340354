"""Pictures, as matplotlib figures. All but `export_projector` need the extra "plot".

Given a `path`, each also saves its figure, in the format that the suffix names.
"""

from ._confusion import confusion_matrix
from ._figures import picture_format
from ._learning import gradient_norms, training_curves
from ._projector import FILES, export_projector
from ._word_map import word_map

__all__ = ["confusion_matrix", "export_projector", "gradient_norms", "training_curves", "word_map"]
