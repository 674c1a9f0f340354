"""The commands that measure speed and quality: `demo`, `scaling`, `compare` and `evaluate`."""

import tempfile
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

from .. import vectors
from .._support import content_suffix, name_of, printable, thread_count
from ..comparison import compare as measure_methods
from ..corpus import TextsCorpus, stdlib_sentences
from ..embedding import Word2Vec
from . import _options as options
from ._files import open_vectors
from ._reporting import print_result, reports, shows_progress, table_lines

Score = dict[str, Any]

_COMMONEST = 300_000
_DEMO_WORDS = ("file", "error", "integer", "thread", "king", "good", "three")
_RANDOM_WORDS, _LINE_TOKENS = 100_000, 50
_pairs = click.option(
    "--pairs",
    multiple=True,
    type=options.FILE,
    help="A file with two words and a rating on each line. You can give several. The default is gensim's files.",
)
_delimiter = click.option("--delimiter", help="The delimiter in --pairs. The default is a tab, or a comma in .csv.")


@click.command()
@click.argument("corpus", required=False)
@options.encoding
@click.option("--word", "words", multiple=True, help="Show the neighbours of this word. You can give several.")
@shows_progress
def demo(corpus: str | None, encoding: str, words: tuple[str, ...]) -> None:
    """Train word vectors, and show the speed and some nearest neighbours.

    CORPUS is a file, folder or glob with one sentence on each line. Without it, the demo trains on the docstrings and
    comments of Python's standard library.
    """
    title = printable(name_of(corpus)) if corpus else "the docstrings and comments of the standard library"
    click.echo(f"Training on {title} ...", err=True)
    sentences = TextsCorpus(corpus, encoding=encoding) if corpus else list(stdlib_sentences())
    started = time.perf_counter()
    model = Word2Vec(sentences, workers=-1)
    seconds = time.perf_counter() - started

    tokens, wv = model.corpus_total_words or 0, model.wv
    click.echo(
        f"{tokens:,} tokens, {len(wv):,} words, {model.epochs} epochs in {seconds:.1f} s: "
        f"{tokens * model.epochs / seconds:,.0f} tokens a second\n"
    )
    for word in words or [word for word in _DEMO_WORDS if word in wv] or wv.index_to_key[len(wv) // 50 :][:5]:
        neighbours = [key for key, _ in wv.most_similar(word, topn=6)] if word in wv else ["(not in the vocabulary)"]
        click.echo(printable(f"{word:>10}  {', '.join(neighbours)}"))


@click.command()
@click.argument("corpus", nargs=-1)
@options.encoding
@click.option("--sg/--cbow", default=False, help="Whether to time skip-gram or CBOW.")
@click.option("--vector-size", default=100, help="The number of dimensions.")
@click.option("--epochs", default=5, type=options.COUNT, help="The number of passes over the text.")
@click.option("--tokens", default=20_000_000, type=options.COUNT, help="The number of tokens in the random text.")
@options.workers
@reports
def scaling(corpus: tuple[str, ...], encoding: str, tokens: int, workers: int, **settings: Any) -> None:
    """Measure how training speed grows with the number of threads.

    This times a whole job, including the vocabulary, with 1, 2, 4 ... workers, in both the default and the
    deterministic mode. CORPUS is as for `train`. Without it, the text is random words whose frequencies follow Zipf's
    law.
    """
    most = thread_count(Word2Vec(workers=workers, **settings).workers)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        text = TextsCorpus(corpus or _write_random_text(Path(folder, "text.txt"), tokens), encoding=encoding)
        for threads in sorted({most, *(2**power for power in range(most.bit_length()))}):
            click.echo(f"Training with workers={threads} ...", err=True)
            seconds = _time(text, workers=threads, **settings)
            in_rounds = _time(text, workers=threads, deterministic=True, **settings) if threads > 1 else seconds
            rows.append({"workers": threads, "seconds": seconds, "deterministic_seconds": in_rounds})

    def cells(seconds: float) -> list[str]:
        return [f"{seconds:.2f}", f"{rows[0]['seconds'] / seconds:.2f}x"]

    table = [[row["workers"], *cells(row["seconds"]), *cells(row["deterministic_seconds"])] for row in rows]
    print_result(rows, *table_lines(["Workers", "Seconds", "Speed", "Deterministic: seconds", "Speed"], table))


def _write_random_text(path: Path, tokens: int) -> Path:
    rng, words = np.random.default_rng(0), np.array([f"w{rank}" for rank in range(_RANDOM_WORDS)], object)
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, tokens, _LINE_TOKENS):
            ranks = (_RANDOM_WORDS ** rng.random(min(_LINE_TOKENS, tokens - start))).astype(int)
            print(" ".join(words[ranks]), file=file)
    return path


def _time(text: TextsCorpus, **settings: Any) -> float:
    started = time.perf_counter()
    Word2Vec(text, **settings)
    return time.perf_counter() - started


@click.command()
@click.argument("corpus")
@click.option("--text-column", help="Read CORPUS as tables, and take the column of this name or number.")
@_pairs
@_delimiter
@options.encoding
@click.option("--min-count", default=5, type=options.COUNT, help="Drop words that occur fewer times than this.")
@click.option("--window", default=5, type=options.COUNT, help="The number of context words on each side.")
@click.option("--vector-size", default=100, type=options.COUNT, help="The dimensions of dense vectors.")
@click.option("--epochs", default=5, type=options.COUNT, help="The number of epochs. The exact softmax may get fewer.")
@click.option("--softmax-words", default=2000, type=options.COUNT, help="The vocabulary size of the exact softmax.")
@options.workers
@reports
def compare(corpus: str, text_column: Any, pairs: Any, delimiter: str | None, encoding: str, **settings: int) -> None:
    """Compare word representations and training objectives on your text.

    CORPUS is a file, folder or glob with one sentence on each line. For each method, the table shows the time, the peak
    memory, Spearman's correlation with human similarity ratings, and the log-likelihood of a held-out word given one of
    its context words.
    """
    if not (paths := pairs or vectors.gensim_files(*vectors.GENSIM_RATINGS)):
        raise click.UsageError("name a file of rated word pairs with --pairs, or install gensim for its own")
    titles = [Path(path).stem for path in paths]
    ratings = {
        title if titles.count(title) == 1 else path: _read_pairs(path, encoding, delimiter)
        for title, path in zip(titles, paths, strict=True)
    }
    rows = measure_methods(TextsCorpus(corpus, encoding=encoding, text_column=text_column), ratings, **settings)

    def cells(row: dict[str, Any]) -> list[Any]:
        costs = [row["words"], row["epochs"], f"{row['seconds']:.1f}", row["peak_mb"] and round(row["peak_mb"])]
        return [row["method"], *costs, *row["spearman"].values(), row["log_likelihood"]]

    header, notes = ["Method", "Words", "Epochs", "Seconds", "Peak MB", *ratings, "Log-likelihood"], []
    for words, known in {row["words"]: row["pairs"] for row in rows}.items():
        shares = ", ".join(f"{known[title]:,} of {len(rated):,}" for title, rated in ratings.items())
        notes.append(f"Rated pairs among the {words:,} words: {shares}.")
    print_result(rows, *table_lines(header, map(cells, rows)), "", *notes)


def _read_pairs(path: str, encoding: str, delimiter: str | None) -> list[tuple[str, str, float]]:
    usual = "," if content_suffix(path) == ".csv" else "\t"
    return vectors.read_pairs(path, encoding, delimiter.replace("\\t", "\t") if delimiter else usual)


@click.command()
@options.model
@_pairs
@click.option(
    "--analogies",
    multiple=True,
    type=options.FILE,
    help="A file of analogy questions. You can give several. The default is gensim's file.",
)
@click.option("--restrict-vocab", default=_COMMONEST, type=options.COUNT, help="Use only this many of the top words.")
@click.option("--case-insensitive/--case-sensitive", default=True, help="Whether words match in any letter case.")
@_delimiter
@options.vector_decoding
@reports
def evaluate(model: str, pairs: Any, analogies: Any, delimiter: str | None, encoding: str, **matching: Any) -> None:
    """Score word vectors on analogies and on rated word pairs.

    Questions and pairs that contain an unknown word are left out. The output shows how many were used.
    """
    if not pairs and not analogies:
        pairs = vectors.gensim_files(*vectors.GENSIM_RATINGS)
        analogies = vectors.gensim_files(vectors.GENSIM_ANALOGIES)
    if not pairs and not analogies:
        raise click.UsageError("name a file with --pairs or --analogies, or install gensim for its own")
    wv = open_vectors(model, encoding)
    scores = [_score_pairs(wv, path, _read_pairs(path, encoding, delimiter), **matching) for path in pairs]
    scores += [score_analogies(wv, path, read_analogies(path, encoding), **matching) for path in analogies]
    print_result(scores, *table_of_scores(scores))


def _score_pairs(wv: vectors.KeyedVectors, path: str, pairs: list[Any], **matching: Any) -> Score:
    pearson, spearman, unknown = vectors.correlate_pairs(wv, pairs, path, **matching)
    counts = {"known": round(len(pairs) * (1 - unknown / 100)), "total": len(pairs)}
    return {"file": path, "measure": "Spearman", "score": spearman[0], **counts, "pearson": pearson[0]}


def read_analogies(path: str, encoding: str) -> Any:
    """Return the sections of a file of questions, which must have some."""
    written = vectors.read_questions(path, encoding)
    if not any(questions for _, questions in written):
        raise ValueError(f"{path} holds no questions")
    return written


def score_analogies(
    wv: vectors.KeyedVectors, path: str, written: Any, restrict_vocab: int = _COMMONEST, case_insensitive: bool = True
) -> Score:
    """Return the accuracy on a file's questions, in all and by section."""
    total = sum(len(questions) for _, questions in written)
    *sections, whole = vectors.evaluate_analogies(wv, written, restrict_vocab, case_insensitive)[1]
    by_section = {section["section"]: _accuracy(section) for section in sections}
    return {"file": path, "measure": "accuracy", **_accuracy(whole), "total": total, "sections": by_section}


def _accuracy(section: dict[str, Any]) -> Score:
    known = len(section["correct"]) + len(section["incorrect"])
    return {"score": len(section["correct"]) / known if known else None, "known": known}


def table_of_scores(scores: list[Score]) -> list[str]:
    rows = [[f"{Path(s['file']).name} ({s['measure']})", s["score"], s["known"], s["total"]] for s in scores]
    return table_lines(["Set", "Score", "Known", "Of"], rows)
