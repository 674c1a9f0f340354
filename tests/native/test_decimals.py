import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2vlite._native.text import format_row, parse_row


def test_formatting_is_numpys_shortest_form_and_reads_back():
    rng = np.random.default_rng(0)
    edges = np.float32([*2.0 ** np.arange(-43, 20), *10.0 ** np.arange(-12, 6)])
    spread = rng.uniform(1, 10, 50_000) * 10.0 ** rng.integers(-13, 5, 50_000) * rng.choice([-1, 1], 50_000)
    values = np.float32([0, -0.0, *edges, *np.nextafter(edges, 0), *rng.integers(2**24, size=5000) / 64, *spread])
    text = format_row(values)
    assert text.decode().split() == [str(value) for value in values]
    parsed = np.empty_like(values)
    assert parse_row(b"key" + text, parsed) == b"key"
    assert parsed.tobytes() == values.tobytes()


def test_formatting_declines_what_it_cannot_do_exactly():
    for value in (np.nan, np.inf, 1e-20, 1e6):
        assert format_row(np.float32([1, value])) is None


@given(st.from_regex(r"-?[0-9]{0,22}\.?[0-9]{0,22}([eE][-+]?[0-9]{0,4})?", fullmatch=True) | st.floats().map(repr))
def test_parsing_agrees_with_python_or_declines(text):
    row = np.empty(1, np.float32)
    if parse_row(b"key " + text.encode(), row):
        assert row.tobytes() == np.float32(float(text)).tobytes()


def test_parsing_takes_the_usual_precisions():
    values, row = np.random.default_rng(0).normal(size=2000), np.empty(2000, np.float32)
    for pattern in ("%.6f", "%.17g", "%.8e"):
        texts = [pattern % value for value in values]
        assert parse_row(" ".join(["key", *texts]).encode(), row) == b"key"
        np.testing.assert_array_equal(row, np.float32([float(text) for text in texts]))


def test_parsing_declines_a_wrong_number_of_fields():
    for line in (b"key 1", b"key 1 2 3", b"key 1-2", b" 1 2", b"", b"key 1 2x"):
        assert parse_row(line, np.empty(2, np.float32)) is None
