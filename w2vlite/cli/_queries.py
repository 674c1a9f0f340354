"""`w2vlite similar` and `w2vlite analogy`."""

from typing import Any

import click

from . import _options as options
from ._models import find_key, open_vectors
from ._printing import print_json, print_table
from ._reporting import reports

_shared = options.several(
    click.option("--topn", "-n", default=10, type=options.COUNT, help="How many words to list."),
    options.vector_decoding,
    options.as_json,
    reports,
)


@click.command()
@options.model
@click.argument("words", nargs=-1, required=True)
@_shared
def similar(model: str, words: tuple[str, ...], topn: int, encoding: str, as_json: bool) -> None:
    """List the nearest words to each of WORDS.

    MODEL is a model or a vector file, in any format.
    """
    wv = open_vectors(model, encoding)
    found = {word: wv.most_similar([find_key(wv, word)], topn=topn) for word in words}
    if as_json:
        print_json({word: _records(neighbours) for word, neighbours in found.items()})
        return
    for number, (word, neighbours) in enumerate(found.items()):
        click.echo("\n" * bool(number), nl=False)
        _print(f"Near {word}", neighbours)


@click.command()
@options.model
@click.argument("words", nargs=3, metavar="A B C")
@_shared
def analogy(model: str, words: tuple[str, str, str], topn: int, encoding: str, as_json: bool) -> None:
    """Complete "A is to B as C is to ...".

    For example: w2vlite analogy MODEL man king woman
    """
    wv = open_vectors(model, encoding)
    a, b, c = (find_key(wv, word) for word in words)
    answers = wv.most_similar([b, c], [a], topn=topn)
    if as_json:
        print_json(_records(answers))
    else:
        _print(f"{a} : {b} = {c} : ?", answers)


def _records(neighbours: list[tuple[Any, float]]) -> list[dict[str, Any]]:
    return [{"word": word, "similarity": similarity} for word, similarity in neighbours]


def _print(title: str, neighbours: list[tuple[Any, float]]) -> None:
    print_table([title, "Similarity"], [(str(word), similarity) for word, similarity in neighbours])
