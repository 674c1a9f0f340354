"""The training loop that all estimators share, with its optimisers and threads."""

from ._loop import TrainingRun, TrainingSettings, TrainingTask
from ._optimizers import SGD, Adam, Optimizer
from ._stream_windows import StreamWindows
from ._threads import MAX_PART_TOKENS, map_in_parts
from ._validation import MONITORS, EarlyStopping
