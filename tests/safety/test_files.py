"""A file neither chooses code nor tells secrets."""

import functools
import http.server
import json
import logging
import os
import re
import threading
import zipfile

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, random_vectors, run_python
from w2vlite import FastText, KeyedVectors, Phrases, TextsCorpus, Tokenizer, Word2Vec, classic, rnn, utils
from w2vlite.models.fasttext import load_facebook_model, save_facebook_model

TEXTS, LABELS = ["an oak", "a fir"] * 10, ["broadleaf", "conifer"] * 10
NETWORK = {"hidden_size": 4, "epochs": 1, "workers": 1, "seed": 0}
CALLS = []

SPLITTERS = {
    "classifier": (lambda split: rnn.TextClassifier(**NETWORK, tokenizer=split).fit(TEXTS, LABELS), "predict_proba"),
    "language": (lambda split: rnn.LanguageModel(**NETWORK, tokenizer=split).fit(TEXTS), "perplexity"),
    "tfidf": (lambda split: classic.Tfidf(tokenizer=split).fit(TEXTS), "transform"),
    "documents": (lambda split: classic.DocumentVectors(random_vectors(), tokenizer=split).fit(TEXTS), "transform"),
}


def spy(*arguments, **keywords):
    CALLS.append((arguments, keywords))
    return arguments[0].split() if arguments else 0


def scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


def dense(answer):
    return answer.toarray() if hasattr(answer, "toarray") else answer


@pytest.mark.parametrize("split", [spy, lambda text: text.split(), re.compile(r"\w+").findall])
@pytest.mark.parametrize(("fit", "method"), SPLITTERS.values(), ids=SPLITTERS)
def test_the_caller_hands_over_a_tokenizer(fit, method, split, tmp_path):
    (model := fit(split)).save(path := tmp_path / "model")
    expected = dense(getattr(model, method)(["oak fir"]))
    CALLS.clear()
    with pytest.raises(LookupError, match=r"load\(path, tokenizer=\.\.\.\)"):
        getattr(type(model).load(path), method)(["oak fir"])
    assert not CALLS
    np.testing.assert_array_equal(
        dense(getattr(type(model).load(path, tokenizer=split), method)(["oak fir"])), expected
    )


@pytest.mark.parametrize("split", [str.split, utils.simple_preprocess, Tokenizer(lowercase=True), "words"])
def test_known_tokenizers_load_by_themselves_and_cannot_be_swapped(split, tmp_path):
    (model := SPLITTERS["classifier"][0](split)).save(path := tmp_path / "model")
    np.testing.assert_array_equal(type(model).load(path).predict_proba(TEXTS), model.predict_proba(TEXTS))
    with pytest.raises(ValueError, match="lacks no tokenizer"):
        type(model).load(path, tokenizer=spy)


@pytest.mark.parametrize("for_gensim", [False, True])
def test_only_a_scorer_is_called_as_one(for_gensim, tmp_path):
    if for_gensim:
        pytest.importorskip("gensim")
    phrases, path = Phrases(TINY, 1, 6, scoring=scorer), str(tmp_path / "phrases")
    (phrases.to_gensim() if for_gensim else phrases).save(path)
    assert Phrases.load(path).scoring is scorer
    phrases.scoring = spy
    (phrases.to_gensim() if for_gensim else phrases).save(path)
    CALLS.clear()
    with pytest.raises(LookupError, match="does not name the parameters"):
        Phrases.load(path)[TINY[0]]
    assert not CALLS


def planted(owner, name):
    vars(owner)[name] = spy
    return owner


@pytest.mark.parametrize(
    ("plant", "use"),
    [
        (lambda model: planted(model, "hashfxn"), lambda model: model.seeded_vector("oak", 4)),
        (lambda model: planted(model, "_file_reader"), lambda model: model.build_vocab(corpus_file=__file__)),
        (lambda model: planted(model, "get_vector"), lambda vectors: vectors.get_vector("oak")),
        (
            lambda model: vars(model).update(random=planted(utils.SaveLoad(), "randint")),
            lambda model: model.train(TINY, total_examples=20, epochs=1),
        ),
    ],
)
def test_no_other_attribute_gets_a_function_called(plant, use, tmp_path):
    plant(model := Word2Vec(TINY, sample=0, **SMALL))
    model.save(tmp_path / "model")
    CALLS.clear()
    with pytest.raises(LookupError, match="may not choose code"):
        use(KeyedVectors.load(tmp_path / "model"))
    assert not CALLS


def test_the_users_own_attributes_keep_their_functions(tmp_path):
    model = Word2Vec(TINY, sample=0, **SMALL)
    model.steps, model.wv.kind = {"clean": [spy]}, np.float32
    model.save(tmp_path / "model")
    loaded = Word2Vec.load(tmp_path / "model")
    assert (loaded.steps, loaded.wv.kind) == ({"clean": [spy]}, np.float32)


def test_the_advice_for_what_cannot_be_saved_works(tmp_path):
    model = Word2Vec(TINY, sample=0, **SMALL)
    model.wv.note = object()
    with pytest.raises(TypeError, match=r"leave it out with ignore=\['note'\]"):
        model.save(tmp_path / "model")
    model.save(tmp_path / "model", ignore=["note"])
    assert len(Word2Vec.load(tmp_path / "model").wv) == 6
    with pytest.raises(TypeError, match=r"'index_to_key'.*pickle or joblib can save it"):
        random_vectors([object(), object()]).save(tmp_path / "vectors")


def words_in(path, words):
    content = path.read_bytes()
    document = zipfile.ZipFile(path).read("w2vlite.json") if content.startswith(b"PK") else content
    return re.findall("|".join(words), document.decode(errors="replace"))


def classifier(text, **settings):
    return rnn.TextClassifier(**NETWORK | settings).fit([*TEXTS, text], [*LABELS, "conifer"])


def tagger(text):
    return rnn.SequenceTagger(**NETWORK).fit([text.split()] * 2, [["a", "b"] * 3] * 2)


@pytest.mark.parametrize(
    "save",
    [
        lambda text, path: classifier(text).save(path),
        lambda text, path: classifier(text).compress().save(path),
        lambda text, path: classifier(text).to_onnx(path),
        lambda text, path: classifier("", warm_start=True).fit([*TEXTS, text], [*LABELS, "conifer"]).save(path),
        lambda text, path: tagger(text).save(path),
        lambda text, path: rnn.LanguageModel(**NETWORK).fit(text).save(path),
        lambda text, path: rnn.Seq2Seq(**NETWORK).fit([text.split()], [text.split()]).save(path),
        lambda text, path: rnn.Captioner(**NETWORK).fit([[1.0]], [text.split()]).save(path),
        lambda text, path: classic.Tfidf().fit([text]).save(path),
        lambda text, path: (
            classic.DocumentVectors(random_vectors(sorted(text.split())), weighting="tfidf").fit([text]).save(path)
        ),
    ],
)
def test_the_order_of_saved_words_does_not_follow_the_text(save, tmp_path):
    words, found = ["zoe", "quinn", "x4111", "x1234", "x9876", "x5555"], []
    for text in (" ".join(words), " ".join(words[::-1])):
        save(text, tmp_path / "file")
        found.append(words_in(tmp_path / "file", [*words, '"3[0-9]{3}"']))
    assert set(found[0]) >= set(words)
    assert found[0] == found[1]


def test_a_file_tells_only_the_names_of_files(tmp_path):
    (folder := tmp_path / "secret-project").mkdir()
    model = FastText(TINY, bucket=9, sample=0, **SMALL)
    save_facebook_model(model, folder / "m.bin")
    model.wv.save_word2vec_format(folder / "m.vec")
    model = load_facebook_model(folder / "m.bin")
    model.wv.intersect_word2vec_format(folder / "m.vec")
    for saved in (model, KeyedVectors.load_word2vec_format(folder / "m.vec")):
        with (folder / "m").open("wb") as file:
            saved.save(file)
        utils.SaveLoad.load(folder / "m").save(folder / "again")
        assert b"secret" not in (folder / "again").read_bytes()
    assert saved.lifecycle_events[-1]["fname_or_handle"] == "m"


def test_nor_does_a_file_for_gensim_tell_its_folder(cli, tmp_path):
    pytest.importorskip("gensim")
    (folder := tmp_path / "secret-project").mkdir()
    program = """
        import w2vlite
        w2vlite.patch_gensim()
        from gensim.models import Word2Vec
        Word2Vec([["oak", "elm"]], min_count=1).save(sys.argv[1])
    """
    run_python(program, folder / "m")
    cli("convert", folder / "m", folder / "again", "--to", "gensim")
    assert b"secret" not in (folder / "m").read_bytes() + (folder / "again").read_bytes()


@pytest.fixture
def address(tmp_path):
    """Serves the test's folder."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_urls_password_and_query_stay_out_of_files_logs_and_errors(address, write, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "w2vlite")
    random_vectors().save(tmp_path / "v")
    write("no model", "text")
    loaded = KeyedVectors.load(f"http://me:secret@{address}/v?token=secret")
    with pytest.raises(ValueError, match="/text is not a saved model") as refusal:
        KeyedVectors.load(f"http://me:secret@{address}/text?token=secret")
    assert "secret" not in json.dumps(loaded.lifecycle_events) + caplog.text + str(refusal.value)


def test_a_query_is_no_suffix(address, write, tmp_path):
    write("an oak\n", "p.txt")
    write("id,text\n1,an oak\n", "p.csv")
    utils.save_as_line_sentence([["an", "oak"]], os.path.join(tmp_path, "p.txt.gz"))
    for name in ("p.txt?from=a.gz", "p.txt.gz?raw=true", "p.csv?raw=true#top", "p.txt?from=a.csv"):
        assert list(TextsCorpus(f"http://{address}/{name}")) == [["an", "oak"]]
