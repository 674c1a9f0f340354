import contextlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2vlite._native.text import StringTable, pack_strings

texts = st.text(st.sampled_from("ab\0é漢\ud800"), max_size=4)


@given(st.lists(texts, unique=True), texts)
def test_a_table_agrees_with_a_list(strings, other):
    table = StringTable(*pack_strings(strings))
    assert list(table) == strings
    for string in [*strings, other]:
        assert table.find(string) == (strings.index(string) if string in strings else -1)


def test_the_slots_in_saved_files_never_move():
    def first_slot(string):
        value = 0xCBF29CE484222325
        for byte in string.encode():
            value = (value ^ byte) * 0x100000001B3 % 2**64
        return (value ^ value >> 32) % 41

    strings, slots = [f"é{number}" for number in range(20)], [-1] * 41
    for number, string in enumerate(strings):
        slots[next(slot % 41 for slot in range(first_slot(string), 99) if slots[slot % 41] < 0)] = number
    assert pack_strings(strings)[2].tolist() == slots


@given(st.integers(0, 2), st.integers(0, 30), st.sampled_from([-(2**31), -1, 0, 3, 200, 2**31 - 1]), st.booleans())
def test_damage_gives_an_error_or_a_valid_number(which, place, value, is_everywhere):
    strings = ["oak", "elm", "", "ash"]
    arrays = [array.copy() for array in pack_strings(strings)]
    damaged = arrays[which]
    damaged[slice(None) if is_everywhere else place % len(damaged)] = np.array(value).astype(damaged.dtype)
    table = StringTable(*arrays)
    for number, string in enumerate([*strings, "fir"]):
        with contextlib.suppress(ValueError, IndexError):
            assert -1 <= table.find(string) < len(strings)
            assert len(table[number]) <= 9
