"""Text files as streams of sentences."""

from ._readers import BrownCorpus, LineSentence, PathLineSentences, Text8Corpus, TextsCorpus

__all__ = ["BrownCorpus", "LineSentence", "PathLineSentences", "Text8Corpus", "TextsCorpus"]
