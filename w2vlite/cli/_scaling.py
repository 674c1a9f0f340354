"""`w2vlite scaling`."""

import tempfile
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

from .._support import thread_count
from ..corpus import TextsCorpus
from ..embedding import Word2Vec
from . import _options as options
from ._printing import print_json, print_table
from ._reporting import reports

_RANDOM_WORDS, _LINE_TOKENS = 100_000, 50


@click.command()
@click.argument("corpus", nargs=-1)
@options.encoding
@click.option("--sg/--cbow", default=False, help="Whether to time skip-gram or CBOW.")
@click.option("--vector-size", default=100, help="The number of dimensions.")
@click.option("--epochs", default=5, type=options.COUNT, help="The number of passes over the text.")
@click.option("--tokens", default=20_000_000, type=options.COUNT, help="The number of tokens in the random text.")
@options.workers
@options.as_json
@reports
def scaling(corpus: tuple[str, ...], encoding: str, tokens: int, workers: int, as_json: bool, **settings: Any) -> None:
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
    if as_json:
        print_json(rows)
        return

    def cells(seconds: float) -> list[str]:
        return [f"{seconds:.2f}", f"{rows[0]['seconds'] / seconds:.2f}x"]

    print_table(
        ["Workers", "Seconds", "Speed", "Deterministic: seconds", "Speed"],
        [[row["workers"], *cells(row["seconds"]), *cells(row["deterministic_seconds"])] for row in rows],
    )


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
