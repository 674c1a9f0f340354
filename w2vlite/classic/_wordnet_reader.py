"""NLTK's reader, fitted to English alone. Importing this needs NLTK."""

import io
import warnings
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

_LEXICOGRAPHER_FILES = 45


class EnglishReader(WordNetCorpusReader):
    """A reader that does not need `lexnames` and `index.sense`, which Debian's copy of WordNet lacks."""

    def open(self, file: str) -> Any:
        """Open a file of the database. `lexnames` is made up, because the names in it are never shown."""
        if file == "lexnames":
            return io.StringIO("".join(f"{number} file{number} 0\n" for number in range(_LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping between WordNet's versions, which only other languages need."""

    def lineage(self, word: str) -> tuple[str, ...]:
        """Return the part of speech, and the synsets from the top down to the word's commonest meaning."""
        lemmas = []
        for pos in "nvar":
            if form := self.morphy(word.lower(), pos):
                lemmas += [lemma for lemma in self.synsets(form, pos)[0].lemmas() if lemma.name().lower() == form][:1]
        if not lemmas:
            return ()
        # The most frequent lemma wins, or "was" would be the plural of WA, a state.
        synset, names = (max(lemmas, key=self.lemma_count) if lemmas[1:] else lemmas[0]).synset(), []
        while synset.name() not in names:
            names.append(synset.name())
            parents = synset.similar_tos() if synset.pos() == "s" else synset.hypernyms() + synset.instance_hypernyms()
            synset = min(parents, default=synset)
        return (synset.pos(), *reversed(names))


def open_database(path: str) -> EnglishReader:
    """Return a reader for a folder, or for the zip file that NLTK's downloader leaves."""
    if path not in nltk.data.path:
        nltk.data.path.append(path)  # NLTK reads only from the places on this list
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        try:
            return EnglishReader(f"{path}/wordnet/" if path.endswith(".zip") else path, None)
        except (WordNetError, IndexError, StopIteration) as error:
            raise ValueError(f"{path} is not a whole WordNet database: {error}") from error
