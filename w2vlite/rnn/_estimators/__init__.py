"""The estimators, each of which builds a network from its settings and its data."""

from ._captioner import Captioner
from ._classifier import TextClassifier
from ._forecaster import Forecaster
from ._language_model import LanguageModel
from ._seq2seq import Seq2Seq
from ._spans import find_spans, marks_spans, span_report
from ._tagger import SequenceTagger
