"""Runs the manual's examples, page by page, on small stand-ins for the files that they name."""

import re

import numpy as np
import pytest

import w2vlite
from benchmarks import tables
from tests.helpers import ROOT, run_python
from tools import reference

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)

TOPICS = {
    "person": "who king queen man woman wrote hamlet",
    "place": "where capital paris london peru is",
    "food": "what breakfast cereal dinner lunch coffee",
    "thing": "which guitar computer horse tuesday , .",
}
PRELUDE = """
import shlex
from w2vlite.cli import main as _main

def _shell(line):
    _main(shlex.split(line, comments=True)[1:], standalone_mode=False)
"""
# What a page takes as given.
GIVEN = {
    "docs/distributed.md": """
from distributed import LocalCluster
_cluster = LocalCluster(processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0")
address = _cluster.scheduler_address
""",
}
NEEDS_GENSIM = ["docs/migration.md"]


def program_of(page):
    """Of shell blocks, only our own commands are run, but for `run`, which would replace the process."""
    parts = []
    for language, code in BLOCK.findall(PAGES[page]):
        lines = [line for line in code.splitlines() if line.startswith("w2vlite ") and " run " not in line]
        parts += [code] if language == "python" else [f"_shell({line!r})" for line in lines]
    return "\n".join(parts)


@pytest.fixture
def stand_ins(write):
    rng = np.random.default_rng(0)
    rows = [(name, " ".join(rng.choice(words.split(), 8))) for name, words in TOPICS.items() for _ in range(30)]
    for name in ("english.txt", "corpus/part.txt"):
        write("".join(f"{text}\n" for _, text in rows) * 3, name)
    for name in ("questions.csv", "test.csv"):
        write("text,label\n" + "".join(f'"{text}",{label}\n' for label, text in rows[::2]), name)
    write(("这家酒店的房间很干净\n" * 10).encode("gbk"), "reviews/part.txt")
    write("source,target\n1,2\n2,3\n", "edges.csv")
    write("king\tqueen\t9\nking\tlunch\t1\nparis\tlondon\t7\n", "ratings.tsv")
    write("the B-NP\ndog I-NP\nbarked B-VP\n\n" * 9, "chunks.txt")
    purchases = (f"{k},{k // 4 % 90},{k // 4},{1000 + k // 4 % 9 * 10 + rng.integers(10)}\n" for k in range(8000))
    write("time,user,session,item\n" + "".join(purchases), "purchases.csv")
    write("item\n" + "".join(f"{item}\n" for item in range(1000, 1200, 2)), "stock.csv")


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(filter(program_of, PAGES)))
def test_examples(page, stand_ins, wordnet, tmp_path):
    if page in NEEDS_GENSIM:
        pytest.importorskip("gensim")
    run_python(PRELUDE + GIVEN.get(page, "") + program_of(page), cwd=tmp_path)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", BLOCK.sub("", PAGES[page])):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", sorted(page for page, text in PAGES.items() if "<!-- table: " in text))
def test_the_tables_are_those_that_were_measured(page):
    assert tables.filled(PAGES[page], tables.load()) == PAGES[page], "run: python -m benchmarks.tables"


@pytest.mark.once
@pytest.mark.parametrize("path", reference.PAGES, ids=lambda path: path.name)
def test_the_reference_is_that_of_the_docstrings(path):
    page = path.read_text("utf-8")
    assert reference.filled(page) == page, "run: python -m tools.reference"


def test_the_reference_has_every_public_class_and_function():
    listed = set(re.findall(r"^<!-- api: (\S+)", "".join(PAGES.values()), re.MULTILINE))
    for module in (w2vlite, w2vlite.classic, w2vlite.distributed, w2vlite.plot, w2vlite.rnn):
        own = [
            name for name in module.__all__ if getattr(getattr(module, name), "__module__", "").startswith("w2vlite")
        ]
        assert {f"{module.__name__}.{name}" for name in own} <= listed
