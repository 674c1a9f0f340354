"""`w2vlite compare`."""

from pathlib import Path

import click

from ..comparison import compare as measure_methods
from ..corpus import TextsCorpus
from ..vectors import GENSIM_RATINGS, gensim_files, read_pairs
from . import _options as options
from ._printing import print_json, print_table
from ._reporting import reports


@click.command()
@click.argument("corpus")
@click.option("--text-column", help="Read CORPUS as tables, and take the column of this name or number.")
@options.pairs
@options.delimiter
@options.encoding
@click.option("--min-count", default=5, type=options.COUNT, help="Drop words that occur fewer times than this.")
@click.option("--window", default=5, type=options.COUNT, help="The number of context words on each side.")
@click.option("--vector-size", default=100, type=options.COUNT, help="The dimensions of dense vectors.")
@click.option("--epochs", default=5, type=options.COUNT, help="The number of epochs. The exact softmax may get fewer.")
@click.option("--softmax-words", default=2000, type=options.COUNT, help="The vocabulary size of the exact softmax.")
@options.workers
@options.as_json
@reports
def compare(
    corpus: str,
    text_column: str | None,
    pairs: tuple[str, ...],
    delimiter: str | None,
    encoding: str,
    as_json: bool,
    **settings: int,
) -> None:
    """Compare word representations and training objectives on your text.

    CORPUS is a file, folder or glob with one sentence on each line. For each method, the table shows the time, the peak
    memory, Spearman's correlation with human similarity ratings, and the log-likelihood of a held-out word given one of
    its context words.
    """
    if not (paths := pairs or gensim_files(*GENSIM_RATINGS)):
        raise click.UsageError("name a file of rated word pairs with --pairs, or install gensim for its own")
    titles = [Path(path).stem for path in paths]
    ratings = {
        title if titles.count(title) == 1 else path: read_pairs(path, encoding, options.delimiter_of(path, delimiter))
        for title, path in zip(titles, paths, strict=True)
    }
    rows = measure_methods(TextsCorpus(corpus, encoding=encoding, text_column=text_column), ratings, **settings)
    if as_json:
        print_json(rows)
        return
    print_table(
        ["Method", "Words", "Epochs", "Seconds", "Peak MB", *ratings, "Log-likelihood"],
        [
            [
                *(row["method"], row["words"], row["epochs"], f"{row['seconds']:.1f}"),
                *(row["peak_mb"] and round(row["peak_mb"]), *row["spearman"].values(), row["log_likelihood"]),
            ]
            for row in rows
        ],
    )
    click.echo()
    for words, known in {row["words"]: row["pairs"] for row in rows}.items():
        shares = ", ".join(f"{known[title]:,} of {len(rated):,}" for title, rated in ratings.items())
        click.echo(f"Rated pairs among the {words:,} words: {shares}.")
