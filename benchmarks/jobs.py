"""Training jobs. Each runs in a fresh process, so that its peak memory is its own."""

import importlib
import logging
import multiprocessing
import os
import re
import resource
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_state: dict[str, Any] = {}


@dataclass(frozen=True)
class Job:
    """One library training on one corpus, which it gets as a "file", a "reader", a "list" or an "iterable"."""

    library: str
    corpus: Path
    settings: dict[str, Any]
    source: str = "file"
    environment: dict[str, str] = field(default_factory=dict)
    installed_in: Path | None = None  # another build of the library
    model: str = "Word2Vec"


class UserCorpus:
    """The kind of iterable that users write: it tokenizes in Python, on every pass."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __iter__(self) -> Any:
        with self.path.open(encoding="utf-8") as lines:
            yield from (re.findall(r"\S+", line.lower()) for line in lines)


def write_prefix(corpus: Path, tokens: int) -> Path:
    """Copy the corpus's first sentences, up to about that many tokens, into a file beside it."""
    from w2vlite.corpus import LineSentence

    path = corpus.with_name(f"first-{tokens}.txt")
    with path.open("w", encoding="utf-8") as file:
        for sentence in LineSentence(corpus):
            file.write(" ".join(sentence) + "\n")
            if (tokens := tokens - len(sentence)) <= 0:
                break
    return path


def write_share(corpus: Path, parts: int) -> Path:
    """Copy the first of so many equal parts of the corpus's lines into a file beside it."""
    lines, path = corpus.read_bytes().splitlines(keepends=True), corpus.with_name(f"one-in-{parts}.txt")
    path.write_bytes(b"".join(lines[: len(lines) // parts]))
    return path


def gensim_data(name: str) -> Path:
    """A file that ships with gensim, found without importing it."""
    return Path(find_spec("gensim").origin).parent / "test" / "test_data" / name


def fresh_process() -> ProcessPoolExecutor:
    """Return a pool of one new process, which inherits none of this one's memory."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a new process, and return its result."""
    with fresh_process() as pool:
        return pool.submit(function, *arguments).result()


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Return the seconds that a call takes, and its result."""
    started, result = time.perf_counter(), call()
    return time.perf_counter() - started, result


def take_turns(calls: dict[str, Callable[[], Any]], rounds: int = 5) -> dict[str, float]:
    """Return each call's median seconds. They take turns, so that a slow spell of the machine affects all alike."""
    turns = [{name: _seconds_from_idle(call) for name, call in calls.items()} for _ in range(rounds)]
    return {name: statistics.median(turn[name] for turn in turns) for name in calls}


def _seconds_from_idle(call: Callable[[], Any]) -> float:
    """The threads of ONNX Runtime, OpenMP and BLAS spin after their work, and would take a core from the next call."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.02)
        if time.process_time() - used < 0.002:
            break
    return timed(call)[0]


def summary(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Combine several runs into their median time, their highest peak of memory and their mean scores."""
    ways: dict[str, Any] = {"seconds": statistics.median, "Peak MB": max, "Note": max}
    return {name: ways.get(name, statistics.fmean)([run[name] for run in runs]) for name in runs[0]}


def run(job: Job, seed: int, folder: Path | None = None) -> dict[str, Any]:
    """Run a job in a fresh process, and return its time, memory and quality."""
    with fresh_process() as pool:
        pool.submit(prepare, replace(job, settings={"seed": seed, **job.settings})).result()
        seconds = pool.submit(timeit.timeit, train, number=1).result()
        return {"seconds": seconds, **pool.submit(report, folder).result()}


def prepare(job: Job) -> None:
    """Do what is not timed: imports, and reading a list into memory."""
    os.environ.update(job.environment)
    logging.disable(logging.WARNING)
    if job.installed_in:
        sys.path.insert(0, str(job.installed_in))
        assert Path(importlib.import_module(job.library).__file__).is_relative_to(job.installed_in)
    module = importlib.import_module("fasttext" if job.library == "fastText" else f"{job.library}.models.word2vec")
    if job.source == "file":
        corpus = {"corpus_file": str(job.corpus)}
    elif job.source == "reader":
        corpus = {"sentences": module.LineSentence(str(job.corpus))}
    else:
        corpus = {"sentences": list(UserCorpus(job.corpus)) if job.source == "list" else UserCorpus(job.corpus)}
    _state.update(job=job, module=module, corpus=corpus)


def train() -> None:
    """The timed part: the vocabulary and all epochs."""
    job, module = _state["job"], _state["module"]
    if job.library == "fastText":
        _state["model"] = module.train_unsupervised(str(job.corpus), **_fasttext_settings(job))
        return

    class Counted(getattr(sys.modules[job.library].models, job.model)):
        def train(self, *args: Any, **kwargs: Any) -> Any:
            _state["words"] = super().train(*args, **kwargs)
            return _state["words"]

    _state["model"] = Counted(**_state["corpus"], **job.settings)
    len(_state["model"].wv.vectors)  # which our FastText would otherwise compose later


def _fasttext_settings(job: Job) -> dict[str, Any]:
    """gensim's defaults. fastText's own learning rate stays, as it suits its updates."""
    ngrams = {"minn": 0, "maxn": 0, "bucket": 0} if job.model == "Word2Vec" else {}
    model = "skipgram" if job.settings["sg"] else "cbow"
    return {"model": model, "thread": job.settings["workers"], "t": 1e-3, "verbose": 0, **ngrams}


def peak_megabytes() -> int:
    """This process's peak resident memory. Importing w2vlite's function for it would add to a peer's."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 2**20
    # On Linux, ru_maxrss would start from the parent's peak.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 2**10


def report(folder: Path | None) -> dict[str, Any]:
    """The peak memory and the quality of the trained model."""
    result: dict[str, Any] = {"Peak MB": peak_megabytes()}
    model = _state["model"]
    if _state["job"].library == "fastText":
        vectors = plain_vectors(model.words, [model.get_word_vector(word) for word in model.words])
    else:
        vectors = plain_vectors(model.wv.index_to_key, model.wv.vectors)
        if (share := _state["words"][1] / (model.corpus_total_words * model.epochs)) < 0.99:
            result["Note"] = f"read only {share:.0%} of the words"
    return {**result, **quality(vectors, folder)}


def plain_vectors(keys: list[str], rows: Any) -> Any:
    """Return w2vlite's KeyedVectors, so that one evaluation scores every library, and only on the words it knows."""
    from w2vlite import KeyedVectors

    vectors = KeyedVectors(len(rows[0]))
    vectors.add_vectors(keys, rows)
    return vectors


def quality(vectors: Any, folder: Path | None = None) -> dict[str, float]:
    """Return the accuracy on analogies, and its mean with the correlations on sets of human ratings.

    gensim ships two such sets, and `folder` has the others.
    """
    analogies = vectors.evaluate_word_analogies(gensim_data("questions-words.txt"), restrict_vocab=30000)[0]
    paths = [gensim_data("wordsim353.tsv"), gensim_data("simlex999.txt")]
    paths += [folder / "similarity" / name for name in ("men.tsv", "rare-words.tsv")] if folder else []
    try:
        mean = statistics.fmean([analogies, *(vectors.evaluate_word_pairs(path)[1][0] for path in paths)])
    except ValueError:  # not an English corpus
        mean = float("nan")
    return {"Analogies": analogies, f"Mean of {1 + len(paths)} scores": mean}
