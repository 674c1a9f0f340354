"""Ten times the text, at ten times the `min_count`, should take ten times as long and no more memory."""

import pytest

import w2vlite
from benchmarks.jobs import Job, timed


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


def test_more_tokens_than_31_bits_count(record, tmp_path):
    files, tokens_each = 129, 2**24
    (tmp_path / "text").write_bytes((b"a " * 1023 + b"b\n") * (tokens_each // 1024))
    for number in range(files):
        (tmp_path / f"{number}.txt").symlink_to("text")
    settings = {"vector_size": 8, "sample": 1e-9, "epochs": 1, "workers": 2, "cache": False}
    model = w2vlite.Word2Vec(**settings)

    def train():
        model.build_vocab(corpus := w2vlite.TextsCorpus(tmp_path / "*.txt"))
        return model.train(corpus, total_words=model.corpus_total_words, epochs=1)[1]

    seconds, tokens = timed(train)
    assert tokens == model.corpus_total_words == files * tokens_each
    assert model.wv.get_vecattr("a", "count") == files * tokens_each // 1024 * 1023 > 2**31
    record("2.16 billion tokens, nearly all sampled away", "w2vlite", seconds)
