"""Implements scikit-learn's estimator interface without importing scikit-learn."""

import functools
import inspect
import sys
from typing import Any, ClassVar, TypeVar

from .._support import quoted

Self = TypeVar("Self", bound="Configured")

_SET_FOR_SKLEARN = {"_fit_weights", "_score_weights", "_sklearn_output_config"}


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""

    __module__ = "w2vlite.rnn"


@functools.cache
def _also(theirs: type[Exception]) -> type[NotFittedError]:
    members = {"__module__": NotFittedError.__module__, "__reduce__": lambda error: (_not_fitted, error.args)}
    return type("NotFittedError", (NotFittedError, theirs), members)


def _not_fitted(message: str) -> NotFittedError:
    """Make an error that is also scikit-learn's `NotFittedError`, if that slow library is already imported."""
    exceptions = sys.modules.get("sklearn.exceptions")
    return (_also(exceptions.NotFittedError) if exceptions else NotFittedError)(message)


class Configured:
    """An estimator whose constructor only stores settings. `fit` checks them, and sets the attributes ending in `_`."""

    _shared_settings: ClassVar[Any] = ""  # a base class's docstring, which `help` shows for each public class too

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if kwargs.get("saved_name") and cls.__doc__:
            cls.__doc__ = f"{inspect.cleandoc(cls.__doc__)}\n\n{inspect.cleandoc(cls._shared_settings)}".strip()

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings as a dict. `deep` has no effect, because no setting is itself an estimator."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self: Self, **settings: Any) -> Self:
        """Change settings. They take effect at the next call of `fit`."""
        if unknown := settings.keys() - self._defaults().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}; it has {list(self._defaults())}")
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        shown = {
            name: str(value) if hasattr(value, "vector_size") else quoted(value)
            for name, value in self.get_params().items()
        }
        changed = [
            f"{name}={shown[name]}" for name, default in self._defaults().items() if shown[name] != repr(default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn whether to pass `sample_weight` to `fit` and to `score`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        if hasattr(self, "score"):  # a pipeline offers it to every last step
            request.score.add_request(param="sample_weight", alias=vars(self).get("_score_weights"))
        if hasattr(self, "set_fit_request"):
            request.fit.add_request(param="sample_weight", alias=vars(self).get("_fit_weights"))
        return request

    def __sklearn_clone__(self: Self) -> Self:
        """Clone the estimator. Unlike scikit-learn's default, this shares functions, because some cannot be copied."""
        from sklearn.base import clone

        settings = {
            name: each if callable(each) else clone(each, safe=False) for name, each in self.get_params().items()
        }
        twin = type(self)(**settings)
        vars(twin).update({name: vars(self)[name] for name in vars(self).keys() & _SET_FOR_SKLEARN})
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(None, TargetTags(required=False))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise _not_fitted(f"this {type(self).__name__} has not been trained; call fit first")
