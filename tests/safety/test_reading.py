"""What is read is what the user meant, and text stays text."""

import contextlib
import csv
import io
import os
import zipfile

import openpyxl
import pytest
from click.testing import CliRunner

from tests.helpers import not_on_windows, random_vectors
from w2vlite import KeyedVectors, Phrases, TextsCorpus, rnn, utils
from w2vlite.cli import main
from w2vlite.models.phrases import ENGLISH_CONNECTOR_WORDS

QUICK = "--hidden-size", 4, "--epochs", 1


@pytest.fixture
def classifier(cli):
    rnn.TextClassifier(hidden_size=4, epochs=1).fit(["an oak", "a fir"], ["a", "b"]).save("model")
    return "classify", "predict", "model"


def piped(text, *arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=text, catch_exceptions=False, color=True)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,Text,stars\n17,a fine film,5\n18,dull,1\n"),
        ("a.tsv", "text\tlabel\na fine film\tgood\ndull\tbad\n"),
        ("a.jsonl", '{"id": 17, "text": "a fine film"}\n{"text": "dull"}\n'),
        ("a.txt", "__label__good a fine film\n__label__bad, __label__old dull\n"),
        ("a.txt", "a fine film __label__good\ndull __label__bad\n"),
        ("a.txt", "a fine film\rdull\r"),
    ],
)
def test_training_takes_the_text_alone(cli, write, name, content):
    path = write(content, name)
    assert list(TextsCorpus(path)) == [["a", "fine", "film"], ["dull"]]
    cli("train", path, "-o", "out.vec", "--min-count", 1, "--sample", 0)
    assert set(KeyedVectors.load_word2vec_format("out.vec").index_to_key) == {"a", "fine", "film", "dull"}


def test_a_table_without_a_plain_column_of_texts_is_refused(cli, write):
    message = cli.error("train", write("id,review\n17,a fine film\n", "a.csv"), "-o", "out")
    assert all(part in message for part in ("['id', 'review']", "--text-column", ".txt"))


@pytest.mark.parametrize("first", ["Call, text, or email us", "text", "id\ttext", '{"text": "a"}', "sep=;"])
def test_a_stream_is_lines(classifier, first):
    answers = piped(f"{first}\nWho is he ?\n", *classifier).splitlines()
    assert [line.split("\t", 2)[2] for line in answers] == [first.replace("\t", "\\t"), "Who is he ?"]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("a.txt", "__label__a, __label__b some text"),
        ("a.txt", "__label__a,__label__b , some text"),
        ("a.txt", '"__label__a __label__b some text"'),
        ("a.txt", "['__label__a', '__label__b'] some text"),
        ("a.csv", "__label__a __label__b,some text"),
        ("a.csv", "\"['a', 'b']\",some text"),
        ("a.csv", '"[""a"",""b""]",some text'),
        ("a.jsonl", '{"label": ["__label__a", "b"], "text": "some text"}'),
    ],
)
def test_a_labels_packaging_is_no_class(cli, write, name, row):
    table = write("label,text\n" * name.endswith(".csv") + f"{row}\n" * 3, name)
    assert cli.json("classify", "train", table, "-o", "model", *QUICK)["classes"] == ["a", "b"]


def test_a_header_or_a_text_is_no_class(cli, write):
    table = write("text,label\n" + "an oak,a\na fir,b\n" * 20, "a.csv")
    assert "is a header" in cli.error("classify", "train", table, "-o", "m", "--text-column", 1, "--label-column", 2)
    lines = write("".join(f"__label__a,word{number} and more\n" for number in range(20)))
    assert "put a space between" in cli.error("classify", "train", lines, "-o", "m")


def test_conllu_is_known_by_its_content(cli):
    rows = [("1-2", "don't", "_"), ("1", "do", "AUX"), ("2", "n't", "PART"), ("3", "go", "VERB")]
    text = "# a comment\n" + "".join(f"{at}\t{word}\t_\t{kind}" + "\t_" * 6 + "\n" for at, word, kind in rows)
    piped(f"{text}\n" * 3, "tag", "train", "-", "-o", "model", *QUICK)
    tagger = rnn.SequenceTagger.load("model")
    assert (set(tagger.vocabulary_), tagger.classes_.tolist()) == ({"do", "n't", "go"}, ["AUX", "PART", "VERB"])


def test_a_space_is_a_token_before_a_tab(cli, write):
    file = write(" \tO\n你\t\tB-X\n \tO\n好 \t I-X\n\n" * 3)
    cli("tag", "train", file, "-o", "model", *QUICK)
    assert cli.json("tag", "predict", "model", file)[0]["tokens"] == [" ", "你", " ", "好"]
    assert cli("tag", "predict", "model", file).startswith(" \tO\t")


@pytest.mark.parametrize("start", ["-DOCSTART- -X- O", "-DOCSTART-"])
def test_tagged_lines_have_equally_many_fields_and_no_terminal_codes(cli, write, start):
    text = f"{start}\n\n\x1b]0;title\x07 NN B-NP\n\x1b[31mred JJ O\n"
    cli("tag", "train", write(text), "-o", "model", *QUICK)
    printed = piped(text, "tag", "predict", "model", "-")
    assert {len(line.split()) for line in printed.splitlines()} == {0, 4}
    assert "\\x1b]0;title\\x07 NN" in printed
    assert "\x1b" not in printed


@not_on_windows("pseudo-terminals")
def test_a_file_that_is_a_terminal_gets_no_control_codes():
    screen, terminal = os.openpty()
    with contextlib.closing(open(screen, "rb", 0)) as shown, open(terminal, "wb"):
        random_vectors(["\x1b[2J"], size=1).save_word2vec_format(os.ttyname(terminal), write_header=False)
        assert shown.read(100).startswith(b"\\x1b[2J ")


def test_numbers_stay_numbers_and_formulas_text(cli, classifier, write, tmp_path):
    numbers, formulas = ["-1e-05", "+2.5E+10", "-5%", "-1,5", "-inf", "-.5"], ["-1+cmd", "=1", "-1e5*A1", "@x", "-"]
    cli(
        *classifier, write("text;x\n" + "".join(f"oak;{cell}\n" for cell in numbers + formulas), "a.csv"), "-o", "b.csv"
    )
    written = [row["x"] for row in csv.DictReader(io.StringIO((tmp_path / "b.csv").read_text("utf-8-sig")))]
    assert written == numbers + [f"'{cell}" for cell in formulas]


def test_two_sheets_with_the_same_columns_are_refused(tmp_path):
    book = openpyxl.Workbook()
    for title in ("Spring", "Summer"):
        sheet = book.create_sheet(title)
        for row in (["text"], [title]):
            sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=r"sheets \['Spring', 'Summer'\]"):
        list(TextsCorpus(path, text_column="text"))
    book["Spring"].sheet_state = "hidden"
    book.save(path)
    assert list(TextsCorpus(path, text_column="text")) == [["Summer"]]


def workbook_as_excel_saves_it(path, cells):
    """Excel keeps its strings in a shared table, which openpyxl does not write."""
    main, office = "http://schemas.openxmlformats.org/spreadsheetml/2006/main", "application/vnd.openxmlformats-"
    openpyxl.Workbook().save(blank := io.BytesIO())
    parts = {name: zipfile.ZipFile(blank).read(name).decode() for name in zipfile.ZipFile(blank).namelist()}
    rows = "".join(f'<row r="{at + 1}"><c r="A{at + 1}" t="s"><v>{at}</v></c></row>' for at in range(len(cells)))
    parts["xl/worksheets/sheet1.xml"] = f'<worksheet xmlns="{main}"><sheetData>{rows}</sheetData></worksheet>'
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{main}">{"".join(f"<si><t>{c}</t></si>" for c in cells)}</sst>'
    kind = f"{office}officedocument.spreadsheetml.sharedStrings+xml"
    entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", entry)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_excels_escapes_are_decoded_once(tmp_path):
    cells = ["text", "_xD83D__xDE00_", "img_x005F_x1080_.png", "_x005F_x000D_", "max005F_", "_xD83D_"]
    corpus = TextsCorpus(workbook_as_excel_saves_it(tmp_path / "a.xlsx", cells), text_column="text")
    assert list(corpus) == [["😀"], ["img_x1080_.png"], ["_x000D_"], ["max005F_"], ["\ufffd"]]


@pytest.mark.parametrize("settings", [{}, {"connector_words": ENGLISH_CONNECTOR_WORDS}, {"delimiter": ""}])
def test_frozen_and_unfrozen_phrases_join_alike(lee, settings, tmp_path):
    pairs = list(Phrases(lee, 2, 3, **settings)[lee])
    phrases = Phrases(pairs, 2, 3, **settings)
    phrases.freeze().save(tmp_path / "frozen")
    joined = list(phrases[pairs])
    assert list(utils.SaveLoad.load(tmp_path / "frozen")[pairs]) == joined
    assert phrases.find_phrases(pairs).keys() <= phrases.export_phrases().keys()
    assert phrases.delimiter.join(["new", "south", "wales"]) in phrases.export_phrases()


def test_a_token_of_many_delimiters_freezes():
    assert Phrases([["_" * 300_000, "a"]] * 9, threshold=0.01).freeze()[["_" * 300_000, "a"]] == ["_" * 300_001 + "a"]
