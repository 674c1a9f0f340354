import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from tests.helpers import (
    SMALL,
    TINY,
    AfterEpoch,
    Reiterable,
    as_text,
    assert_same_weights,
    press_ctrl_c,
    run_python,
    skip_on_windows,
    tagged,
    train,
)
from w2vlite import Doc2Vec, KeyedVectors, distributed
from w2vlite._training import Run
from w2vlite.models.doc2vec import TaggedDocument, TaggedLineDocument

MODES = {
    "dbow": {"dm": 0},
    "dbow+w": {"dm": 0, "dbow_words": 1},
    "dm/m": {},
    "dm/s": {"dm_mean": 0},
    "dm/c": {"dm_concat": 1, "window": 2},
}
SETTINGS = SMALL | {"sample": 0}
each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


def assert_same_model(model, other):
    assert_same_weights(model, other)
    assert (model.dv.index_to_key, model.dv.key_to_index) == (other.dv.index_to_key, other.dv.key_to_index)
    np.testing.assert_array_equal(model.dv.vectors, other.dv.vectors)


def trained_tags(documents, **settings):
    """Whether training moves each row."""
    model = Doc2Vec(**SETTINGS | settings)
    model.build_vocab(**documents)
    before = model.dv.vectors.copy()
    model.train(**documents, total_words=model.corpus_total_words, epochs=2)
    return (model.dv.vectors != before).any(axis=1).tolist()


@pytest.fixture
def model():
    return Doc2Vec(tagged(TINY), **SETTINGS)


@each_mode
@pytest.mark.parametrize("objective", [{}, {"hs": 1, "negative": 0}], ids=["noise", "tree"])
def test_an_inferred_vector_finds_its_own_document(mode, objective):
    texts = np.random.default_rng(0).integers(300, size=(200, 30)).astype(str).tolist()
    settings = SETTINGS | {"vector_size": 32, "workers": 2, "epochs": 40, "alpha": 0.05, "compute_loss": True}
    model = Doc2Vec(tagged(texts), **settings, **mode, **objective)
    nearest = model.dv.most_similar_batch(model.infer_vectors(texts), topn=1)
    assert np.mean([tag == own for own, [(tag, _)] in enumerate(nearest)]) > 0.9
    assert 0 < model.history[-1]["loss"] < model.history[0]["loss"]


@pytest.mark.parametrize("dm", [0, 1])
@pytest.mark.parametrize("pieces", [1, 200], ids=["long documents", "shared tags"])
def test_a_tag_of_many_tokens_does_not_overshoot(topics, dm, pieces):
    texts = {topic: [word for words in topics for word in words if word[0] == topic] for topic in "abcde"}
    documents = [TaggedDocument(texts[topic][k::pieces], [topic]) for k in range(pieces) for topic in texts]
    model = Doc2Vec(documents, dm=dm, alpha=0.05, **SETTINGS)
    assert np.abs(model.dv.vectors).max() < 10
    assert [model.dv.most_similar([vector])[0][0] for vector in model.infer_vectors(texts.values())] == list(texts)


def test_the_arguments_that_gensim_ignores_have_their_effect(tmp_path):
    model = Doc2Vec(tagged(TINY), dm_mean=0, comment="mine", trim_rule=lambda word, *_: word == "oak", **SETTINGS)
    assert (str(model), "oak" in model.wv) == ('Doc2Vec<"mine",dm/s,d16,n5,w5>', False)
    mapped = Doc2Vec(tagged(TINY), dv_mapfile=tmp_path / "tags.npy", **SETTINGS)
    assert_same_model(mapped, Doc2Vec(tagged(TINY), **SETTINGS))
    skip_on_windows("way to replace a mapped file")
    mapped.build_vocab(tagged(TINY, "n{}".format), update=True)
    assert train(mapped, tagged(TINY, "n{}".format)) == (75, 75)
    np.testing.assert_array_equal(np.load(tmp_path / "tags.npy"), mapped.dv.vectors)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sg": 1}, "takes no sg"),
        ({"dm": 2}, "dm must"),
        ({"dm_mean": 0, "cbow_mean": 1}, "only one"),
        ({"dm_tag_count": 0}, "dm_tag_count"),
        ({"dm_concat": 1, "window": 10**6}, "window"),
        ({"softmax": True}, "softmax"),
        ({"kernel": "gensim"}, "kernel"),
        ({"dv": {}}, "KeyedVectors"),
        ({"dv": KeyedVectors(3, 1)}, "reserved rows"),
        ({"dv_mapfile": "tags.gz"}, "dv_mapfile"),
        ({"documents": TINY}, "position 0 must be a TaggedDocument"),
        ({"documents": [TaggedDocument(["oak"], 3)]}, r"such as \[3\]"),
        ({"documents": [TaggedDocument(["oak"], [float("nan")])]}, "missing"),
        ({"documents": [TaggedDocument(None, [0])]}, "missing"),
        ({"documents": [TaggedDocument(["oak"], [10**8])]}, "100,000,000 is too large"),
        ({"documents": [TaggedDocument(["oak"], [2**70])]}, "too large"),
        ({"documents": iter(tagged(TINY))}, "only once"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Doc2Vec(**{"documents": tagged(TINY)} | SETTINGS | settings)


@each_mode
def test_every_way_to_give_a_corpus_trains_alike(topics, write, mode):
    texts = [[], *topics[:300], [], [word for words in topics[:1000] for word in words], []]
    path, expected = write(as_text(texts)), Doc2Vec(tagged(texts), **SETTINGS, **mode)
    plain = [SimpleNamespace(words=tuple(words), tags=np.array([k])) for k, words in enumerate(texts)]
    assert_same_model(Doc2Vec(corpus_file=path, **SETTINGS, **mode), expected)
    for documents, cache in [
        (TaggedLineDocument(path), True),
        (TaggedLineDocument(path), False),
        (Reiterable(plain), True),
    ]:
        assert_same_model(Doc2Vec(documents, cache=cache, **SETTINGS, **mode), expected)


def test_tags_follow_documents_that_are_shuffled_between_epochs():
    documents = tagged([["oak"] * 9] + [["unknown"]] * 5)
    model = Doc2Vec(dm=0, callbacks=[AfterEpoch(lambda _: documents.reverse())], **SETTINGS | {"min_count": 6})
    model.build_vocab(documents)
    before = model.dv.vectors.copy()
    train(model, documents, epochs=2)
    assert (model.dv.vectors != before).any(axis=1).tolist() == [True] + [False] * 5


@each_mode
def test_each_line_trains_its_own_tag(write, mode):
    path = write(as_text([["oak", "elm"] * 15_000, [], ["elm"], ["oak"], ["elm"]]))
    assert trained_tags({"corpus_file": path}, workers=2, **mode) == [True, False, True, True, True]


@pytest.mark.parametrize("slots", [1, 2, 5])
def test_concatenation_trains_any_number_of_tags(slots):
    documents = [TaggedDocument(TINY[0], tags) for tags in ([], [0], [1, 2], [3, 4, 5])]
    assert all(trained_tags({"documents": documents}, dm_concat=1, dm_tag_count=slots))


@each_mode
def test_tags_train_without_a_window(mode):
    assert all(trained_tags({"documents": tagged(TINY)}, **mode | {"window": 0}))


def test_the_shape_of_a_joined_input_is_fixed():
    model = Doc2Vec(tagged(TINY), dm_concat=1, window=2, hs=1, **SETTINGS)
    model.build_vocab(tagged([["larch"]]), update=True)
    assert (model.wv.index_to_key.count("\0"), model.syn1.shape, model.layer1_size) == (1, (8, 80), 80)
    with pytest.raises(NotImplementedError, match="dm_concat"):
        model.predict_output_word(["oak"])
    weights, model.window = model.syn1neg.copy(), 3
    with pytest.raises(ValueError, match="window"):
        model.infer_vector(["oak"])
    model.window = 2
    np.testing.assert_array_equal(model.syn1neg, weights)


@each_mode
def test_lock_factors_hold_tags_and_words(mode):
    model = Doc2Vec(tagged(TINY), **SETTINGS, **mode)
    model.dv.vectors_lockf, model.wv.vectors_lockf = np.float32([0, 1]), np.zeros(1, np.float32)
    before = copy.deepcopy(model)
    train(model, tagged(TINY))
    assert (model.dv.vectors != before.dv.vectors).any(axis=1).tolist() == [False, True] * 10
    np.testing.assert_array_equal(model.wv.vectors, before.wv.vectors)


@pytest.mark.parametrize("mode", [MODES["dbow"], MODES["dm/c"]], ids=["dbow", "dm/c"])
def test_rounds_repeat_on_any_cores_and_across_a_checkpoint(topics, tmp_path, monkeypatch, mode):
    def stop(training, *step):
        finish_step(training, *step)
        if (training.position.epoch, training.position.steps) == (1, 2):
            raise KeyboardInterrupt

    settings, finish_step = SETTINGS | mode | {"workers": 3, "deterministic": True}, Run.finish_step
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    monkeypatch.setenv("W2VLITE_CORES", "1")
    unbroken = Doc2Vec(tagged(topics), **settings)
    monkeypatch.setenv("W2VLITE_CORES", "3")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Run, "finish_step", stop)
        Doc2Vec(tagged(topics), **saving, **settings)
    with pytest.raises(ValueError, match="differs in text"):
        Doc2Vec(tagged(topics, lambda k: k ^ 1), **saving, **settings)
    assert_same_model(Doc2Vec(tagged(topics), **saving, **settings), unbroken)


def test_the_tags_cannot_be_replaced_within_an_epoch(model):
    with pytest.raises(RuntimeError, match="cannot be replaced"):
        train(model, tagged(TINY), callbacks=[SimpleNamespace(on_batch_end=lambda model: model.dv.remove_words([0]))])


def test_searches_see_what_was_trained_since(model):
    model.dv.most_similar(0)
    model.dv.vectors = model.dv.vectors.astype(np.float64)
    train(model, tagged(TINY), epochs=20, start_alpha=0.2)
    assert model.dv.most_similar([model.dv[0]])[0] == (0, pytest.approx(1))


@each_mode
def test_a_saved_model_infers_the_same_in_another_process(tmp_path, mode):
    model = Doc2Vec(tagged(TINY, lambda k: f"n{k}" if k % 2 else k), hs=1, **SETTINGS, **mode)
    model.save(tmp_path / "model")
    for twin in (Doc2Vec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_same_model(twin, model)
    program = "import w2vlite; print(w2vlite.Doc2Vec.load(sys.argv[1], mmap='r').infer_vector(['oak', 'elm']).tolist())"
    assert run_python(program, tmp_path / "model").strip() == str(model.infer_vector(["oak", "elm"]).tolist())


@each_mode
def test_inference_is_the_same_alone_in_a_batch_and_on_threads(topics, mode):
    model, texts = Doc2Vec(tagged(topics[:500]), **SETTINGS, **mode), [[], ["unknown"], ["other"], *topics[-400:]]
    before = pickle.dumps(model)
    with ThreadPoolExecutor(4) as pool:
        alone = np.array(list(pool.map(model.infer_vector, texts)))
    np.testing.assert_array_equal(model.infer_vectors(iter(tagged(texts[::-1]))), alone[::-1])
    np.testing.assert_array_equal(model.infer_vector(["unknown", *texts[-1]]), alone[-1])
    assert (alone[:3].any(), len(np.unique(alone[3:], axis=0))) == (False, 400)
    assert model.infer_vectors([]).shape == (0, 16)
    assert pickle.dumps(model) == before
    assert pickle.loads(pickle.dumps(vars(model)))["dv"].index_to_key == model.dv.index_to_key


@pytest.mark.parametrize("settings", [{"dm": 0}, {"dm_concat": 1, "dm_tag_count": 2}], ids=str)
def test_every_word_counts_in_inference(settings):
    model = Doc2Vec(tagged(TINY), **SETTINGS, **settings)
    start = ["oak"] * 10_000
    assert model.similarity_unseen_docs(start, start + ["elm"] * 5000) < 0.99
    assert np.abs(model.infer_vector(start)).max() > 0.5 / 16


@pytest.mark.parametrize(
    "change",
    [
        lambda model: train(model, tagged(TINY)),
        lambda model: setattr(model, "negative", 1),
        lambda model: setattr(model, "syn1neg", -model.syn1neg),
        lambda model: setattr(model.wv, "vectors", -model.wv.vectors),
        lambda model: model.build_vocab(tagged([["larch"]]), update=True),
        lambda model: model.wv.remove_words(["oak"]),
    ],
)
def test_inference_follows_changes_to_the_model(model, change):
    words = ["oak", "elm", "larch", "yew"]
    before = model.infer_vector(words)
    change(model)
    assert not np.array_equal(model.infer_vector(words), before)
    np.testing.assert_array_equal(model.infer_vector(words), copy.deepcopy(model).infer_vector(words))


def test_faults_in_inference_are_named(model):
    for call in (model.infer_vector, model.infer_vectors, lambda text: model.infer_vectors([text])):
        with pytest.raises(TypeError, match="string"):
            call("oak elm")
    with pytest.raises(FloatingPointError, match="alpha"):
        model.infer_vector(["oak"], alpha=1e300)
    with pytest.raises(RuntimeError, match="trained model"):
        Doc2Vec().infer_vector(["oak"])


def test_an_interrupt_ends_endless_inference(model):
    threading.Timer(0.2, press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        model.infer_vector(["oak"] * 10_000, epochs=10**9)
    assert model.infer_vector(["oak"]).any()


def test_a_cluster_refuses_documents():
    pytest.importorskip("distributed")
    for corpus, settings in ((tagged(TINY), {}), ("corpus.txt", {"dm": 0})):
        with pytest.raises(NotImplementedError, match="Doc2Vec"):
            distributed.train(corpus, **settings)
