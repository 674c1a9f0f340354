import numpy as np
import pytest

from tests.helpers import SMALL, TINY, as_text, assert_same_weights, tagged
from w2vlite import Doc2Vec, FastText, Word2Vec
from w2vlite.models.callbacks import CallbackAny2Vec

SETTINGS = SMALL | {"min_count": 3, "sample": 0}


def admitted(model, *days):
    for day in days:
        model.build_vocab([day.split()], update=True)
    return {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key[6:]}


@pytest.mark.parametrize(("limit", "expected"), [(0, {}), (10, {"twice": 6, "once": 3})])
def test_counts_add_up_over_updates(limit, expected):
    assert admitted(Word2Vec(TINY, remember_rare=limit, **SETTINGS), *["twice once twice"] * 3) == expected


@pytest.mark.parametrize(("kind", "options"), [(Word2Vec, {}), (FastText, {"bucket": 9}), (Doc2Vec, {})])
def test_the_first_corpus_is_remembered_in_the_saved_model(tmp_path, kind, options):
    corpus = tagged if kind is Doc2Vec else list
    kind(corpus([*TINY, ["new", "new"]]), remember_rare=5, **SETTINGS, **options).save(tmp_path / "model")
    model = kind.load(tmp_path / "model")
    model.build_vocab(corpus([["new"]]), update=True)
    assert model.wv.get_vecattr("new", "count") == 3


def test_the_oldest_and_then_the_rarest_are_forgotten():
    model = Word2Vec(TINY, remember_rare=2, **SETTINGS)
    assert admitted(model, "old old", "oak a b b", "c", "old a a b") == {"b": 3}
    assert len(model._rare_counts) == 2


def test_a_dry_run_and_a_new_vocabulary_remember_nothing_of_their_past():
    model = Word2Vec(TINY, remember_rare=5, **SETTINGS)
    model.build_vocab([["new", "new"]], update=True, dry_run=True)
    assert admitted(model, "new new") == {}
    model.build_vocab(TINY)
    assert admitted(model, "new new") == {}


def test_the_limit_is_checked():
    with pytest.raises(ValueError, match="remember_rare"):
        Word2Vec(remember_rare=-1)


@pytest.fixture
def long_tail(write):
    """A file whose last rare words come after the many that are always looked at."""
    return write("".join(f"oak rare{k} elm\n" for k in range(1500)))


def test_a_subclass_sees_every_count(long_tail):
    class Curious(Word2Vec):
        def prepare_vocab(self, **options):
            self.seen = dict(self.raw_vocab)
            return super().prepare_vocab(**options)

    assert Curious(corpus_file=long_tail, **SETTINGS).seen["rare1499"] == 1
    for options in ({"keep_raw_vocab": True}, {"min_count": 1}, {"trim_rule": lambda *_: 2}):
        model = Word2Vec(**SETTINGS)
        model.build_vocab(corpus_file=long_tail, **options)
        assert "rare1499" in (model.raw_vocab or model.wv)


@pytest.mark.parametrize("settings", [{}, {"sorted_vocab": 0}, {"null_word": 1}, {"max_final_vocab": 50}], ids=str)
def test_a_file_gives_the_same_model_as_its_token_lists(write, settings):
    """Many words have equal counts, so their order depends on where they first appear."""
    sentences = np.random.default_rng(0).zipf(1.2, (300, 20)).astype(str).tolist()
    from_file = Word2Vec(corpus_file=write(as_text(sentences)), **SETTINGS | settings)
    from_lists = Word2Vec(sentences, **SETTINGS | settings)
    assert from_file.wv.index_to_key == from_lists.wv.index_to_key
    assert_same_weights(from_file, from_lists)


def test_a_rare_word_that_a_callback_adds_is_trained(long_tail):
    class Add(CallbackAny2Vec):
        def on_epoch_end(self, model):
            if "rare1499" not in model.wv:
                model.build_vocab([["rare1499"] * 3], update=True)
                self.start = model.wv["rare1499"].copy()

    model = Word2Vec(corpus_file=long_tail, callbacks=[add := Add()], **SETTINGS | {"epochs": 2})
    assert (model.wv["rare1499"] != add.start).any()
