"""Tells those who ask for a part of gensim that w2vlite lacks, whether by attribute or by import."""

import sys
from collections.abc import Callable
from typing import Any

_PACKAGE = __name__.partition(".")[0]

# Module by module, the best known of the names that gensim has and we have not.
_NAMES = {
    "": "corpora downloader interfaces nosy parsing scripts similarities summarization test topic_coherence",
    ".models": """AtireBM25Model AuthorTopicModel BackMappingTranslationMatrix CoherenceModel EnsembleLda
        HdpModel LdaModel LdaMulticore LdaSeqModel LogEntropyModel LsiModel LuceneBM25Model Nmf NormModel
        OkapiBM25Model RpModel TfidfModel TranslationMatrix VocabTransform atmodel basemodel bm25model
        coherencemodel doc2vec_corpusfile doc2vec_inner ensemblelda hdpmodel ldamodel ldamulticore ldaseqmodel
        logentropy_model lsimodel nmf normmodel poincare rpmodel tfidfmodel translation_matrix word2vec_corpusfile
        word2vec_inner wrappers""",
    ".models.callbacks": "Callback CoherenceMetric ConvergenceMetric DiffMetric Metric PerplexityMetric",
    ".models.doc2vec": "train_document_dbow train_document_dm train_document_dm_concat",
    ".models.keyedvectors": "BaseKeyedVectors WordEmbeddingSimilarityIndex WordEmbeddingsKeyedVectors",
    ".models.fasttext": "train_batch_any train_batch_cbow train_batch_sg train_epoch_cbow train_epoch_sg",
    ".models.word2vec": """score_cbow_pair score_sentence_cbow score_sentence_sg score_sg_pair train_batch_cbow
        train_batch_sg train_cbow_pair train_epoch_cbow train_epoch_sg train_sg_pair""",
    ".matutils": """Dense2Corpus MmWriter Scipy2Corpus Sparse2Corpus corpus2csc corpus2dense cossim full2sparse
        hellinger jaccard jensen_shannon kullback_leibler softcossim sparse2full zeros_aligned""",
    ".utils": "FakeDict SlicedCorpus chunkize chunkize_serial decode_htmlentities dict_from_corpus is_corpus lemmatize",
}


def _explanation(full_name: str) -> str | None:
    module, _, name = full_name.partition(_PACKAGE)[2].rpartition(".")
    if not full_name.startswith(f"{_PACKAGE}.") or name not in _NAMES.get(module, "").split():
        return None
    return f"w2vlite does not include gensim{module}.{name}; import that from gensim, which works alongside it"


class _Finder:
    """The last resort of `import`. A `from` import comes here too, once it has met the AttributeError."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if explanation := _explanation(name):
            raise ModuleNotFoundError(explanation)


def explain_missing(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for the module."""
    vars(sys.modules[module]).setdefault("__path__", [])  # only within a package does `from` ask the finders
    if _Finder not in sys.meta_path:
        sys.meta_path.append(_Finder)

    def refuse(name: str) -> Any:
        raise AttributeError(_explanation(f"{module}.{name}") or f"module {module!r} has no attribute {name!r}")

    return refuse
