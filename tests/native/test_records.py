import re

from hypothesis import given
from hypothesis import strategies as st

from w2vlite._native.text import split_records


@given(st.lists(st.sampled_from(b"ab \n\0")).map(bytes), st.integers(1, 4), st.integers(0, 5))
def test_records_are_split_as_a_regular_expression_would(data, row_bytes, most):
    keys, rows, rest = [], b"", data
    while len(keys) < most and (record := re.match(rb"(?s)\n*([^ ]*) (.{%d})" % row_bytes, rest)):
        keys, rows, rest = [*keys, record[1]], rows + record[2], rest[record.end() :]
    assert split_records(data, row_bytes, most) == (keys, rows, rest)
