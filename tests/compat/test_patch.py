"""The patch lasts as long as its process, so each of these programs has its own."""

import gensim
import numpy as np
import pytest

from tests.helpers import run_python

START = """
    import numpy as np, w2vlite
    from tests.helpers import SMALL, TINY, train
"""
PATCHED = (
    START
    + """
    w2vlite.patch_gensim()
    import gensim
"""
)


def test_every_path_to_the_class_leads_to_ours():
    run_python(
        START
        + """
    from gensim.models import Word2Vec
    w2vlite.patch_gensim()
    w2vlite.patch_gensim()
    import gensim
    from gensim.models.word2vec import Word2Vec as Later
    assert Word2Vec is Later is gensim.models.Word2Vec is gensim.models.word2vec.Word2Vec
    assert Word2Vec.__module__.startswith("w2vlite.") and issubclass(Word2Vec, w2vlite.Word2Vec)
    assert isinstance(Word2Vec(TINY).wv, gensim.models.KeyedVectors)
    """
    )


def test_gensims_text_helpers_become_ours_wherever_they_are_held():
    run_python(
        START
        + """
    import inspect, pickle, re, warnings
    from unittest import mock
    from gensim.parsing.preprocessing import preprocess_string
    from gensim.utils import deaccent, simple_preprocess, simple_tokenize, tokenize
    text = "The Ponies were naïvely running!"
    calls = [simple_preprocess, deaccent, lambda text: list(tokenize(text, lower=True)), preprocess_string]
    expected, signature = [call(text) for call in calls], inspect.signature(tokenize)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        w2vlite.patch_gensim()
    assert inspect.isgeneratorfunction(simple_tokenize)
    assert [call(text) for call in calls] == expected
    assert list(inspect.signature(tokenize).parameters) == list(signature.parameters)
    assert pickle.loads(pickle.dumps(deaccent)) is deaccent and b"w2vlite" not in pickle.dumps(deaccent)
    with mock.patch("w2vlite.utils.letter_runs", return_value=["ours"]):
        assert simple_preprocess(text, max_len=9) == list(tokenize(text)) == list(simple_tokenize(text)) == ["ours"]
    assert w2vlite.parsing.preprocessing._stem.cache_info().currsize
    with mock.patch("gensim.utils.PAT_ALPHABETIC", re.compile("[a-z0-9]+")):
        assert simple_preprocess("Covid19") == ["covid19"]
    """
    )


def test_the_patch_chooses_the_default_steps_and_files_keep_theirs(tmp_path):
    program = """
    gensim.models.Word2Vec(TINY).save("adaptive")
    w2vlite.patch_gensim(adaptive=False)
    assert not gensim.models.FastText(bucket=10).adaptive
    assert gensim.models.Word2Vec.load("adaptive").adaptive and w2vlite.Word2Vec().adaptive
    """
    run_python(PATCHED + program, cwd=tmp_path)


@pytest.mark.parametrize("before", ["", "from gensim.models import Doc2Vec, FastText"], ids=["ours", "theirs"])
def test_doc2vec_and_fasttext_are_ours_whichever_is_imported_first(before, tmp_path):
    program = """
    from gensim.models import Doc2Vec, FastText, Word2Vec
    from gensim.models.doc2vec import TaggedDocument
    documents = [TaggedDocument(words, [number]) for number, words in enumerate(TINY)]
    for kind, corpus, options in ((Doc2Vec, documents, {}), (FastText, TINY, {"bucket": 50})):
        model = kind(corpus, sample=0, **SMALL, **options)
        assert model.syn1neg.any() and isinstance(model, Word2Vec)
        assert isinstance(model, getattr(w2vlite, kind.__name__))
        model.save(kind.__name__)
        loaded = kind.load(kind.__name__)
        assert type(loaded) is kind and np.array_equal(loaded.wv["oak"], model.wv["oak"])
        train(loaded, corpus)
        assert not np.array_equal(loaded.syn1neg, model.syn1neg)
    """
    run_python(f"    {before}" + PATCHED + program, cwd=tmp_path)


def test_files_pass_between_patched_and_unpatched_processes(tmp_path):
    original = gensim.models.Word2Vec([["oak", "elm"]] * 5)
    original.save(str(tmp_path / "theirs"))
    run_python(
        PATCHED
        + """
    model = gensim.models.Word2Vec.load("theirs")
    assert isinstance(model, w2vlite.Word2Vec)
    model.build_vocab(TINY, update=True)
    train(model, TINY)
    model.save("model", sep_limit=10)
    model.wv.save("vectors")
    np.save("expected.npy", model.wv.vectors)
    """,
        cwd=tmp_path,
    )
    assert b"w2vlite." not in (tmp_path / "model").read_bytes()
    model = gensim.models.Word2Vec.load(str(tmp_path / "model"))
    for wv in (model.wv, gensim.models.KeyedVectors.load(str(tmp_path / "vectors"))):
        assert type(wv) is gensim.models.KeyedVectors
        np.testing.assert_array_equal(wv.vectors, np.load(tmp_path / "expected.npy"))
    assert model.train([["oak", "yew"]], total_examples=1, epochs=1)[1] == 2


def test_annoy_and_coherence_work_on_our_vectors():
    run_python(
        PATCHED
        + """
    from gensim.similarities.annoy import AnnoyIndexer
    model = gensim.models.Word2Vec(TINY, sample=0, **SMALL)
    exact = model.wv.most_similar([model.wv["oak"]], topn=3)
    for indexed in (model, model.wv):
        near = model.wv.most_similar([model.wv["oak"]], topn=3, indexer=AnnoyIndexer(indexed, 10))
        assert [word for word, _ in near] == [word for word, _ in exact], (near, exact)

    options = {"topics": [["oak", "elm", "ash"]], "dictionary": gensim.corpora.Dictionary(TINY), "coherence": "c_w2v"}
    ours, theirs = (
        gensim.models.CoherenceModel(keyed_vectors=wv, **options).get_coherence()
        for wv in (model.wv, model.wv.to_gensim())
    )
    assert abs(ours - theirs) < 1e-6
    assert -1 <= gensim.models.CoherenceModel(texts=TINY, **options).get_coherence() <= 1
    """
    )


def test_an_override_of_the_training_job_gets_raw_sentences():
    run_python(
        PATCHED
        + """
    seen = []

    class Decoding(gensim.models.Word2Vec):
        def _do_train_job(self, sentences, alpha, inits):
            seen.extend(sentences)
            return super()._do_train_job([[word.lower() for word in words] for words in sentences], alpha, inits)

    model = Decoding(sample=0, **SMALL)
    model.build_vocab(TINY)
    shouted = [[word.upper() for word in words] for words in TINY]
    assert train(model, shouted) == (75, 75)
    assert seen == shouted and model.syn1neg.any()
    """
    )


def test_patched_models_can_be_pickled_and_copied():
    run_python(
        START
        + """
    import copy, pickle, gensim
    earlier = gensim.models.Word2Vec(TINY, **SMALL)
    earlier_pickle = pickle.dumps(earlier)
    w2vlite.patch_gensim()
    for model in (earlier, gensim.models.Word2Vec(TINY, **SMALL), pickle.loads(earlier_pickle)):
        for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
            assert np.array_equal(twin.wv.vectors, model.wv.vectors) and train(twin, TINY)[1] == 75
    """
    )


def test_earlier_imports_are_reached_under_any_name_and_the_rest_is_reported(tmp_path):
    run_python(
        START
        + """
    import logging, pickle, pytest
    from gensim.models.doc2vec import TaggedDocument
    from gensim.models.fasttext import FastText, FastTextKeyedVectors
    from gensim.models.word2vec import LineSentence as Lines, Word2Vec as W2V

    class Own(FastTextKeyedVectors):
        pass

    def make(kind=W2V):
        return kind(TINY)

    document, lines = TaggedDocument(["oak"], [0]), []
    logging.basicConfig(level=logging.INFO, stream=type("Stream", (), {"write": lines.append}))
    with pytest.warns(UserWarning, match="__main__.Own is built on gensim's own FastTextKeyedVectors") as caught:
        w2vlite.patch_gensim()
    assert len(caught) == 1 and "replaced gensim's Word2Vec, FastText, Doc2Vec" in lines[0]
    assert issubclass(W2V, w2vlite.Word2Vec) and Lines is w2vlite.corpus.LineSentence
    assert Own.__bases__ == (FastTextKeyedVectors,) and FastText.__module__.startswith("gensim.")
    with pytest.warns(UserWarning, match="gensim, and not w2vlite, is training this Word2Vec"):
        make().save("earlier")
    assert pickle.loads(pickle.dumps(document)) == document
    logging.getLogger("gensim").setLevel(logging.ERROR)
    lines.clear()
    assert W2V.load("earlier").wv["oak"].any() and not lines
    """,
        cwd=tmp_path,
    )


def test_what_gensim_builds_on_its_vectors_and_a_programs_mocks_still_work(tmp_path):
    run_python(
        PATCHED
        + """
    from unittest import mock
    from gensim.models.poincare import PoincareModel
    model = PoincareModel([("oak", "tree"), ("elm", "tree"), ("tree", "plant"), ("fern", "plant")], size=2, negative=1)
    model.train(epochs=1)
    model.save("poincare")
    assert isinstance(kv := PoincareModel.load("poincare").kv, gensim.models.KeyedVectors) and kv.most_similar("oak")
    with mock.patch("gensim.models.word2vec.Word2Vec") as fake:
        assert gensim.models.word2vec.Word2Vec is fake
    assert issubclass(gensim.models.word2vec.Word2Vec, w2vlite.Word2Vec)
    """,
        cwd=tmp_path,
    )
