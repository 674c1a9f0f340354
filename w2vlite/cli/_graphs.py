"""`w2vlite train --walks`, which trains on a graph."""

import time
from typing import Any

import click

from ..embedding import node2vec
from . import _options as options
from ._files import check_name, check_outputs, choose_format, save_as
from ._reporting import print_result

WALK_SETTINGS = ("walks_per_node", "walk_length", "p", "q", "directed", "weighted", "header", "smooth")
_SHARED_SETTINGS = """
    encoding sg vector_size window min_count max_final_vocab epochs negative hs sample alpha adaptive cbow_corrected
    seed deterministic workers checkpoint
"""

walk_options = options.several(
    click.option("--walks", is_flag=True, help="CORPUS is a table of edges: train node vectors on random walks."),
    click.option("--walks-per-node", default=10, help="The number of walks that start at each node."),
    click.option("--walk-length", default=80, help="The number of nodes in a walk."),
    click.option("--p", default=1.0, help="Above 1, walks seldom step back."),
    click.option("--q", default=1.0, help="Above 1, walks stay near the previous node. Below 1, they move away."),
    click.option("--directed", is_flag=True, help="Edges lead only from the first column to the second."),
    click.option("--weighted/--no-weighted", default=True, help="Use any weights of the edges."),
    click.option("--header/--no-header", default=None, help="Whether the first row has titles, if that is unclear."),
    click.option("--smooth/--no-smooth", default=True, help="Average each node's vector with its neighbours'."),
)


def refuse_options(names: Any, reason: str) -> None:
    """Raise an error if the user gave any of these options."""
    for option in click.get_current_context().command.params:
        if option.name in names and options.is_given(option.name):
            raise click.UsageError(f"{option.opts[0]} {reason}")


def train_on_walks(corpus: tuple[str, ...], output: str, kind: str | None, **settings: Any) -> None:
    """Only the options that were given are passed on, because `node2vec` has defaults of its own."""
    refuse_options(settings.keys() - {*WALK_SETTINGS, *_SHARED_SETTINGS.split()}, "cannot go with --walks")
    given = {name: value for name, value in settings.items() if options.is_given(name)}
    if len(corpus) > 1:
        raise click.UsageError("--walks takes one table of edges")
    if (kind := choose_format(output, kind, "--format")) == "fasttext":
        raise click.UsageError("--format fasttext cannot go with --walks")
    check_outputs([output, settings["checkpoint"]], corpus)
    check_name(settings["checkpoint"], "it is saved in w2vlite's own format, so name it .model")

    started = time.perf_counter()
    wv = node2vec(corpus[0], **given)
    seconds = time.perf_counter() - started
    save_as(wv, output, kind)
    result = {"output": output, "nodes": len(wv), "seconds": seconds}
    print_result(result, f"{len(wv):,} nodes in {seconds:.1f} s, saved to {output}")
