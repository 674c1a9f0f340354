"""The code that writes the benchmarks' results into the manual."""

import json

import pytest

from benchmarks import tables


def row(contender, seconds, score):
    return {"case": "CBOW", "contender": contender, "seconds": seconds, "Score": score}


@pytest.fixture(autouse=True)
def measured(monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "RESULTS", tmp_path / "results.json")
    tables.RESULTS.write_text(json.dumps({"processors": {}, "tables": {}}))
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


def test_a_table_from_another_processor_starts_empty_and_names_it():
    tables.store("A", "other", row("gensim", 1, 0))
    assert "processor" not in tables.table(tables.load(), "other")
    tables.store("B", "other", row("w2vlite", 2, 0))
    results = tables.load()
    assert results["tables"]["other"] == [row("w2vlite", 2, 0)]
    assert "The processor is B" in tables.table(results, "other")
    assert "The processor is A" in tables.table(results, "headline")
