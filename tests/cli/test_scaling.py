def test_a_row_for_each_power_of_two_and_for_all_cores(cli, monkeypatch):
    monkeypatch.setenv("W2VLITE_CORES", "5")
    header, _, *rows = cli("scaling", "--tokens", 20_001, "--epochs", 1, "--vector-size", 8).splitlines()
    assert "Deterministic" in header
    assert [row.split()[1] for row in rows] == ["1", "2", "4", "5"]
    assert rows[0].count("1.00x") == 2


def test_a_named_corpus_and_fewer_workers(cli, text, monkeypatch):
    monkeypatch.setenv("W2VLITE_CORES", "5")
    rows = cli.json("scaling", text, "--workers", 2, "--sg")
    assert [row["workers"] for row in rows] == [1, 2]
    assert min(rows[1].values()) > 0
    assert "missing.txt" in cli.error("scaling", "missing.txt")
