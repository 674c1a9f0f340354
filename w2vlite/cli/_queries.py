"""The commands that query word vectors: `similar`, `analogy` and `evaluate`."""

from pathlib import Path
from typing import Any

import click

from ..vectors import (
    GENSIM_ANALOGIES,
    GENSIM_RATINGS,
    KeyedVectors,
    correlate_pairs,
    evaluate_analogies,
    gensim_files,
    read_pairs,
    read_questions,
)
from . import _options as options
from ._files import find_key, open_vectors
from ._reporting import print_result, reports, table_lines

_shared = options.several(
    click.option("--topn", "-n", default=10, type=options.COUNT, help="How many words to list."),
    options.vector_decoding,
    reports,
)
Score = dict[str, Any]
_COMMONEST = 300_000


@click.command()
@options.model
@click.argument("words", nargs=-1, required=True)
@_shared
def similar(model: str, words: tuple[str, ...], topn: int, encoding: str) -> None:
    """List the nearest words to each of WORDS.

    MODEL is a model or a vector file, in any format.
    """
    wv = open_vectors(model, encoding)
    found = {word: wv.most_similar([find_key(wv, word)], topn=topn) for word in words}
    lines = [line for word, neighbours in found.items() for line in ("", *_table(f"Near {word}", neighbours))]
    print_result({word: _records(neighbours) for word, neighbours in found.items()}, *lines[1:])


@click.command()
@options.model
@click.argument("words", nargs=3, metavar="A B C")
@_shared
def analogy(model: str, words: tuple[str, str, str], topn: int, encoding: str) -> None:
    """Complete "A is to B as C is to ...".

    For example: w2vlite analogy MODEL man king woman
    """
    wv = open_vectors(model, encoding)
    a, b, c = (find_key(wv, word) for word in words)
    answers = wv.most_similar([b, c], [a], topn=topn)
    print_result(_records(answers), *_table(f"{a} : {b} = {c} : ?", answers))


def _records(neighbours: list[tuple[Any, float]]) -> list[dict[str, Any]]:
    return [{"word": word, "similarity": similarity} for word, similarity in neighbours]


def _table(title: str, neighbours: list[tuple[Any, float]]) -> list[str]:
    return table_lines([title, "Similarity"], [(str(word), similarity) for word, similarity in neighbours])


@click.command()
@options.model
@options.pairs
@click.option(
    "--analogies",
    multiple=True,
    type=options.FILE,
    help="A file of analogy questions. You can give several. The default is gensim's file.",
)
@click.option("--restrict-vocab", default=_COMMONEST, type=options.COUNT, help="Use only this many of the top words.")
@click.option("--case-insensitive/--case-sensitive", default=True, help="Whether words match in any letter case.")
@options.delimiter
@options.vector_decoding
@reports
def evaluate(model: str, pairs: Any, analogies: Any, delimiter: str | None, encoding: str, **matching: Any) -> None:
    """Score word vectors on analogies and on rated word pairs.

    Questions and pairs that contain an unknown word are left out. The output shows how many were used.
    """
    if not pairs and not analogies:
        pairs = gensim_files(*GENSIM_RATINGS)
        analogies = gensim_files(GENSIM_ANALOGIES)
    if not pairs and not analogies:
        raise click.UsageError("name a file with --pairs or --analogies, or install gensim for its own")
    wv = open_vectors(model, encoding)
    scores = [_score_pairs(wv, path, encoding, options.delimiter_of(path, delimiter), **matching) for path in pairs]
    scores += [score_analogies(wv, path, read_analogies(path, encoding), **matching) for path in analogies]
    print_result(scores, *table_of_scores(scores))


def _score_pairs(wv: KeyedVectors, path: str, encoding: str, delimiter: str, **matching: Any) -> Score:
    pairs = read_pairs(path, encoding, delimiter)
    pearson, spearman, unknown = correlate_pairs(wv, pairs, path, **matching)
    counts = {"known": round(len(pairs) * (1 - unknown / 100)), "total": len(pairs)}
    return {"file": path, "measure": "Spearman", "score": spearman[0], **counts, "pearson": pearson[0]}


def read_analogies(path: str, encoding: str) -> Any:
    """Return the sections of a file of questions, which must have some."""
    written = read_questions(path, encoding)
    if not any(questions for _, questions in written):
        raise ValueError(f"{path} holds no questions")
    return written


def score_analogies(
    wv: KeyedVectors, path: str, written: Any, restrict_vocab: int = _COMMONEST, case_insensitive: bool = True
) -> Score:
    """Return the accuracy on a file's questions, in all and by section."""
    total = sum(len(questions) for _, questions in written)
    *sections, whole = evaluate_analogies(wv, written, restrict_vocab, case_insensitive)[1]
    by_section = {section["section"]: _accuracy(section) for section in sections}
    return {"file": path, "measure": "accuracy", **_accuracy(whole), "total": total, "sections": by_section}


def _accuracy(section: dict[str, Any]) -> Score:
    known = len(section["correct"]) + len(section["incorrect"])
    return {"score": len(section["correct"]) / known if known else None, "known": known}


def table_of_scores(scores: list[Score]) -> list[str]:
    rows = [[f"{Path(s['file']).name} ({s['measure']})", s["score"], s["known"], s["total"]] for s in scores]
    return table_lines(["Set", "Score", "Known", "Of"], rows)
