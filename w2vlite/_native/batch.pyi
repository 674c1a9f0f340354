from collections.abc import Iterable

MAX_TOKENS: int

class Batch:
    count: int
    tokens: int
    lengths: list[int]
    def __init__(self, lengths: Iterable[int]) -> None: ...
