"""When a fit stops."""

import pytest

from w2vlite.rnn._loop import EarlyStopping


@pytest.mark.parametrize(("gain", "should_stop"), [(0.005, True), (0.02, False)])
def test_a_small_rise_of_the_score_is_kept_but_is_no_reason_to_go_on(gain, should_stop):
    stopping = EarlyStopping(patience=2, min_improvement=0, min_score_gain=0.01)
    assert all(stopping.is_best(0.8 + gain * epoch, loss=0.4 + epoch / 10) for epoch in range(3))
    assert stopping.should_stop == should_stop
