"""The code that writes the benchmarks' results into the manual."""

import json

import pytest

from benchmarks import tables


def row(contender, seconds, score):
    return {"case": "CBOW", "contender": contender, "seconds": seconds, "Score": score}


@pytest.fixture(autouse=True)
def measured(monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "RESULTS", tmp_path / "results.json")
    tables.RESULTS.write_text(json.dumps({"processor": "A", "other_processors": {}, "tables": {}}))
    for each in (row("gensim", 120, 0.35), row("w2vlite", 60, 0.1), row("w2vlite", 10, 0.341)):
        tables.store("A", "headline", each)


def test_a_page_gets_the_latest_rows():
    page = tables.filled("Text\n<!-- table: headline -->\nstale\n<!-- end -->\nMore", tables.load())
    assert page.splitlines()[3:] == [
        "| Case | gensim | w2vlite | Speed | Score |",
        "| --- | --: | --: | --: | --- |",
        "| CBOW | 120 s | 10.0 s | **12.0x** | 0.350 / 0.341 |",
        *("", "The processor is A, with two cores.", "", "<!-- end -->", "More"),
    ]


def test_tables_never_mix_processors():
    tables.store("B", "other", row("gensim", 1, 0))
    results = tables.load()
    assert (list(results["tables"]), results["other_processors"]) == (["other"], {"A": {"CBOW": "12.0x"}})
