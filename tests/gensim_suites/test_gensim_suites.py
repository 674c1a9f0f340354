"""gensim's own tests of Word2Vec, FastText, Doc2Vec, KeyedVectors and Phrases, run against our classes."""

import contextlib
import os
import sys
import unittest

import gensim
import pytest

import w2vlite
from tests.gensim_suites.harness import load_suite

pytestmark = pytest.mark.once

EXCLUDED = {
    "test_simple_analysis": "subclasses the private _PhrasesTransformation",
    "test_analysis_bigrams": "subclasses the private _PhrasesTransformation",
    "test_analysis_connector_words": "subclasses the private _PhrasesTransformation",
    "test_analysis_connector_words_in_between": "subclasses the private _PhrasesTransformation",
    "test_load_word2vec_format_basic": "calls the private _load_word2vec_format",
    "test_load_word2vec_format_limit": "calls the private _load_word2vec_format",
    "test_load_word2vec_format_space_stripping": "calls the private _load_word2vec_format",
    "test_cython_line_sentence_works_with_filename": "uses gensim's Cython reader",
    "test_file_should_not_be_compressed": "wants a compressed corpus_file refused, and we read it",
    "test_word2vec_stand_alone_script": "runs a script of gensim's",
    "test_evaluate_word_analogies": "wants similarity_function ignored",
    "test_get_offsets_and_start_doctags": "calls a private method",
    "test_get_offsets_and_start_doctags_win": "calls a private method",
    "test_cython_linesentence_readline_after_getting_offsets": "uses gensim's Cython reader",
    "test_predict_output_word": "wants integers to be both keys and row numbers",
}
EXCLUDED_CLASSES = {
    "UnpackTest": "calls the private _unpack",
    "UnicodeVocabTest": "calls the private _fasttext_bin._load_vocab",
    "TestFromfile": "calls the private _fasttext_bin._fromfile",
    "SaveFacebookByteIdentityTest": "runs the fasttext program",
    "SaveFacebookFormatReadingTest": "runs the fasttext program",
}
EXPECTED_WARNINGS = {
    "TestWord2VecModel.test_build_vocab_warning": "is one string",
    "TestWord2VecModel.test_persistence_backwards_compatible": "is one string",
    "TestDoc2VecModel.test_build_vocab_warning": "is one string",
    "FastTextKeyedVectorsTest.test_add_vector": "Adding vectors one at a time",
}

SUITES = {
    name: load_suite(name)
    for name in ("test_word2vec", "test_keyedvectors", "test_phrases", "test_fasttext", "test_doc2vec")
}
CASES = {
    f"Test_{suite}_{name}": case
    for suite, module in SUITES.items()
    for name, case in vars(module).items()
    if isinstance(case, type) and issubclass(case, unittest.TestCase) and case.__module__ == module.__name__
}
FUNCTIONS = {name: test for name, test in vars(SUITES["test_fasttext"]).items() if name.startswith("test_")}
globals().update(CASES | FUNCTIONS)


@pytest.fixture(autouse=True)
def exclude_or_watch(request, monkeypatch, tmp_path):
    """Fails a test in which any code of gensim's models runs."""
    if reason := EXCLUDED.get(request.node.name) or EXCLUDED_CLASSES.get(getattr(request.cls, "__name__", None)):
        pytest.skip(reason)
    monkeypatch.chdir(tmp_path)  # some of them save files where they run
    home = os.path.dirname(gensim.models.__file__)
    files = set()
    sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
    warning = EXPECTED_WARNINGS.get(f"{getattr(request.cls, '__name__', '')}.{request.node.name}")
    with pytest.warns(UserWarning, match=warning) if warning else contextlib.nullcontext():
        yield
    sys.settrace(None)
    assert not [file for file in files if file.startswith(home)]


def test_the_classes_under_test_are_ours():
    assert SUITES["test_word2vec"].word2vec.Word2Vec is w2vlite.Word2Vec
    assert SUITES["test_word2vec"].keyedvectors.KeyedVectors is w2vlite.KeyedVectors
    assert SUITES["test_keyedvectors"].KeyedVectors is w2vlite.KeyedVectors
    assert SUITES["test_keyedvectors"].gensim.models.KeyedVectors is w2vlite.KeyedVectors
    assert SUITES["test_fasttext"].FT_gensim is w2vlite.FastText
    assert SUITES["test_doc2vec"].doc2vec.Doc2Vec is w2vlite.Doc2Vec
    assert SUITES["test_phrases"].Phrases is w2vlite.Phrases
    assert SUITES["test_phrases"].FrozenPhrases is w2vlite.FrozenPhrases


def test_every_case_is_collected():
    names = [name for case in CASES.values() for name in unittest.TestLoader().getTestCaseNames(case)]
    assert len(names) + 2 * len(FUNCTIONS) == 173 + 86 + 46  # each function has two cases
    assert set(names) >= EXCLUDED.keys()
