"""The classic methods: co-occurrence counts beside plain Python, and the table of `w2vlite compare`."""

import json
import subprocess
import sys
from collections import Counter, defaultdict

import pytest

from benchmarks.jobs import in_fresh_process, peak_megabytes, timed
from w2vlite import TextsCorpus
from w2vlite.classic import Cooccurrence

WINDOW = 5


def count_in_python(path):
    """A Counter for each word, updated by slices, is the quickest plain way."""
    counts = defaultdict(Counter)
    with path.open(encoding="utf-8") as lines:
        for words in map(str.split, lines):
            for at, word in enumerate(words):
                counts[word].update(words[max(at - WINDOW, 0) : at] + words[at + 1 : at + 1 + WINDOW])
    return counts


def count_in_c(path):
    return Cooccurrence(WINDOW).fit(TextsCorpus(path)).matrix_


def measure(count, path):
    seconds, counts = timed(lambda: count(path))
    figures = {"seconds": seconds, "Peak MB": peak_megabytes()}
    return {**figures, "Cells": sum(map(len, counts.values())) if isinstance(counts, dict) else counts.nnz}


def test_cooccurrence(record, corpus):
    record("co-occurrence", "Python", **in_fresh_process(measure, count_in_python, corpus))
    record("co-occurrence", "w2vlite", **in_fresh_process(measure, count_in_c, corpus))


@pytest.mark.table("compare")
def test_comparison(record, corpus):
    for row in json.loads(subprocess.check_output([sys.executable, "-m", "w2vlite", "compare", corpus, "--json"])):
        scores = dict(zip(["WordSim-353", "SimLex-999"], row["spearman"].values(), strict=True))
        columns = {"Peak MB": round(row["peak_mb"]), **scores, "Log-likelihood": row["log_likelihood"]}
        record(f"{row['method']} ({row['words']:,} words)", "w2vlite", row["seconds"], **columns)
