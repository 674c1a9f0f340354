"""What the estimators share. Importing this imports scikit-learn, which takes a second."""

from ._base import Estimator, TextTransformer, copy_with
from ._labels import (
    accuracy,
    as_column,
    check_labels,
    check_same_type,
    count_confusions,
    find_classes,
    numbered,
    paired,
    score_classes,
)
