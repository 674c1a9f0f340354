"""`Word2Vec` and the corpus readers."""

from ..corpus import BrownCorpus, LineSentence, PathLineSentences, Text8Corpus, TextsCorpus
from ..embedding import Word2Vec

__all__ = ["BrownCorpus", "LineSentence", "PathLineSentences", "Text8Corpus", "TextsCorpus", "Word2Vec"]
