"""Code that the estimators share: scikit-learn's interface, and the checks of texts and labels."""

from ._base import Configured, NotFittedError
from ._columns import as_column, check_labels, check_same_type, find_classes, numbered, paired
from ._confusion import count_confusions
from ._transformer import TextTransformer
