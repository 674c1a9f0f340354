"""A program that works on gensim works on us."""

import gzip
import pickle
import subprocess
import sys
import textwrap
import warnings

import numpy as np
import pytest

import w2vlite
from tests.helpers import SMALL, TINY, Reiterable, run_python, tagged, train
from w2vlite import Doc2Vec, FastText, Word2Vec
from w2vlite.models.keyedvectors import Vocab

gensim = pytest.importorskip("gensim")

READERS = {
    "load": lambda models, path: models.Word2Vec.load(path),
    "phrases": lambda models, path: models.Phrases.load(path),
    "text": lambda models, path: models.KeyedVectors.load_word2vec_format(path),
    "binary": lambda models, path: models.KeyedVectors.load_word2vec_format(path, binary=True),
    "facebook": lambda models, path: models.fasttext.load_facebook_vectors(path),
    "lines": lambda models, path: list(models.word2vec.LineSentence(path)),
}
TEXT = b"9 4\n" + b"oak 0.125 0.25 0.375 0.5\n" * 3
WRONG_FILES = {
    "empty": b"",
    "text": TEXT,
    "gzipped": gzip.compress(TEXT * 9, 0, mtime=0),
    "plain.gz": TEXT,
    "plain.xz": TEXT,
    "damaged.gz": gzip.compress(TEXT, mtime=0)[:12] + b"\xff" * 90,
    "pickle": pickle.dumps({"words": list(range(90))}, 2)[:-1],
    "picture": b"\x89PNG\r\n" + bytes(range(1, 256)),
}


@pytest.mark.parametrize("name", WRONG_FILES)
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_our_errors_are_also_of_gensims_types(read, name, write):
    path = str(write(WRONG_FILES[name], name))
    try:
        read(gensim.models, path)
    except Exception as error:
        theirs = type(error)
    else:
        read(w2vlite.models, path)
        return
    with pytest.raises(theirs) as ours:
        read(w2vlite.models, path)
    assert name in str(ours.value)
    assert isinstance(pickle.loads(pickle.dumps(ours.value)), theirs)


def under_the_switch(program, folder):
    (folder / "program.py").write_text(textwrap.dedent(program))
    command = [sys.executable, "-m", "w2vlite", "run", "program.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_gensims_loader_works_as_usual(tmp_path):
    program = """
        import importlib.resources, importlib.util, pkgutil, sys
        spec = importlib.util.find_spec("gensim")
        spec.loader = importlib.util.LazyLoader(spec.loader)
        gensim = sys.modules["gensim"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(gensim)
        print("gensim.models" in sys.modules, gensim.models.Word2Vec.__module__.partition(".")[0])
        folder = importlib.resources.files("gensim")
        print(bool(pkgutil.get_data("gensim", "__init__.py")), (folder / "utils.py").is_file())
    """
    assert under_the_switch(program, tmp_path).split() == ["False", "w2vlite", "True", "True"]
    assert under_the_switch("import pkgutil; print(bool(pkgutil.get_data('gensim', 'utils.py')))", tmp_path) == "True\n"


def test_a_subclass_may_keep_its_weights_in_a_matrix_of_its_own(tmp_path):
    program = """
        import numpy as np
        from gensim.models.fasttext import FastText, FastTextKeyedVectors

        class Halved:
            def __init__(self, rows):
                self.rows, self.shape = rows / 2, rows.shape
            def __getitem__(self, row):
                return self.rows[row] * 2

        class Small(FastTextKeyedVectors):
            def recalc_char_ngram_buckets(self):
                pass

        large = FastText([["oak", "elm", "fir"]] * 9, bucket=50, vector_size=4, sample=0).wv
        small = Small(4, large.min_n, large.max_n, 50)
        small.vectors_vocab, small.vectors, small.key_to_index = None, Halved(large.vectors), large.key_to_index
        small.vectors_ngrams, small.index_to_key = Halved(large.vectors_ngrams), large.index_to_key
        print(np.allclose(small[["oak", "oaks"]], large[["oak", "oaks"]]))
        print(small.most_similar("oaks")[0][0] == large.most_similar("oaks")[0][0])
        small.save("small")
        try:
            Small.load("small")
        except ValueError as error:
            print(error)
    """
    *checks, refusal = under_the_switch(program, tmp_path).splitlines()
    assert checks == ["True", "True"]
    assert "asks for __main__.Halved" in refusal
    assert "damaged" not in refusal


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        *(("wv", name) for name in ("vectors_norm", "syn0norm", "syn0", "wv")),
        *(("docvecs", name) for name in ("vectors_docs_norm", "doctag_syn0norm", "vectors_docs")),
        *(("trainables", name) for name in ("syn1neg", "mine")),
        ("vocabulary", "mine"),
    ],
)
def test_an_old_attribute_keeps_what_is_assigned(owner, name):
    model = Doc2Vec(tagged(TINY[:6]), sample=0, **SMALL)
    setattr(getattr(model, owner), name, value := np.full((6, 16), 2, np.float32))
    model.wv.most_similar("oak")
    assert getattr(getattr(model, owner), name) is value


def test_so_do_the_old_parts_and_entries():
    model, other = (Word2Vec(TINY, sample=0, seed=seed, **SMALL) for seed in (1, 2))
    model.trainables = other.trainables
    np.testing.assert_array_equal(model.syn1neg, other.syn1neg)
    model.vocabulary = None
    assert model.vocabulary is None
    model.wv.vocab["oak"] = entry = Vocab(index=0, count=1)
    entry.count = 7
    assert model.wv.vocab["oak"].count == 7


@pytest.mark.parametrize("kind", [Word2Vec, FastText, Doc2Vec])
def test_rounding_below_zero_is_zero(kind):
    corpus, alpha = tagged(TINY) if kind is Doc2Vec else TINY, -1.4e-17
    model = kind(corpus, sample=0, **SMALL, **{"bucket": 9} if kind is FastText else {})
    train(model, corpus, start_alpha=alpha, end_alpha=alpha)
    model.alpha = model.min_alpha = alpha
    train(model, corpus)
    assert model.alpha == model.min_alpha == 0
    with pytest.raises(ValueError, match="alpha must be at least 0"):
        train(model, corpus, start_alpha=-0.002)


def test_a_warning_judges_what_is_trained_and_not_what_was_counted():
    class Walker(Word2Vec):
        def _do_train_job(self, sentences, alpha, inits):
            return super()._do_train_job([sentence * 5 for sentence in sentences], alpha, inits)

    nodes = [[node] for node in range(500)]
    for model, corpus in ((Walker(**SMALL), Reiterable(nodes)), (Word2Vec(**SMALL), [[1, 2, 3]] * 500)):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            model.build_vocab(nodes)
            model.train(corpus, total_examples=500, epochs=1)
    with pytest.warns(UserWarning, match="single token"):
        Word2Vec(nodes, **SMALL)


def test_no_module_of_the_users_is_shadowed(write, tmp_path):
    write("is_mine = True", "shared.py")
    program = """
        import w2vlite.rnn, shared
        ours = [name for name, each in sys.modules.items() if "w2vlite/_native" in str(getattr(each, "__file__", ""))]
        print(shared.is_mine, [name for name in ours if "w2vlite" not in name])
    """
    assert run_python(program, cwd=tmp_path) == "True []\n"
