"""Representations that need no network: counts as SciPy's sparse arrays, WordNet, and means of word vectors."""

from typing import TYPE_CHECKING, Any

from ._wordnet import Synset, WordNet, find_database

if TYPE_CHECKING:
    from ._cooccurrence import Cooccurrence
    from ._counter import OneHot, Tfidf
    from ._document_vectors import DocumentVectors

__all__ = ["Cooccurrence", "DocumentVectors", "OneHot", "Synset", "Tfidf", "WordNet"]


def import_estimators() -> None:
    """Import the estimators. That waits for their first use, because Word2Vec needs WordNet but not scikit-learn."""
    from ._cooccurrence import Cooccurrence
    from ._counter import OneHot, Tfidf
    from ._document_vectors import DocumentVectors

    globals().update(Cooccurrence=Cooccurrence, DocumentVectors=DocumentVectors, OneHot=OneHot, Tfidf=Tfidf)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_estimators()
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
