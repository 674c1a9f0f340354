"""The ways in which public programs import gensim's word2vec family. Each binds `made` to what it builds."""

STYLES = {
    "package": "import gensim\nmade = gensim.models.Word2Vec(TINY, sample=0)",
    "package, renamed": "import gensim as gs\nmade = gs.models.word2vec.Word2Vec(TINY, size=8, iter=1, sample=0)",
    "models": "from gensim import models\nmade = models.FastText(TINY, bucket=9, sample=0)",
    "dotted": "import gensim.models\nmade = gensim.models.doc2vec.Doc2Vec(corpus_file='text.txt', sample=0)",
    "class": "from gensim.models import Word2Vec\nmade = Word2Vec(TINY, sample=0)",
    "class, renamed": "from gensim.models.word2vec import Word2Vec as W2V\nmade = W2V(TINY, sample=0)",
    "module": "from gensim.models import word2vec\nmade = word2vec.Word2Vec(word2vec.LineSentence('text.txt'))",
    "module, renamed": "import gensim.models.word2vec as w2v\nmade = w2v.Word2Vec(w2v.Text8Corpus('text.txt'))",
    "star": "from gensim.models import *\nmade = Word2Vec(TINY, sample=0)",
    "star of a module": "from gensim.models.word2vec import *\nmade = Word2Vec(PathLineSentences('text.txt'))",
    "by name": "import importlib\nmade = importlib.import_module('gensim.models').Word2Vec(TINY, sample=0)",
    "from a sibling": "from gensim.models.doc2vec import Word2Vec\nmade = Word2Vec(TINY, sample=0)",
    "in a function": "def make():\n    from gensim.models import Word2Vec\n    return Word2Vec(TINY)\nmade = make()",
    "subclass": "import abc, gensim\nclass Own(gensim.models.Word2Vec, abc.ABC): pass\nmade = Own(TINY, sample=0)",
    "documents": """from gensim.models.doc2vec import Doc2Vec, LabeledSentence, TaggedDocument
made = Doc2Vec([kind(TINY[0], [0]) for kind in (LabeledSentence, TaggedDocument)] * 5, sample=0)""",
    "callbacks": """from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
class Own(CallbackAny2Vec):
    def on_epoch_end(self, model): self.called = True
made = Word2Vec(TINY, sample=0, callbacks=[own := Own()])
assert own.called""",
    "phrases": """from gensim.models import Phrases
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phraser, npmi_scorer
made = Phraser(Phrases(TINY, min_count=1, common_terms=ENGLISH_CONNECTOR_WORDS))""",
    "vectors": """import gensim.models.keyedvectors as word2vec
from gensim.scripts.glove2word2vec import glove2word2vec
from gensim.test.utils import get_tmpfile
assert glove2word2vec(glove_input_file="glove.txt", word2vec_output_file=(path := get_tmpfile("v.txt"))) == (2, 3)
made = word2vec.KeyedVectors.load_word2vec_format(path)""",
    "facebook": """from gensim.models.fasttext import FastText, load_facebook_vectors, save_facebook_model
save_facebook_model(FastText(TINY, bucket=9, sample=0), "model.bin")
made = load_facebook_vectors("model.bin")""",
    "helpers": """import gensim
from gensim.parsing.preprocessing import preprocess_string, strip_tags
from gensim.utils import simple_preprocess
made = gensim.models.Word2Vec([preprocess_string("<b>oak", [strip_tags]) + simple_preprocess("Elm!")] * 5, sample=0)
assert sorted(made.wv.vocab) == ["elm", "oak"]""",
}

# These use parts that only gensim has.
MIXED_STYLES = {
    "tutorial": """from gensim.test.utils import common_texts, datapath
from gensim.models import Word2Vec
import gensim.downloader as api
assert callable(api.load) and open(datapath("wordsim353.tsv")).read()
made = Word2Vec(common_texts, min_count=1, sample=0)""",
    "stop list": """from gensim.parsing import preprocess_string
from gensim.parsing.preprocessing import STOPWORDS, remove_stopwords
from gensim.models import Phrases
assert "the" in STOPWORDS and preprocess_string("The oaks") == [remove_stopwords("the oak")]
made = Phrases(TINY)""",
    "topics": """from gensim import corpora
from gensim.corpora.dictionary import Dictionary
from gensim.models import CoherenceModel, LdaModel, Phrases, Word2Vec
assert Dictionary is corpora.Dictionary
words, made = Dictionary(Phrases(TINY)[TINY]), Word2Vec(TINY, sample=0)
lda = LdaModel([words.doc2bow(text) for text in TINY], 2, words)
lda.save("lda")
assert -1 <= CoherenceModel(LdaModel.load("lda"), keyed_vectors=made.wv, coherence="c_w2v").get_coherence() <= 1""",
    "soft cosine": """from gensim.corpora import Dictionary
from gensim.models import Word2Vec
from gensim.similarities import SparseTermSimilarityMatrix, WmdSimilarity, WordEmbeddingSimilarityIndex
made = Word2Vec(TINY, sample=0, epochs=50)
assert SparseTermSimilarityMatrix(WordEmbeddingSimilarityIndex(made.wv), Dictionary(TINY)).matrix.nnz > 6
assert WmdSimilarity(TINY[:4], made.wv)[TINY[2]].argmax() == 2""",
    "annoy": """from gensim.models import Doc2Vec
from gensim.similarities.annoy import AnnoyIndexer
made = Doc2Vec(corpus_file="text.txt", sample=0)
assert made.dv.most_similar([made.dv[3]], topn=1, indexer=AnnoyIndexer(made, 5))[0][0] == 3""",
}
