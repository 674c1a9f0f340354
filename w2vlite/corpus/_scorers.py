"""The functions that score a pair of words as a phrase."""

import contextlib
import inspect
import math
import pickle
from collections.abc import Callable
from typing import Any

from .._support import error_of
from ..formats import MissingFunction

NEGATIVE_INFINITY = -math.inf

Scorer = Callable[..., float]


def original_scorer(
    worda_count: int, wordb_count: int, bigram_count: int, len_vocab: int, min_count: int, corpus_word_count: int
) -> float:
    """Score a pair of words with the formula of Mikolov et al. (2013)."""
    if not worda_count * wordb_count:
        return NEGATIVE_INFINITY
    return (bigram_count - min_count) / float(worda_count * wordb_count) * len_vocab


def npmi_scorer(
    worda_count: int, wordb_count: int, bigram_count: int, len_vocab: int, min_count: int, corpus_word_count: int
) -> float:
    """Score a pair by normalised pointwise mutual information (Bouma, 2009), or -inf if it is below `min_count`."""
    if bigram_count < min_count or not worda_count * wordb_count * bigram_count or bigram_count == corpus_word_count:
        return NEGATIVE_INFINITY
    first, second, both = (count / corpus_word_count for count in (worda_count, wordb_count, bigram_count))
    return math.log(both / (first * second)) / -math.log(both)


SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}
_PARAMETERS = tuple(inspect.signature(original_scorer).parameters)


class SavedScorer(MissingFunction):
    """A scorer that a file names. It is called only if it names all of a scorer's parameters, and is imported."""

    def find(self) -> Scorer | None:
        with contextlib.suppress(TypeError, ValueError):  # there is no such function, or it has no signature
            if inspect.signature(function := super().find()).parameters.keys() >= set(_PARAMETERS):
                return function
        return None

    def __call__(self, **counts: Any) -> float:
        if not (function := self.find()):
            message = (
                f"the saved scorer {self.module}.{self.name} is not defined, or does not name the parameters "
                f"{', '.join(_PARAMETERS)}; import it, or assign the function to phrases.scoring"
            )
            raise error_of(message, LookupError, AttributeError)  # gensim raises the second
        return function(**counts)


def choose_scorer(scoring: Any, threshold: float) -> Scorer:
    """Return the scoring function for `scoring`, after checking that `threshold` suits it and that it can be saved."""
    if isinstance(scoring, str):
        if scoring not in SCORERS:
            raise ValueError(f"scoring must be one of {list(SCORERS)} or a function, not {scoring!r}")
        if not (threshold > 0 if scoring == "default" else -1 <= threshold <= 1):
            bounds = "above 0" if scoring == "default" else "from -1 to 1"
            raise ValueError(f"with scoring={scoring!r}, threshold must be {bounds}, not {threshold}")
        return SCORERS[scoring]
    try:
        inspect.signature(scoring).bind(**dict.fromkeys(_PARAMETERS))
    except TypeError as error:
        raise ValueError(f"scoring must be a function of {', '.join(_PARAMETERS)}: {error}") from None
    try:
        pickle.dumps(scoring)
    except (AttributeError, pickle.PicklingError) as error:
        raise pickle.PicklingError(f"scoring must be defined at the top of a module, to be saved: {error}") from None
    return scoring
