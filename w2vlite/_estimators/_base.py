"""scikit-learn's estimator, with saving, and with tables of sparse rows."""

import importlib
import inspect
from typing import Any, ClassVar, TypeVar

from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import InputTags

from .._support import check_workers, one_of, quoted, thread_count
from ..formats import Stored, fields

Same = TypeVar("Same")
_ROUTED_METHODS = ("fit", "predict", "score")  # those that take arguments which a pipeline can pass on


def copy_with(original: Same, **changes: Any) -> Same:
    """Return a shallow copy with some other attributes. `copy.copy` would save and restore the object."""
    copied = object.__new__(type(original))
    vars(copied).update(vars(original), **changes)
    return copied


class Estimator(Stored, BaseEstimator):
    """An estimator whose constructor only stores settings. `fit` checks them, and sets the attributes ending in `_`."""

    _saved_fields = Stored._saved_fields | fields("_metadata_request _sklearn_output_config")
    _shared_settings: ClassVar[Any] = ""  # a base class's docstring, which `help` shows for each public class too

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if kwargs.get("saved_name") and cls.__doc__:
            cls.__doc__ = f"{inspect.cleandoc(cls.__doc__)}\n\n{inspect.cleandoc(cls._shared_settings)}".strip()

    def __repr__(self) -> str:
        """Show the changed settings. scikit-learn would show word vectors only by their address."""
        changed = []
        for name, parameter in inspect.signature(type(self)).parameters.items():
            value = getattr(self, name)
            if (shown := str(value) if hasattr(value, "vector_size") else quoted(value)) != repr(parameter.default):
                changed.append(f"{name}={shown}")
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_clone__(self) -> Any:
        """Share any functions with the clone, because some, such as `jieba.lcut`, cannot be copied."""
        functions = {name: value for name, value in self.get_params(deep=False).items() if callable(value)}
        return BaseEstimator.__sklearn_clone__(copy_with(self, **dict.fromkeys(functions))).set_params(**functions)

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # `check_is_fitted` would slow the prediction of a short text
            raise NotFittedError(f"this {type(self).__name__} has not been trained; call fit first")

    def _threads(self) -> int:
        return thread_count(check_workers(self.workers))

    def _saved_state(self) -> dict[str, Any]:
        state = super()._saved_state()
        if routing := state.get("_metadata_request"):  # Only plain data opens under every version of scikit-learn.
            state["_metadata_request"] = {method: getattr(routing, method).requests for method in _ROUTED_METHODS}
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if saved := self.__dict__.pop("_metadata_request", None):
            self._metadata_request = self.get_metadata_routing()
            for method, requests in saved.items():
                getattr(self._metadata_request, method).requests.update(requests)


class TextTransformer(TransformerMixin, Estimator):
    """Turns each text into a row. A subclass has `get_feature_names_out`, and passes its rows through `_as_output`."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # scikit-learn's wrapper of `transform` would refuse sparse rows, and rename the first argument to X.
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    def set_output(self, *, transform: str | None = None) -> Any:
        """Choose what `transform` returns: a "pandas" or "polars" DataFrame, or with "default" an array."""
        if transform is not None:
            self._sklearn_output_config = {"transform": one_of("transform", transform, ("default", "pandas", "polars"))}
        return self

    def _as_output(self, rows: Any, texts: Any) -> Any:
        """Convert rows to the chosen output type. As in scikit-learn, sparse rows ignore its global setting."""
        is_sparse = hasattr(rows, "nnz")
        usual = "default" if is_sparse else get_config()["transform_output"]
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
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags(one_d_array=True, two_d_array=False, string=True)
        tags.transformer_tags.preserves_dtype = []
        return tags
