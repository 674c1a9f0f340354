"""`Phrases`, `FrozenPhrases` and their scorers."""

from ..corpus import FrozenPhrases, Phrases
from ..corpus._phrase_scores import NEGATIVE_INFINITY, npmi_scorer, original_scorer
from ..corpus._phrases import ENGLISH_CONNECTOR_WORDS

Phraser = FrozenPhrases

__all__ = [
    "ENGLISH_CONNECTOR_WORDS",
    "NEGATIVE_INFINITY",
    "FrozenPhrases",
    "Phraser",
    "Phrases",
    "npmi_scorer",
    "original_scorer",
]
