import itertools
import math
import zipfile
from pathlib import Path

import nltk
import pytest

from w2vlite.classic import WordNet, _wordnet

pytestmark = pytest.mark.usefixtures("wordnet")


def names(synsets):
    return [synset.name for synset in synsets]


def test_a_synset_and_its_relatives(wordnet):
    dog = wordnet.synsets("Dogs")[0]
    assert (dog.name, dog.pos, dog.lemmas) == ("dog.n.01", "n", ["dog", "domestic_dog", "Canis_familiaris"])
    assert dog.definition.startswith("a member of the genus Canis")
    assert names(dog.hypernyms) == ["canine.n.02", "domestic_animal.n.01"]
    assert "puppy.n.01" in names(dog.hyponyms)
    assert names(dog.holonyms) == ["canis.n.01", "pack.n.06"]
    assert names(dog.meronyms) == ["flag.n.07"]
    assert dog in dog.hypernyms[0].hyponyms
    assert names(wordnet.synsets("dog", "v")) == ["chase.v.01"]
    assert names(wordnet.synsets("New York")[0].hypernyms) == ["city.n.01", "port_of_entry.n.01"]


def test_similarity(wordnet):
    assert wordnet.similarity("car", "automobile") == 1
    assert wordnet.similarity("dog", "cat") == 0.2
    assert wordnet.similarity("dog", "cat", "wup") == pytest.approx(6 / 7)
    assert wordnet.similarity(wordnet.synsets("hit", "v")[0], "slap", "lch") == pytest.approx(math.log(26 / 7))
    assert wordnet.similarity("oak", "quickly") == 0


@pytest.mark.slow  # it reads every noun to find the hierarchy's depth
def test_leacock_and_chodorows_similarity_of_nouns(wordnet):
    assert wordnet.similarity(wordnet.synsets("dog")[0], "cat", "lch") == pytest.approx(math.log(38 / 5))


def test_unknown_words(wordnet):
    assert (wordnet.synsets("qwzx"), wordnet.synsets(""), "qwzx" in wordnet, 3 in wordnet) == ([], [], False, False)
    with pytest.raises(KeyError, match="qwzx"):
        wordnet.similarity("dog", "qwzx")


def test_a_lineage_follows_the_commonest_meaning(wordnet):
    was, dogs, the, number = wordnet._lineages(["was", "dogs", "the", 7])
    assert (was, dogs[:2], dogs[-1], the, number) == (("v", "be.v.01"), ("n", "entity.n.01"), "dog.n.01", (), ())


def test_the_zip_that_nltk_downloads(wordnet, tmp_path, monkeypatch):
    if wordnet.path.endswith(".zip"):
        pytest.skip("the other tests use it")
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora" / "wordnet.zip", "w") as archive:
        archive.write(wordnet.path, "wordnet")
        for file in Path(wordnet.path).glob("*.*"):
            archive.write(file, f"wordnet/{file.name}")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    found = WordNet()
    assert found.path.endswith("wordnet.zip")
    assert found.similarity("dog", "cat") == 0.2


def test_a_missing_database_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    monkeypatch.setattr(_wordnet, "_DEBIAN_FOLDER", str(tmp_path))
    for path in (None, tmp_path):
        with pytest.raises(FileNotFoundError, match=r"nltk\.downloader wordnet"):
            WordNet(path)


@pytest.mark.parametrize("measure", ["path", "wup", "lch"])
def test_adjectives_are_related_by_their_own_links(wordnet, measure):
    def similarity(first, second):
        pairs = itertools.product(wordnet.synsets(first, "a"), wordnet.synsets(second, "a"))
        return max(wordnet.similarity(*pair, measure) for pair in pairs)

    assert similarity("huge", "immense") > similarity("huge", "large") > similarity("huge", "purple") == 0
    assert similarity("happy", "joyful") > 0 == wordnet.similarity("quickly", "sadly", measure)
