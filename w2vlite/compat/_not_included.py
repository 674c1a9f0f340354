"""The parts of gensim that w2vlite lacks. By attribute or by import, each is gensim's own, or a clear error."""

import importlib
import sys
import types
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

_PACKAGE = __name__.partition(".")[0]

# Module by module, the best known of gensim's other names. gensim 4 has dropped a few.
_HANDED_OVER = {
    "": "corpora downloader interfaces nosy summarization topic_coherence",
    ".matutils": """Dense2Corpus MmWriter Scipy2Corpus Sparse2Corpus corpus2csc corpus2dense cossim full2sparse
        hellinger jaccard jensen_shannon kullback_leibler softcossim sparse2full zeros_aligned""",
    ".models": """AtireBM25Model AuthorTopicModel BackMappingTranslationMatrix CoherenceModel EnsembleLda HdpModel
        LdaModel LdaMulticore LdaSeqModel LogEntropyModel LsiModel LuceneBM25Model Nmf NormModel OkapiBM25Model RpModel
        TfidfModel TranslationMatrix VocabTransform atmodel basemodel bm25model coherencemodel ensemblelda hdpmodel
        ldamodel ldamulticore ldaseqmodel logentropy_model lsimodel nmf normmodel poincare rpmodel tfidfmodel
        translation_matrix wrappers""",
    ".models.callbacks": "Callback CoherenceMetric ConvergenceMetric DiffMetric Metric PerplexityMetric",
    ".models.keyedvectors": "BaseKeyedVectors WordEmbeddingSimilarityIndex WordEmbeddingsKeyedVectors",
    ".parsing": "PorterStemmer porter read_file read_files stem_text",
    ".parsing.preprocessing": """DEFAULT_FILTERS PorterStemmer RE_AL_NUM RE_NONALPHA RE_NUMERIC RE_NUM_AL RE_PUNCT
        RE_TAGS RE_WHITESPACE STOPWORDS lower_to_unicode read_file read_files split_on_space stem""",
    ".scripts": "make_wikicorpus segment_wiki word2vec2tensor",
    ".similarities": """LevenshteinSimilarityIndex MatrixSimilarity Similarity SoftCosineSimilarity
        SparseMatrixSimilarity SparseTermSimilarityMatrix TermSimilarityIndex UniformTermSimilarityIndex WmdSimilarity
        WordEmbeddingSimilarityIndex docsim levenshtein termsim""",
    ".test.utils": "LeeCorpus common_corpus common_dictionary common_texts datapath lee_corpus_list",
    ".utils": "FakeDict SlicedCorpus chunkize chunkize_serial decode_htmlentities dict_from_corpus is_corpus lemmatize",
}
# These would train with gensim's kernels, or take only its own objects.
_REFUSED = {
    ".models": "doc2vec_corpusfile doc2vec_inner word2vec_corpusfile word2vec_inner",
    ".models.doc2vec": "train_document_dbow train_document_dm train_document_dm_concat",
    ".models.fasttext": "train_batch_any train_batch_cbow train_batch_sg train_epoch_cbow train_epoch_sg",
    ".models.word2vec": """score_cbow_pair score_sentence_cbow score_sentence_sg score_sg_pair train_batch_cbow
        train_batch_sg train_cbow_pair train_epoch_cbow train_epoch_sg train_sg_pair""",
    ".scripts": "word2vec_standalone",
    ".similarities": "nmslib",
}

_explained: set[str] = set()


def _find(module: str, name: str) -> Any:
    """Return what gensim has under that name, or None for a name that we know nothing of."""
    package = module.partition(".")[0]
    path = module.removeprefix(package)
    if package == "gensim":
        raise ModuleNotFoundError(
            f"gensim is not installed, and w2vlite, which stands in for it, lacks {module}.{name}"
        )
    lack = f"w2vlite does not include gensim{path}.{name}; import that from gensim, which works alongside it"
    if name in _REFUSED.get(path, "").split():
        raise ModuleNotFoundError(lack)
    if module in _explained and name not in _HANDED_OVER.get(path, "").split():
        return None
    try:
        theirs = importlib.import_module(f"gensim{path}")
        return getattr(theirs, name) if hasattr(theirs, name) else importlib.import_module(f"gensim{path}.{name}")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(lack) from error


class _Finder:
    """Handles `from` imports, which Python tries as submodules after an AttributeError."""

    @classmethod
    def find_spec(cls, full_name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        module, _, name = full_name.rpartition(".")
        real_name = getattr(sys.modules.get(module), "__name__", "")
        is_handed_over = module.startswith(f"{_PACKAGE}.") and real_name.startswith("gensim.")
        if (module in _explained or is_handed_over) and isinstance(found := _find(module, name), types.ModuleType):
            return ModuleSpec(full_name, cls, loader_state=found)  # type: ignore[arg-type]
        return None

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(placeholder: Any) -> None:
        sys.modules[placeholder.__name__] = placeholder.__spec__.loader_state


def explain_missing(module: str) -> Callable[[str], Any]:
    """Return a `__getattr__` for a module at one of gensim's paths."""
    vars(sys.modules[module]).setdefault("__path__", [])  # only within a package does `from` ask the finders
    _explained.add(module)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)  # or else gensim's files would be loaded a second time, under our name

    def find(name: str) -> Any:
        try:
            if name.startswith("__") or (found := _find(module, name)) is None:
                raise AttributeError(f"module {module!r} has no attribute {name!r}")
        except ModuleNotFoundError as error:
            raise AttributeError(str(error)) from error
        return found

    return find
