"""Scoring vectors against analogy questions, human ratings of similarity, and sessions."""

import csv
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .._support import (
    Source,
    as_list,
    grouper,
    is_missing,
    name_of,
    one_of,
    only_column,
    plain_value,
    quoted,
    read_lines,
    whole_number,
)
from ._exact_search import Search, cosmul, unused_rows
from ._linalg import divide_by_norms, row_norms
from ._queries import Vectors

logger = logging.getLogger(__name__)

Question = tuple[str, ...]  # a is to b as c is to d
Questions = list[tuple[str, list[Question]]]  # by section
Section = dict[str, Any]

GENSIM_RATINGS, GENSIM_ANALOGIES = ("wordsim353.tsv", "simlex999.txt"), "questions-words.txt"

_TRIES = 5  # neighbours to look through for one that is not a word of the question
_SCORES_AT_ONCE = 1 << 25
_PAIRS_AT_ONCE = 1 << 18

_ANALOGY_SCORES: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "most_similar": lambda a, b, c: b - a + c,
    "most_similar_cosmul": lambda a, b, c: cosmul([b, c], [a]),
}


def gensim_files(*names: str) -> list[str]:
    """Return the paths of these evaluation sets in an installed gensim, without importing it."""
    spec = find_spec("gensim")
    paths = [Path(spec.origin).parent / "test" / "test_data" / name for name in names] if spec and spec.origin else []
    return [str(path) for path in paths if path.is_file()]


class _Lexicon:
    """Maps spellings to rows. If several spellings are the same apart from case, the first row wins."""

    def __init__(self, vectors: Vectors, restrict_vocab: int | None, case_insensitive: bool) -> None:
        self.fold = str.upper if case_insensitive else str
        with vectors._key_table.held():
            search, self.keys = Search(vectors, restrict_vocab), vectors._key_table.index_to_key
            filled = vectors._key_table.filled_rows()
        self.size, self.dtype = len(search.rows), search.dtype
        self.matrix = search.vectors[: self.size]
        self.spellings = {row: self.fold(str(self.keys[row])) for row in filled[filled < self.size].tolist()}
        self.rows = {spelling: row for row, spelling in reversed(self.spellings.items())}
        self.reserved = np.setdiff1d(np.arange(self.size), filled, assume_unique=True)


def read_questions(source: Source, encoding: str) -> Questions:
    """Return a file's sections, each with its questions."""
    sections: Questions = []
    for number, line in enumerate(read_lines(source, encoding), 1):
        words = line.split()
        if words[:1] == [":"]:
            sections.append((line.strip()[1:].strip(), []))
        elif words and not sections:
            raise ValueError(f"{name_of(source)}, line {number}: expected a section header, such as ': capitals'")
        elif len(words) == 4:
            sections[-1][1].append(tuple(words))
        elif words:
            logger.warning("%s, line %i: skipped, as it does not hold four words", name_of(source), number)
    if not any(questions for _, questions in sections):
        logger.warning("%s holds no questions", name_of(source))
    return sections


def _runs(questions: list[Question], most_words: int) -> Iterator[tuple[list[str], list[Question]]]:
    """Group questions so that each group asks about few distinct words."""
    words: dict[str, None] = {}
    run: list[Question] = []
    for question in questions:
        if run and len(words) + 3 > most_words:
            yield list(words), run
            words, run = {}, []
        words.update(dict.fromkeys(question[:3]))
        run.append(question)
    if run:
        yield list(words), run


def _answer(vectors: Vectors, lexicon: _Lexicon, questions: list[Question], method: Any) -> dict[Question, Any]:
    """Answer analogy questions. They share many words, so each word's cosines are computed only once."""
    answers: dict[Question, Any] = {}
    norms = row_norms(lexicon.matrix)
    faulty = np.flatnonzero(~np.isfinite(norms))
    for words, run in _runs(questions, _SCORES_AT_ONCE // max(lexicon.size, 1)):
        units = np.array([vectors.get_vector(lexicon.keys[lexicon.rows[word]], True) for word in words], lexicon.dtype)
        with np.errstate(invalid="ignore"):
            cosines = dict(zip(words, divide_by_norms(units @ lexicon.matrix.T, norms), strict=True))
        for question in run:
            if callable(method):  # like KeyedVectors.most_similar, as gensim 3.8 took it
                a, b, c = (lexicon.keys[lexicon.rows[word]] for word in question[:3])
                scores = np.array(method(vectors, positive=[b, c], negative=[a], topn=None))[: lexicon.size]
            else:
                scores = _ANALOGY_SCORES[method](*(cosines[word] for word in question[:3]))
            scores[[lexicon.rows[word] for word in question[:3]]] = scores[lexicon.reserved] = scores[faulty] = -np.inf
            answers[question] = None
            for _ in range(_TRIES):
                best = int(scores.argmax())
                if not scores[best] > -np.inf:
                    break
                answers[question], scores[best] = lexicon.spellings[best], -np.inf
                if answers[question] not in question[:3]:
                    break
    return answers


def log_accuracy(section: Section) -> float:
    """Log and return the share of a section's questions that were answered correctly."""
    correct, asked = len(section["correct"]), len(section["correct"]) + len(section["incorrect"])
    if asked:
        logger.info("%s: %.1f%% (%i/%i)", section["section"], 100 * correct / asked, correct, asked)
    return correct / asked if asked else 0.0


def evaluate_analogies(
    vectors: Vectors,
    written: Questions,
    restrict_vocab: int | None,
    case_insensitive: bool,
    dummy4unknown: bool = False,
    method: Any = "most_similar",
) -> tuple[float, list[Section]]:
    """See `KeyedVectors.evaluate_word_analogies`."""
    if not callable(method):
        one_of("similarity_function", method, _ANALOGY_SCORES)
    lexicon = _Lexicon(vectors, restrict_vocab, case_insensitive)
    sections = [(name, [tuple(map(lexicon.fold, q)) for q in questions]) for name, questions in written]
    known = [q for _, questions in sections for q in questions if all(word in lexicon.rows for word in q)]
    answers = _answer(vectors, lexicon, known, method)

    def mark(name: str, questions: list[Question]) -> Section:
        asked = questions if dummy4unknown else [q for q in questions if q in answers]
        return {
            "section": name,
            "correct": [q for q in asked if answers.get(q) == q[3]],
            "incorrect": [q for q in asked if answers.get(q) != q[3]],
        }

    everything = [question for _, questions in sections for question in questions]
    logger.info("%i of %i questions have an unknown word", len(everything) - len(known), len(everything))
    results = [*(mark(*section) for section in sections), mark("Total accuracy", everything)]
    accuracies = [log_accuracy(section) for section in results]
    return accuracies[-1], results


def _is_finite_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _fields(line: str, delimiter: str) -> list[str]:
    # Spreadsheets quote. Between tabs a quotation mark may be a word, unless the rating too is quoted.
    may_quote = delimiter in (",", ";") or (delimiter == "\t" and line.endswith('"'))
    fields = next(csv.reader([line], delimiter=delimiter), []) if may_quote else line.split(delimiter)
    return [field.strip() for field in fields if field.strip()]


def read_pairs(source: Source, encoding: str, delimiter: str) -> list[tuple[str, str, float]]:
    """Return a file's pairs of words, with their ratings."""
    pairs, skipped, name = list[tuple[str, str, float]](), list[tuple[int, int, str]](), name_of(source)
    for number, line in enumerate(map(str.strip, read_lines(source, encoding)), 1):
        fields = _fields(line, delimiter)
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) == 3 and _is_finite_number(fields[2]):
            pairs.append((fields[0], fields[1], float(fields[2])))
        else:
            is_header = not (pairs or skipped or fields[-1][-1].isdigit())
            skipped.append((logging.INFO if is_header else logging.WARNING, number, line[:60]))
    if not pairs:
        example = f"; line {skipped[-1][1]} is {skipped[-1][2]!r}" if skipped else ""
        raise ValueError(f"no line of {name} is two words and a rating, separated by delimiter={delimiter!r}{example}")
    for level, number, _ in skipped:
        logger.log(level, "%s, line %i: skipped, as it is not two words and a rating", name, number)
    return pairs


def log_word_pairs(pearson: Any, spearman: Any, oov: float, pairs: Any) -> None:
    """Log the result of `evaluate_word_pairs`."""
    logger.info("%s: Pearson %.4f, Spearman %.4f, %.1f%% of pairs unknown", pairs, pearson[0], spearman[0], oov)


def correlate_pairs(
    vectors: Any,
    pairs: list[tuple[str, str, float]],
    name: str,
    restrict_vocab: int | None,
    case_insensitive: bool,
    dummy4unknown: bool = False,
) -> tuple[Any, Any, float]:
    """See `KeyedVectors.evaluate_word_pairs`. The pairs are those of the file `name`."""
    from scipy import stats  # slow to import

    lexicon = _Lexicon(vectors, restrict_vocab, case_insensitive)
    ratings, similarities, unknown = [], [], 0
    for *words, rating in pairs:
        rows = [lexicon.rows.get(lexicon.fold(word), -1) for word in words]
        unknown += -1 in rows
        if -1 not in rows or dummy4unknown:
            ratings.append(rating)
            similarities.append(0.0 if -1 in rows else vectors.similarity(*(lexicon.keys[row] for row in rows)))
    if len(ratings) < 2:
        raise ValueError(f"only {len(ratings)} of the {len(pairs)} pairs in {name} have two known words")
    result = stats.pearsonr(ratings, similarities), stats.spearmanr(ratings, similarities), 100 * unknown / len(pairs)
    log_word_pairs(*result, name)
    return result


def evaluate_sessions(vectors: Any, sessions: Iterable[Any], topn: int, history: str, indexer: Any) -> dict[str, float]:
    """See `KeyedVectors.evaluate_sessions`."""
    topn, first = whole_number("topn", topn, 1), -2 if one_of("history", history, ("last", "all")) == "last" else 0

    def answers() -> Iterator[tuple[list[Any], Any]]:
        long_enough = (items for items in list_sessions(sessions) if len(items) > 1)
        for group in grouper(long_enough, _PAIRS_AT_ONCE // topn + 1):
            for item in {type(item): item for items in group for item in items[first:]}.values():
                vectors._key_table.check_key_type("a session", item)
            histories = [items[first:-1] for items in group]
            found = vectors.most_similar_batch(histories, topn=topn, ignore_missing=True, indexer=indexer)
            yield from (([key for key, _ in pairs], items[-1]) for pairs, items in zip(found, group, strict=True))

    return score_answers(answers(), max(len(vectors._key_table.rows) - len(unused_rows(vectors)), 1))


def score_answers(answers: Iterable[tuple[list[Any], Any]], catalogue: int) -> dict[str, float]:
    """Score lists of recommended keys, each beside the key that was wanted. `catalogue` is the number of all keys."""
    ranks, recommended = [], set()
    for keys, wanted in answers:
        recommended.update(keys)
        ranks.append(1 / (keys.index(wanted) + 1) if wanted in keys else 0)
    if not ranks:
        raise ValueError("no session has two items, so there is nothing to predict")
    hit_rate = sum(map(bool, ranks)) / len(ranks)
    return {"hit_rate": hit_rate, "mrr": sum(ranks) / len(ranks), "coverage": len(recommended) / catalogue}


def list_sessions(sessions: Any) -> Iterator[list[Any]]:
    """Yield each session as a list. One that pandas has as missing is empty."""
    for given in sessions.values() if isinstance(sessions, Mapping) else only_column("sessions", sessions):
        if is_missing(session := plain_value(given)):
            session = []
        if isinstance(session, str | bytes) or not isinstance(session, Iterable):
            raise TypeError(f"each session must be a list of items, not {quoted(session)}")
        yield as_list(session)
