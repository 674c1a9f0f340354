import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vlite.formats._tables import read_table, write_table

ROWS = [["NA", "a"], ['say "hi", then;\n\tgo', "b"], ["橡树", "a"]]


def saved(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def read(source, encoding="utf-8"):
    table = read_table(source, ["text", "label"], encoding)
    return [[a, b] for (_, a), (_, b) in zip(table.column("text"), table.column("label"), strict=True)]


WHOLE = [["text", "label"], *ROWS]
FORMS = {
    "plain.csv": saved(WHOLE),
    "marked.csv": "\ufeff" + saved(WHOLE, quoting=csv.QUOTE_ALL).rstrip(),
    "semicolons.csv": saved(WHOLE, ";"),
    "hint.csv": "sep=|\r\n" + saved(WHOLE, "|"),
    "mac.csv": saved(WHOLE).replace("\r\n", "\r"),
    "padded.csv": "\n,,\n" + saved([[" Text", "LABEL ", ""], [], *([*row, ""] for row in ROWS), ["", "", ""]]),
    "titled.csv": "Trees, by kind\r\nExported on Monday;\r\n;\r\n" + saved(WHOLE, ";"),
    "tabs.txt": saved(WHOLE, "\t"),
    "packed.tsv.gz": gzip.compress(saved([row[::-1] for row in WHOLE], "\t").encode()),
    "lines.jsonl": "".join(json.dumps({"label": label, "text": text}) + "\r\n\n" for text, label in ROWS),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_alike(write, name):
    assert read(write(FORMS[name], name)) == ROWS


def test_excels_unicode_text(write):
    path = write(saved(WHOLE, "\t").encode("utf-16"))
    assert read(path, "utf-16") == ROWS
    with pytest.raises(UnicodeDecodeError, match="encoding="):
        read(path)


@pytest.mark.parametrize("texts", [['" good " film', "bad"], ['"an open quote', "next"]])
def test_tabs_without_quoting_lose_no_row_and_no_mark(write, texts):
    assert read(write("label\ttext\n" + "".join(f"a\t{text}\n" for text in texts))) == [[text, "a"] for text in texts]


@pytest.mark.parametrize("content", ["body,kind\noak,a\ntext,b\nelm,c\n", "oak\ntext\nelm\n"])
def test_a_row_is_not_taken_for_the_header(write, content):
    with pytest.raises(ValueError, match="no column named 'text'"):
        read_table(write(content), ["text"], "utf-8").column("text")


def test_a_long_cell(write):
    assert read(write(saved([WHOLE[0], ["x" * 200_000, "a"]]))) == [["x" * 200_000, "a"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", " \n", "is empty"),
        ("a.csv", 'text,label\n"two\nlines",a\none, two,b\n', "line 4: there are 3 fields"),
        ("a.csv", 'text,label\nfine,a\n"open,a\nnext,b\n', "line 3: a quotation mark"),
        ("a.csv", "text,label,text\na,b,c\n", "more than one column named 'text'"),
        ("a.tsv", 'label\ttext\na\t"open\nb\tan inch, 5"\n', "line 2: a quotation mark opens either"),
        ("a.json", '[{"text": "a"}]', "line 1: expected one JSON object"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2: expected one JSON object"),
        ("a.jsonl", "[" * 1_000_000, "line 1: expected one JSON object"),
        ("a.xlsx", "PK", "save its sheet as CSV"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_place_and_cause(write, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(write(content, name))


@pytest.mark.parametrize(("suffix", "breaks"), [("csv", "\t\n"), ("tsv", "\t"), ("tsv", "\n")])
@given(data=st.data())
def test_what_is_written_reads_back(tmp_path, suffix, breaks, data):
    texts = st.text('a ,;"' + breaks, min_size=1).map("a{}".format)
    rows = data.draw(st.lists(st.tuples(texts, st.text('b,;"'))))
    write_table(tmp_path / f"table.{suffix}", ["text", "label"], rows)
    assert read(tmp_path / f"table.{suffix}") == list(map(list, rows))


def test_no_cell_becomes_a_formula(tmp_path):
    write_table(tmp_path / "a.csv", ["=title"], [["+A1"], ["-1+2"], [" @x"], ["-1.5"], [-2]])
    assert (tmp_path / "a.csv").read_text("utf-8-sig").splitlines() == [
        "'=title",
        "'+A1",
        "'-1+2",
        "' @x",
        "-1.5",
        "-2",
    ]
