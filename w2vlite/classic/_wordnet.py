"""WordNet, the lexical database of English."""

import errno
import math
import os
from dataclasses import dataclass, field
from typing import Any

from .._support import import_extra, local_path, one_of, quoted

_DEBIAN_FOLDER = "/usr/share/wordnet"
_PARTS_OF_SPEECH = ("n", "v", "a", "r")
_MOST_STEPS, _NOUN_DEPTH = 3, 19
# The measures for words that have no hierarchy. "wup" takes the ancestor's depth to be 1, and "lch" uses the nouns'.
_BY_STEPS = {
    "path": lambda steps: 1 / (1 + steps),
    "wup": lambda steps: 2 / (2 + steps),
    "lch": lambda steps: math.log(2 * _NOUN_DEPTH / (1 + steps)),
}
_HOW_TO_GET_IT = "get it with `python -m nltk.downloader wordnet` or `apt install wordnet-base`"


def find_database(path: Any) -> str:
    """Return the folder or zip file that holds WordNet."""
    nltk = import_extra("nltk", "wordnet")
    if path := path or os.environ.get("WNSEARCHDIR"):
        places = [local_path(path), os.path.join(local_path(path), "dict")]
    else:
        names = ("wordnet", "wordnet.zip")
        places = [*(os.path.join(root, "corpora", name) for root in nltk.data.path for name in names), _DEBIAN_FOLDER]
    for place in places:
        if os.path.isfile(place if place.endswith(".zip") else os.path.join(place, "data.noun")):
            return os.path.abspath(place)
    if path:
        raise FileNotFoundError(errno.ENOENT, f"WordNet's data.noun is not here; {_HOW_TO_GET_IT}", places[0])
    raise FileNotFoundError(f"WordNet is not installed; {_HOW_TO_GET_IT}, or name its folder in WNSEARCHDIR")


def _pos_of(synset: Any) -> str:
    return synset.pos().replace("s", "a")  # a satellite is an adjective too


def _similarity(first: Any, second: Any, measure: str) -> float | None:
    if first.pos() in "nv":
        return getattr(first, f"{measure}_similarity")(second)
    near = [{first}, {second}]  # from both ends, because "see also" often points only one way
    for steps in range(_MOST_STEPS + 1):
        if second in near[0] or first in near[1]:
            return _BY_STEPS[measure](steps)
        near = [{other for each in side for other in each.similar_tos() + each.also_sees()} for side in near]
    return None


def _related(doc: str, *relations: str) -> Any:
    def follow(synset: "Synset") -> list["Synset"]:
        found = {other for relation in relations for other in getattr(synset._source, relation)()}
        return [Synset._of(other) for other in sorted(found)]

    return property(follow, doc=doc)


@dataclass(frozen=True)
class Synset:
    """One meaning of a word in WordNet, which is a set of synonyms.

    Attributes:
        name: The synset's name, such as "dog.n.01".
        pos: The part of speech: "n" (noun), "v" (verb), "a" (adjective) or "r" (adverb).
        definition: The dictionary definition.
        lemmas: The words that have this meaning, with underscores in place of spaces.
        examples: Example phrases.
    """

    name: str
    pos: str = field(repr=False)
    definition: str
    lemmas: list[str] = field(repr=False, compare=False)
    examples: list[str] = field(repr=False, compare=False)
    _source: Any = field(repr=False, compare=False)

    __module__ = "w2vlite.classic"
    hypernyms = _related("What this is a kind or an instance of.", "hypernyms", "instance_hypernyms")
    hyponyms = _related("Its kinds and instances.", "hyponyms", "instance_hyponyms")
    holonyms = _related("The wholes that it is in.", "part_holonyms", "member_holonyms", "substance_holonyms")
    meronyms = _related("Its parts, members and substances.", "part_meronyms", "member_meronyms", "substance_meronyms")

    @classmethod
    def _of(cls, source: Any) -> "Synset":
        words, examples = list(source.lemma_names()), list(source.examples())
        return cls(source.name(), _pos_of(source), source.definition(), words, examples, source)


class WordNet:
    """Looks up words in WordNet, Princeton's lexical database of English. It needs the extra "wordnet".

    Words may be inflected, and in any letter case.

    Args:
        path: The database's folder or zip file. The default is the environment variable WNSEARCHDIR, or else the place
            where NLTK's downloader or Debian's wordnet-base puts it.
    """

    __module__ = "w2vlite.classic"

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = find_database(path)
        from ._wordnet_reader import open_database

        self._reader = open_database(self.path)

    def __contains__(self, word: Any) -> bool:
        return isinstance(word, str) and bool(self._senses(word, None))

    def synsets(self, word: str, pos: str | None = None) -> list[Synset]:
        """Return a word's meanings, or only those whose part of speech `pos` is "n", "v", "a" or "r".

        Nouns come first, then verbs, adjectives and adverbs. Within each group, the most common meaning is first.
        """
        return list(map(Synset._of, self._senses(word, pos)))

    def similarity(self, first: str | Synset, second: str | Synset, measure: str = "path") -> float:
        """Return the similarity of two words' closest meanings that share a part of speech, or 0 if none do.

        The measure "path" is 1 / (1 + the number of steps between the meanings in the hierarchy). "wup" (Wu and Palmer)
        uses the depth of their common ancestor, and "lch" is Leacock and Chodorow's measure. A word that is not in
        WordNet raises KeyError.

        Adjectives and adverbs have no hierarchy. For them, a step is a "similar to" or "see also" link, and meanings
        that are more than three steps apart score 0.
        """
        one_of("measure", measure, _BY_STEPS)
        senses = [[word._source] if isinstance(word, Synset) else self._senses(word, None) for word in (first, second)]
        if not all(senses):
            raise KeyError(f"{second if senses[0] else first!r} is not in WordNet")
        scores = (_similarity(a, b, measure) for a in senses[0] for b in senses[1] if _pos_of(a) == _pos_of(b))
        return float(max(filter(None, scores), default=0))

    def _senses(self, word: str, pos: str | None) -> list[Any]:
        if not isinstance(word, str):
            raise TypeError(f"a word must be a string, not {quoted(word)}")
        pos = None if pos is None else one_of("pos", "a" if pos == "s" else pos, _PARTS_OF_SPEECH)
        return list(dict.fromkeys(self._reader.synsets("_".join(word.split()), pos)))

    def _lineages(self, words: list[Any]) -> list[tuple[str, ...]]:
        """Return each word's path from the root to its most common meaning. It is empty for an unknown word."""
        return [self._reader.lineage(word) if isinstance(word, str) else () for word in words]
