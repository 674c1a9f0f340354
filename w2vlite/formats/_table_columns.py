"""A table as a stream of rows, and finding its columns by title or by number."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._support import quoted

Record = tuple[int, list[str]]  # the line on which it starts, and its cells

HEADER_WITHIN_LINES = 20


class Row(NamedTuple):
    """One row of a table."""

    line: int
    chosen: list[Any]  # a cell for each title that was asked for
    cells: list[str] | dict[str, Any]  # all of them. The last ones may be missing.


@dataclass
class Table:
    """A table whose rows can be read once. With JSON Lines, `header` grows as the rows are read."""

    header: list[str]
    rows: Iterator[Row]
    has_header: bool = True  # or else `header` holds the columns' numbers

    def whole(self, row: Row) -> list[Any]:
        """Return a cell for each column of the header."""
        if isinstance(row.cells, dict):
            return list(map(row.cells.get, self.header))
        if is_filled(row.cells[len(self.header) :]):
            raise ValueError(f"row {row.line} has a cell beyond the table's {len(self.header)} columns; move it")
        return [*row.cells, *[""] * len(self.header)][: len(self.header)]


class MissingColumn(ValueError):
    """The error for a table that lacks a column."""


class TitleOr(str):
    """A column's title, with another that serves in a table that lacks it."""

    fallback = ""


def is_filled(cells: Iterable[str]) -> bool:
    """Return whether any cell holds more than white space."""
    return any(map(str.strip, cells))


def places_of(title: str, header: Sequence[str]) -> list[int]:
    """Return the columns with this title, or else this number. Case matters only if two titles differ by it alone."""
    exact = [at for at, name in enumerate(header) if name.strip() == title]
    alike = exact or [at for at, name in enumerate(header) if name.strip().casefold() == title.casefold()]
    if not alike and isinstance(title, TitleOr):
        return places_of(title.fallback, header)
    return alike or ([int(title) - 1] if _is_number(title, header) else [])


def _is_number(title: str, header: Sequence[str]) -> bool:
    return title.isdecimal() and 1 <= int(title) <= len(header)


def _lacks_header(head: list[list[str]], titles: Sequence[str]) -> bool:
    """Return whether the titles are columns' numbers.

    A header may have such titles too, but then text stands below them.
    """
    first, *others = head
    if not all(_is_number(title, first) for title in titles):
        return False
    named = [at for at, cell in enumerate(first) if cell.strip() in titles]
    below = (cells[at].strip() for cells in others for at in named if at < len(cells))
    return len(named) < len(titles) or all(cell.isdecimal() for cell in below)


def place_of(title: str, header: Sequence[str], name: str) -> int:
    """Return the one column that `title` stands for."""
    if len(places := places_of(title, header)) == 1:
        return places[0]
    if title.isdecimal() and not places:
        raise ValueError(
            f"{name} has no column {title}; they count from 1, and its first row is {quoted(list(header), 300)}"
        )
    count = "more than one column" if places else "no column"
    raise (ValueError if places else MissingColumn)(
        f"{name} has {count} named {title!r}; its header is {quoted(list(header), 300)}. "
        "If that is split wrongly, set delimiter=; if it is no header, give every column by its number, from 1"
    )


def is_header(cells: list[str], above: list[str], titles: Sequence[str]) -> bool:
    """Return whether a line is the header: it has all the titles, and more cells than the line above it."""
    filled = [sum(bool(cell.strip()) for cell in each) for each in (above, cells)]
    return filled[0] < filled[1] and all(places_of(title, cells) for title in titles)


def from_records(records: Iterable[Record], titles: Sequence[str], name: str, delimiter: str | None = None) -> Table:
    """Make a table from records. The first is the header, unless all the titles are column numbers."""
    rows: Iterator[Record] = (record for record in records if is_filled(record[1]))
    if not (head := list(itertools.islice(rows, HEADER_WITHIN_LINES))):
        raise ValueError(f"{name} is empty")
    header, has_header = head[0][1], not _lacks_header([cells for _, cells in head], titles)
    if not has_header:
        header = [str(at + 1) for at in range(len(header))]
    places, rows = [place_of(title, header, name) for title in titles], itertools.chain(head[has_header:], rows)

    def checked(line: int, cells: list[str]) -> Row:
        if delimiter and is_filled(cells[len(header) :]):
            raise ValueError(
                f"{name}, line {line}: there are {len(cells)} fields under a header of {len(header)}, "
                f"{quoted(header)}; a text that has {delimiter!r} in it needs quotation marks around it"
            )
        return Row(line, [cells[at] if at < len(cells) else "" for at in places], cells)

    return Table(header, itertools.starmap(checked, rows), has_header)
