"""How truncated backpropagation walks a stream."""

import numpy as np

from .._layers import Sequences, ranges

# Each held-out piece starts from a blank state, so they are long.
HELD_OUT_TOKENS = 1024
# A lane starts from a blank state too. A short stream gets fewer lanes, so that most of its tokens have a history.
MIN_WINDOWS_PER_LANE = 4


class StreamWindows:
    """Cuts the first `trained` tokens of a stream into parallel lanes, and each lane into windows.

    The rest of the stream is the validation set. Window n is in lane ``n % lanes``, so any `lanes` consecutive windows
    form a batch that continues the previous one.
    """

    def __init__(self, count: int, trained: int, window: int, most_lanes: int) -> None:
        self.lanes = max(1, min(most_lanes, trained // (MIN_WINDOWS_PER_LANE * window)))
        bounds = np.arange(self.lanes + 1) * trained // self.lanes
        starts = bounds[:-1] + np.arange(0, np.diff(bounds).max(), window)[:, None]
        held = np.arange(trained, count, HELD_OUT_TOKENS)
        self._starts = np.append(starts, held)
        self.sizes = np.append(np.minimum(bounds[1:] - starts, window), np.minimum(count - held, HELD_OUT_TOKENS))
        numbers = np.arange(len(self.sizes))
        self.examples, self.held_out = np.split(numbers, [starts.size])
        self.goes_on = (self.lanes <= numbers) & (numbers < starts.size)

    def places(self, numbers: np.ndarray) -> Sequences:
        """Return where these windows' tokens are in the stream."""
        return ranges(self._starts[numbers], self.sizes[numbers])
