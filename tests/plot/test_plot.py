import itertools
import os
import warnings

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, random_vectors
from w2vlite import Word2Vec, plot
from w2vlite.rnn import TextClassifier

TEXTS, LABELS = [["oak"] * 6, ["fir", "elm"] * 3, ["elm"]], ["a", "b", "a"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.png"


def test_a_map_has_each_word_once_and_no_label_hides_another(topics, path):
    wv = Word2Vec(topics[:3000], vector_size=8, sample=0, workers=1).wv
    (axes,) = plot.word_map(wv, ["a1", "a2", "b1"], topn=6, path=path).axes
    expected = {"a1", "a2", "b1"} | {near for word in ("a1", "a2", "b1") for near, _ in wv.most_similar(word, topn=6)}
    assert sorted(text.get_text() for text in axes.texts) == sorted(expected)
    axes.figure.draw_without_rendering()
    assert not any(a.overlaps(b) for a, b in itertools.combinations([t.get_window_extent() for t in axes.texts], 2))


def test_a_map_keeps_more_groups_apart_than_two_components_can(topics, path):
    wv = Word2Vec(topics, vector_size=16, sample=0, workers=1).wv
    (axes,) = plot.word_map(wv, [f"{topic}1" for topic in "abcde"], topn=5, path=path).axes
    points, groups = np.array([text.xy for text in axes.texts]), np.array([text.get_text()[0] for text in axes.texts])
    distances, is_kin = np.linalg.norm(points[:, None] - points, axis=2), groups[:, None] == groups
    assert distances[~is_kin].min() > max(distances[is_kin].max(), distances.max() / 3)


def test_words_stay_text(path):
    words = [r"$\frac$", "_a\nb", "<script>"]
    (axes,) = plot.word_map(random_vectors(words), words, topn=0, path=path.with_suffix(".svg")).axes
    assert [text.get_text() for text in axes.texts] == [r"$\frac$", r"_a\nb", "<script>"]
    assert "<script>" not in path.with_suffix(".svg").read_text()
    plot.confusion_matrix(words, words, path=path)


def test_chinese_is_drawn_in_a_font_that_has_it(path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = plot.word_map(random_vectors(["橡树", "榆树"]), "橡树", path=path)
        figure.savefig(path)  # where matplotlib itself would warn
    if caught and not os.environ.get("CI"):
        pytest.skip("needs a Chinese font")
    assert not caught


def test_a_character_in_no_font_is_one_warning(path):
    with pytest.warns(UserWarning, match="no font has") as caught:
        plot.word_map(random_vectors(["\U000e0fff\U000e0ffe"]), "\U000e0fff\U000e0ffe", path=path)
    assert len(caught) == 1


def test_training_curves(path):
    model = Word2Vec(TINY, compute_loss=True, sample=0, **SMALL)
    (axes,) = plot.training_curves(model, path=path).axes
    assert list(axes.lines[0].get_ydata()) == [epoch["loss"] / 75 for epoch in model.history]
    classifier = TextClassifier(hidden_size=4, epochs=3).fit(TEXTS * 50, LABELS * 50)
    loss, _, _ = plot.training_curves(classifier, path=path).axes
    assert list(loss.lines[1].get_ydata()) == [epoch["held_out_loss"] for epoch in classifier.history_]
    with pytest.raises(ValueError, match="compute_loss=True"):
        plot.training_curves(Word2Vec(TINY, **SMALL))


def test_gradient_norms_line_up_at_the_last_token(path):
    classifier = TextClassifier(hidden_size=4, epochs=1, pooling="last", bidirectional=False).fit(TEXTS, LABELS)
    (line,) = plot.gradient_norms(classifier, [*TEXTS, []], [*LABELS, "a"], path=path).axes[0].lines
    norms = classifier.gradient_norms(TEXTS, LABELS)
    assert list(line.get_xdata()) == [-5, -4, -3, -2, -1, 0]
    assert line.get_ydata()[-1] == pytest.approx(np.median([table[-1, 0] for table in norms]))


def test_confusion_matrix(path):
    (axes,) = plot.confusion_matrix(["a", "a", "a", "b"], np.array(["a", "b", "b", "c"]), path=path).axes
    assert {text.get_position(): text.get_text() for text in axes.texts} == {(0, 0): "1", (1, 0): "2", (2, 1): "1"}
    assert axes.get_title() == "Accuracy 25.0%"
    with pytest.raises(ValueError, match="up to 100 classes"):
        plot.confusion_matrix(range(101), range(101))


def test_the_projectors_files_line_up(tmp_path):
    wv = random_vectors(["oak", " ", "a\tb\n", 7, "\ufeff", "cut off"])
    plot.export_projector(wv, tmp_path / "logs", limit=5)
    assert (tmp_path / "logs/metadata.tsv").read_text().splitlines() == ["oak", "' '", "a\\tb\\n", "7", "'\\ufeff'"]
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "logs/vectors.tsv", np.float32, delimiter="\t"), wv.vectors[:5])


def test_an_explanation_has_a_bar_for_each_token(path):
    classifier = TextClassifier(hidden_size=4, epochs=1, seed=0).fit(TEXTS, LABELS)
    (axes,) = plot.explanation(classifier, ["oak", "$x$", "elm"], "b", path=path).axes
    drawn = [(name.get_text(), bar.get_width()) for name, bar in zip(axes.get_yticklabels(), axes.patches, strict=True)]
    assert drawn == classifier.explain(["oak", "$x$", "elm"], "b")
    assert len(plot.explanation(classifier, ["oak"] * 99, path=path).axes[0].patches) == 40


def test_every_plot_draws_on_given_axes(path):
    from matplotlib.figure import Figure

    curves, norms, *others = (figure := Figure()).subplots(1, 5)
    for cell in ("rnn", "lstm"):
        classifier = TextClassifier(cell=cell, hidden_size=4, epochs=2, bidirectional=False).fit(TEXTS, LABELS)
        assert plot.training_curves(classifier, ax=curves) is figure
        plot.gradient_norms(classifier, TEXTS, LABELS, ax=norms)
    for axes in (curves, norms):
        assert [text.get_text().split(",")[0] for text in axes.get_legend().texts] == ["RNN", "LSTM"]
        assert len({line.get_color() for line in axes.lines}) == 2
    plot.explanation(classifier, TEXTS[0], ax=others[0])
    plot.confusion_matrix(LABELS, LABELS, ax=others[1])
    assert plot.word_map(random_vectors(), ["oak"], ax=others[2], path=path) is figure
    assert all(axes.has_data() for axes in others)
