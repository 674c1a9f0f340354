"""`w2vlite demo`."""

import time

import click

from .._support import name_of, printable
from ..corpus import TextsCorpus, stdlib_sentences
from ..embedding import Word2Vec
from . import _options as options
from ._reporting import reports

_DEMO_WORDS = ("file", "error", "integer", "thread", "king", "good", "three", "water")


@click.command()
@click.argument("corpus", required=False)
@options.encoding
@click.option("--word", "words", multiple=True, help="Show the neighbours of this word. You can give several.")
@reports
def demo(corpus: str | None, encoding: str, words: tuple[str, ...]) -> None:
    """Train word vectors, and show the speed and some nearest neighbours.

    CORPUS is a file, folder or glob with one sentence on each line. Without it, the demo trains on the docstrings and
    comments of Python's standard library.
    """
    title = printable(name_of(corpus)) if corpus else "the docstrings and comments of the standard library"
    click.echo(f"Training on {title} ...", err=True)
    sentences = TextsCorpus(corpus, encoding=encoding) if corpus else list(stdlib_sentences())
    started = time.perf_counter()
    model = Word2Vec(sentences, sg=1, workers=-1)
    seconds = time.perf_counter() - started

    tokens, wv = model.corpus_total_words or 0, model.wv
    click.echo(
        f"{tokens:,} tokens, {len(wv):,} words, {model.epochs} epochs in {seconds:.1f} s: "
        f"{tokens * model.epochs / seconds:,.0f} tokens a second\n"
    )
    for word in words or [word for word in _DEMO_WORDS if word in wv] or wv.index_to_key[len(wv) // 50 :][:5]:
        neighbours = [key for key, _ in wv.most_similar(word, topn=6)] if word in wv else ["(not in the vocabulary)"]
        click.echo(printable(f"{word:>10}  {', '.join(neighbours)}"))
