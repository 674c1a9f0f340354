"""Our names and signatures, against gensim's by introspection."""

import importlib
import inspect
import operator

import gensim
import pytest

import w2vlite

CLASSES = [
    *(f"models.word2vec.{name}" for name in ("Word2Vec", "LineSentence", "PathLineSentences", "Text8Corpus")),
    "models.word2vec.BrownCorpus",
    "models.keyedvectors.KeyedVectors",
    "models.fasttext.FastText",
    "models.fasttext.FastTextKeyedVectors",
    *(f"models.doc2vec.{name}" for name in ("Doc2Vec", "TaggedLineDocument", "TaggedBrownCorpus", "Doctag")),
    "models.phrases.Phrases",
    "models.phrases.FrozenPhrases",
    "models.callbacks.CallbackAny2Vec",
    "utils.SaveLoad",
]
FUNCTIONS = [
    *(f"utils.{name}" for name in w2vlite.utils.__all__ if name.islower() and name != "open"),
    *(f"utils.{name}" for name in ("RepeatCorpus", "RepeatCorpusNTimes", "ClippedCorpus")),
    *(f"matutils.{name}" for name in w2vlite.matutils.__all__),
    *(f"models.keyedvectors.{name}" for name in ("prep_vectors", "pseudorandom_weak_vector")),
    *(f"models.fasttext.{name}" for name in ("load_facebook_model", "load_facebook_vectors", "save_facebook_model")),
    "models.fasttext.ft_ngram_hashes",
    *(f"models.phrases.{name}" for name in ("original_scorer", "npmi_scorer")),
]
METHODS = [
    f"{path}.{name}"
    for path in CLASSES
    for name, member in inspect.getmembers(operator.attrgetter(path)(gensim))
    if (inspect.isfunction(member) or inspect.ismethod(member)) and (name == "__init__" or not name.startswith("_"))
]
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@pytest.mark.parametrize("path", FUNCTIONS + METHODS)
def test_gensims_parameters_come_first_with_the_same_defaults(path):
    ours, theirs = (
        [p for p in inspect.signature(operator.attrgetter(path)(library)).parameters.values() if p.kind not in VARIADIC]
        for library in (w2vlite, gensim)
    )
    by_name = {p.name: p.default for p in ours}
    assert {p.name: by_name.get(p.name, "missing") for p in theirs} == {p.name: p.default for p in theirs}
    positional = [p.name for p in theirs if p.kind is not p.KEYWORD_ONLY]
    assert [p.name for p in ours if p.kind is not p.KEYWORD_ONLY][: len(positional)] == positional


def test_that_comparison_covers_the_classes():
    assert {"models.word2vec.Word2Vec.train", "models.keyedvectors.KeyedVectors.load_word2vec_format"} < set(METHODS)


@pytest.mark.parametrize(("kind", "settings"), [("Word2Vec", {}), ("FastText", {"bucket": 9})])
def test_a_trained_model_has_gensims_attributes(kind, settings):
    ours, theirs = (getattr(each.models, kind)([["oak", "elm"]] * 5, hs=1, **settings) for each in (w2vlite, gensim))
    assert [name for name in vars(theirs) if not hasattr(ours, name)] == []
    assert [name for name in vars(theirs.wv) if not hasattr(ours.wv, name)] == []
    assert (str(ours), str(ours.wv)) == (str(theirs), str(theirs.wv))


@pytest.mark.parametrize(
    ("path", "name"),
    [("", "corpora"), (".models", "LdaModel"), (".models.ldamodel", "LdaModel"), (".corpora.dictionary", "Dictionary")],
)
def test_the_rest_of_gensim_is_its_own(path, name):
    ours, theirs = (importlib.import_module(package + path) for package in ("w2vlite", "gensim"))
    assert getattr(ours, name) is getattr(theirs, name)


@pytest.mark.parametrize(
    "statement",
    [
        "w2vlite.summarization",
        "import w2vlite.models.word2vec_inner",
        "from w2vlite.models.word2vec import train_batch_sg",
        "from w2vlite.matutils import softcossim",
    ],
)
def test_a_part_that_cannot_be_handed_over_says_so(statement):
    with pytest.raises((AttributeError, ImportError), match="w2vlite does not include gensim"):
        exec(statement)


def test_a_misspelling_is_an_ordinary_error():
    assert not hasattr(w2vlite.models, "Word3Vec")
    with pytest.raises(ModuleNotFoundError, match="No module named"):
        importlib.import_module("w2vlite.modles")
