"""Ten times the text, at ten times the `min_count`, should take ten times as long and no more memory."""

import pytest

from benchmarks.jobs import Job


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize("line_end", [b"\n", b" "], ids=["lines", "one_line"])
def test_growth(run_job, corpus, tmp_path, line_end, copies):
    text, path = corpus.read_bytes().replace(b"\n", line_end), tmp_path / "copies.txt"
    with path.open("wb") as file:
        file.writelines([text] * copies)
    job = Job("w2vlite", path, {"sg": 1, "workers": 2, "min_count": 5 * copies})
    try:
        case = "skip-gram, in lines" if line_end == b"\n" else "skip-gram, as one line"
        run_job(case, f"{copies} x the corpus", job, rounds=1 if copies > 1 else None)
    finally:
        path.unlink()
