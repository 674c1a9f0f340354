"""Ordinary gensim programs. `python programs.py NAME TEXT OUTPUT` saves vectors, and prints each stage's seconds."""

import json
import sys
import time
import zlib
from pathlib import Path
from typing import Any

_seconds: dict[str, float] = {}
_started = time.perf_counter()


def done(stage: str) -> None:
    """Note the time since the last stage."""
    _seconds[stage] = time.perf_counter() - _started - sum(_seconds.values())


def phrases(gensim: Any, path: Path) -> Any:
    """Two passes of phrases over a list, and then Word2Vec."""
    with path.open(encoding="utf-8") as lines:
        corpus = [gensim.utils.simple_preprocess(line) for line in lines]
    done("tokenizing")
    pairs = gensim.models.Phrases(corpus)
    triples = gensim.models.Phrases(pairs[corpus])
    done("counting phrases")
    pairs = pairs.freeze()  # gensim would lose the trigrams if `triples` were frozen too
    done("freezing")
    model = gensim.models.Word2Vec(triples[pairs[corpus]], workers=2)
    done("training")
    return model


def streaming(gensim: Any, path: Path) -> Any:
    """The text is never in memory, so each pass tokenizes it and joins its phrases."""

    def sentences() -> Any:
        with path.open(encoding="utf-8") as lines:
            yield from map(gensim.utils.simple_preprocess, lines)

    class Corpus:
        def __iter__(self) -> Any:
            for sentence in sentences():
                yield phraser[sentence]

    phraser = gensim.models.Phrases(sentences()).freeze()
    done("counting phrases")
    model = gensim.models.Word2Vec(Corpus(), workers=2)
    done("training")
    return model


def documents(gensim: Any, path: Path) -> Any:
    """Doc2Vec from raw text, and a search for some of the documents."""
    tagged, split = gensim.models.doc2vec.TaggedDocument, gensim.utils.simple_preprocess
    with path.open(encoding="utf-8") as lines:
        corpus = [tagged(split(line), [number]) for number, line in enumerate(lines)]
    done("tokenizing")
    model = gensim.models.Doc2Vec(vector_size=50, min_count=2, workers=2)
    model.build_vocab(corpus)
    model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs)
    done("training")
    for document in corpus[:1000]:
        model.dv.most_similar([model.infer_vector(document.words)])
    done("queries")
    return model


def stems(gensim: Any, path: Path) -> Any:
    """gensim's default filters, which end with a stemmer."""
    with path.open(encoding="utf-8") as lines:
        corpus = [gensim.parsing.preprocessing.preprocess_string(line) for line in lines]
    done("tokenizing")
    model = gensim.models.Word2Vec(corpus, workers=2)
    done("training")
    return model


def subwords(gensim: Any, path: Path) -> Any:
    """FastText on a stream, with a callback that asks for neighbours."""

    class Corpus:
        def __iter__(self) -> Any:
            with path.open(encoding="utf-8") as lines:
                yield from (list(gensim.utils.tokenize(line, lower=True, deacc=True)) for line in lines)

    class Watcher(gensim.models.callbacks.CallbackAny2Vec):
        def on_epoch_end(self, model: Any) -> None:
            model.wv.most_similar(model.wv.index_to_key[0])

    model = gensim.models.FastText(Corpus(), callbacks=[Watcher()], workers=2)
    done("training")
    return model


if __name__ == "__main__":
    import gensim.models.callbacks

    done("importing")
    wv = globals()[sys.argv[1]](gensim, Path(sys.argv[2])).wv
    vocabulary = zlib.crc32(repr(wv.index_to_key).encode())
    wv.save_word2vec_format(sys.argv[3], binary=True)
    done("saving")
    print(json.dumps({"seconds": _seconds, "vocabulary": vocabulary}))
