import csv
import gzip
import io
import json
import tracemalloc

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vlite import TextsCorpus, Word2Vec
from w2vlite.formats import read_table, write_table
from w2vlite.models.word2vec import LineSentence

ROWS = [["NA", "a"], ['say "hi", then;\n\tgo', "b"], ["橡树", "a"]]


def saved(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def read(source, encoding="utf-8", titles=("text", "label")):
    return [row.chosen for row in read_table(source, titles, encoding).rows]


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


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
    "book.xlsx": workbook([["Trees"], [], *([None, *row] for row in WHOLE), [None]], []),
    "misnamed book.csv": workbook(WHOLE),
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
        read(write(content), titles=["text"])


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
        ("a.jsonl", '{"body": "a"}', "no column named 'text'"),
        ("a.xlsx", workbook(WHOLE)[:-50], "cut off"),
        ("a.xlsx", workbook([]), "is empty"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", saved(ROWS)),
        ("b.csv", saved(ROWS, ";")),
        ("a.txt", saved(ROWS, "\t")),
        ("pandas.csv", saved([[0, 1], *ROWS])),
        ("a.xlsx", workbook(ROWS)),
    ],
    ids=lambda value: value[:10] if isinstance(value, str) else "",
)
def test_columns_by_number(write, name, content):
    assert read(write(content, name), titles=["0", "1"] if name == "pandas.csv" else ["1", "2"]) == ROWS


def test_a_number_is_a_place_unless_only_a_title_fits(write):
    assert read(write("2,oak\n1,elm\n", "a.csv"), titles=["2"]) == [["oak"], ["elm"]]
    assert read(write("0,1,label\n7,oak,a\n", "a.csv"), titles=["1", "label"]) == [["oak", "a"]]
    assert read(write("2,1\noak,0\n", "a.csv"), titles=["2", "1"]) == [["oak", "0"]]
    assert read(write("{oak},a\n", "a.csv"), titles=["1"]) == [["{oak}"]]
    assert read(write("id,2024\n1,elm\n", "a.csv"), titles=["2024", "1"]) == [["elm", "1"]]
    with pytest.raises(ValueError, match="from 1"):
        read(write("a,oak\n", "a.csv"), titles=["0"])


def test_fasttexts_lines(write):
    path = write("__label__a an oak, tall\r\n\nan elm __label__b\n__label__a __label__b\tboth")
    assert read(path) == [["an oak, tall", "a"], ["an elm", "b"], ["both", ["a", "b"]]]


def test_a_workbooks_cells_read_as_its_csv_would(write):
    path = write(workbook([["notes"]], [WHOLE[0], [2024, 1.0], ["a_x000D_b", True]]), "a.xlsx")
    assert read(path) == [["2024", "1"], ["a\rb", "TRUE"]]


@pytest.mark.parametrize("name", FORMS)
def test_a_column_is_a_corpus(write, name):
    path, sentences = write(FORMS[name], name), [text.split() for text, _ in ROWS]
    assert list(TextsCorpus(path, text_column="text")) == sentences
    assert list(TextsCorpus(path, limit=1, text_column="text", tokenizer="characters")) == [["N", "A"]]
    model = Word2Vec(TextsCorpus(path, text_column="text"), min_count=1, sample=0)
    assert (set(model.wv.index_to_key), model.corpus_count) == ({word for each in sentences for word in each}, 3)


def test_gensims_reader_takes_a_table_as_text_with_a_warning(write):
    with pytest.warns(UserWarning, match="seems to be a table"):
        assert list(LineSentence(write("id,text\n17,a film", "a.csv"))) == [["id,text"], ["17,a", "film"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wide.csv", "text" + ",x" * 3000 + "\n" + "a\n" * 3000),
        ("long.csv", "text\n" + ("a" * 3000 + "\n") * 3000),
        ("keys.jsonl", "".join(f'{{"text": "a", "{row}": 0}}\n' for row in range(3000))),
    ],
    ids=["wide", "long", "keys"],
)
def test_a_table_is_never_held_whole(write, name, content):
    path = write(content, name)
    read(write("text\na", "first.csv"), titles=["text"])  # for its imports
    tracemalloc.start()
    rows = sum(1 for _ in read_table(path, ["text"], "utf-8").rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (rows, peak < 3_000_000) == (3000, True)


def test_a_cell_beside_a_sheets_table_is_not_dropped_from_a_copy(write):
    table = read_table(write(workbook([["text"], ["oak", "a note"]])), ["text"], "utf-8")
    with pytest.raises(ValueError, match="row 2 has a cell beyond"):
        table.whole(next(table.rows))
