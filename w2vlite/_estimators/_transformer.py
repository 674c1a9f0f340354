"""scikit-learn's contract for a transformer of texts."""

import importlib
import sys
from typing import Any

from .._support import one_of
from ._base import Configured, Self


class TextTransformer(Configured):
    """Turns each text into a row. A subclass has `get_feature_names_out`, and passes its rows through `_as_output`."""

    _sklearn_output_config: dict[str, str]  # scikit-learn's own name for it

    def set_output(self: Self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns: a "pandas" or "polars" DataFrame, or with "default" an array."""
        if transform is not None:
            choice = one_of("transform", transform, ("default", "pandas", "polars"))
            vars(self)["_sklearn_output_config"] = {"transform": choice}
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return a name for each column."""
        raise NotImplementedError

    def _as_output(self, rows: Any, texts: Any) -> Any:
        """Convert rows to the chosen output type. As in scikit-learn, sparse rows ignore its global setting."""
        is_sparse, sklearn = hasattr(rows, "nnz"), sys.modules.get("sklearn")
        usual = sklearn.get_config().get("transform_output", "default") if sklearn and not is_sparse else "default"
        if (library := vars(self).get("_sklearn_output_config", {}).get("transform", usual)) == "default":
            return rows
        tables, names = importlib.import_module(library), list(map(str, self.get_feature_names_out()))
        if library == "polars":
            return tables.DataFrame(rows.toarray() if is_sparse else rows, names, orient="row")
        index = texts.index if isinstance(texts, tables.Series | tables.DataFrame) else None
        if is_sparse:
            return tables.DataFrame.sparse.from_spmatrix(rows, index, names).fillna(0)
        return tables.DataFrame(rows, index, names)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(one_d_array=True, two_d_array=False, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags(preserves_dtype=[]), input_tags=inputs)
