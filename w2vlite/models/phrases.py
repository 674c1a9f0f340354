"""`Phrases`, `FrozenPhrases` and their scorers."""

from ..corpus import ENGLISH_CONNECTOR_WORDS, NEGATIVE_INFINITY, FrozenPhrases, Phrases, npmi_scorer, original_scorer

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
