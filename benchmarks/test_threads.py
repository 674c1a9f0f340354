"""Speed, memory and quality as threads are added, on the whole corpus."""

import pytest

from benchmarks.jobs import Job
from benchmarks.test_headline import SETTINGS


@pytest.mark.parametrize("workers", [1, 2, 8, 32])
@pytest.mark.parametrize("case", SETTINGS, ids=["sg", "cbow", "tree"])
def test_threads(run_job, corpus, case, workers):
    """Threads beyond the machine's cores cannot add speed. They show what many threads do to quality."""
    uncapped = {"W2VLITE_CORES": str(workers)}
    job = Job("w2vlite", corpus, {"workers": workers, **SETTINGS[case]}, environment=uncapped)
    run_job(f"threads, {case}", f"workers={workers}", job, rounds=1 if workers > 2 else None)
