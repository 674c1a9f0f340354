"""`w2vlite.distributed.train`."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._support import import_extra, quoted, showing_progress, whole_number
from ..corpus import TaggedDocument, TaggedLineDocument, TextsCorpus, choose_tokenizer
from ..embedding import CHECKPOINT_SECONDS, Word2Vec, choose_checkpoint
from ..formats import with_portable_functions
from ._shards import new_model

MAX_REPLICAS, MAX_ROUNDS = 4096, 100_000

_REFUSED = {
    "max_vocab_size": "what it drops depends on reading in order; use max_final_vocab",
    "softmax": "it changes every row in every step",
    "callbacks": "the model is on the workers; follow the log, or read the checkpoint",
    "sentence_weights": "the client does not see the sentences",
    "sentences": "the corpus is the first argument",
    "corpus_file": "the corpus is the first argument",
}


def train(
    corpus: Any,
    client: Any = None,
    *,
    subwords: bool = False,
    replicas: int | None = None,
    rounds: int | None = None,
    tokenizer: str | Callable[[str], Iterable[str]] | None = None,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    delimiter: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    progress: bool = False,
    **settings: Any,
) -> Word2Vec:
    """Train a `Word2Vec` on a Dask cluster. The text never passes through the calling process.

    Args:
        corpus: A path, glob or URL that every worker can read, a list of these, or a Dask bag of token lists.
        client: A Dask client. The default is the current client or, if there is none, a temporary local cluster.
        subwords: Whether to train a `FastText`, which also takes `min_n`, `max_n` and `bucket`.
        replicas: How many copies of the model train side by side. The default is one for each running worker or, on
            an adaptive cluster, for each worker that it may scale up to.
        rounds: How often the replicas are merged in an epoch. Fewer rounds are faster, but give worse vectors.
        tokenizer: How lines are split, as in `TextsCorpus`, except that it cannot be "auto".
        encoding: The encoding of the files.
        text_column: For tables, the name or the number of the column that holds the text.
        delimiter: For tables, the character between columns.
        checkpoint: A file on this machine, which is saved after each epoch. Repeat the call to resume from it.
        checkpoint_every: The checkpoint is also saved after a round, once this many seconds have passed.
        progress: Whether to show a progress bar, which moves after each round.
        **settings: Any settings of `Word2Vec`. A replica uses its worker's threads, but at most `workers`.
    """
    dask = import_extra("distributed", "dask")
    from ._corpus import RemoteCorpus, at_full_size
    from ._run import train_on_cluster

    first = corpus[0] if isinstance(corpus, list | tuple) and corpus else corpus
    has_doc2vec_settings = any(name.startswith(("dm", "dbow")) for name in settings)
    if has_doc2vec_settings or isinstance(first, TaggedDocument | TaggedLineDocument):
        raise NotImplementedError("Doc2Vec cannot be trained across machines; train it on one, with workers=-1")
    settings = _check_settings({"workers": -1, "subwords": subwords, **settings})
    replicas = None if replicas is None else whole_number("replicas", replicas, 1, MAX_REPLICAS)
    rounds = None if rounds is None else whole_number("rounds", rounds, 1, MAX_ROUNDS)
    saver = choose_checkpoint(checkpoint, checkpoint_every)
    reading: dict[str, Any] = {"encoding": encoding, "text_column": text_column, "delimiter": delimiter}
    TextsCorpus(os.devnull, tokenizer=tokenizer, **reading)  # checks them
    if tokenizer == "auto":
        raise ValueError("each worker would settle tokenizer='auto' for itself; name one, such as 'words'")
    reading["tokenizer"] = tokenizer and choose_tokenizer(tokenizer, [])  # with any words that jieba was given here
    with (
        _choose_client(dask, client) as chosen,
        chosen.as_current(),
        at_full_size(chosen) as most,
        showing_progress(progress),
    ):
        remote = RemoteCorpus(chosen, corpus, with_portable_functions(reading), min(most, MAX_REPLICAS))
        return train_on_cluster(chosen, remote, settings, replicas, rounds, saver)


def _check_settings(settings: dict[str, Any]) -> dict[str, Any]:
    for name, reason in _REFUSED.items():
        value = settings.pop(name, None)
        if value is not None and not (isinstance(value, int | tuple | list) and not value):
            raise ValueError(f"{name} cannot be used across machines, as {reason}")
    model = new_model(**settings)
    if model.kernel == "gensim":
        raise ValueError("kernel='gensim' cannot be used across machines, as gensim has no such run to reproduce")
    model._checked_epochs(model.epochs)
    return settings | {"cache_dir": None}


@contextlib.contextmanager
def _choose_client(dask: Any, client: Any) -> Iterator[Any]:
    if client is None:
        with contextlib.suppress(ValueError):
            client = dask.get_client()
    if client is None:
        # One worker with all cores: threads that share a model beat replicas, and need no `__main__` guard.
        local = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with dask.LocalCluster(**local) as cluster, dask.Client(cluster, set_as_default=False) as own:
            yield own
    elif isinstance(client, dask.Client):
        yield client
    else:
        raise TypeError(f"client must be a Dask client, such as Client(address), not {quoted(client)}")
