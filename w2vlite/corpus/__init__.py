"""Text files as streams of sentences, and the phrases in them."""

from ._pairs import skipgram_pairs
from ._phrases import FrozenPhrases, Phrases
from ._readers import BrownCorpus, LineSentence, PathLineSentences, Text8Corpus, TextsCorpus

__all__ = [
    "BrownCorpus",
    "FrozenPhrases",
    "LineSentence",
    "PathLineSentences",
    "Phrases",
    "Text8Corpus",
    "TextsCorpus",
    "skipgram_pairs",
]
