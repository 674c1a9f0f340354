"""The word mover's distance of Kusner, Sun, Kolkin and Weinberger."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._support import import_extra
from ._queries import check_finite
from ._store import VectorStore

logger = logging.getLogger(__name__)


def movers_distance(vectors: VectorStore, first: Iterable[Any], second: Iterable[Any], norm: bool) -> float:
    """See `KeyedVectors.wmdistance`."""
    from scipy.spatial.distance import cdist  # slow to import

    transport = import_extra("ot", "wmd")
    bags = [Counter(word for word in document if word in vectors) for document in (first, second)]
    if not all(bags):
        logger.warning("a document has no word with a vector, so the distance is infinite")
        return math.inf
    if len(bags[0] | bags[1]) == 1:
        return 0.0
    costs = cdist(*([vectors.get_vector(word, norm) for word in bag] for bag in bags))
    if check_finite(costs, list(bags[0] | bags[1])).sum() < 1e-8:
        logger.warning("all these words have the same vector, so the distance is taken to be infinite")
        return math.inf
    return float(transport.emd2(*(np.array(list(bag.values())) / bag.total() for bag in bags), costs))
