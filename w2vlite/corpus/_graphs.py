"""Reading a graph from whatever holds its edges."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._native.text import IntegerNumbers, number_words
from .._support import Source, as_list, column_titles, grouper, is_missing, is_path, name_of, quoted
from ..formats import read_table

_END_TITLES = (("source", "target"), ("src", "dst"), ("from", "to"), ("node1", "node2"), ("id_1", "id_2"))
_INDEX_TITLES = ("", "unnamed: 0", "__index_level_0__")  # under which pandas saves and reads back its row numbers
_ROWS_AT_ONCE = 512  # More would keep rows alive long enough to slow the garbage collector.
_SHAPE_ADVICE = "pass rows of (source, target) or (source, target, weight), or an adjacency matrix as a SciPy array"

Place = Callable[[int], str]  # says where an edge is, for a message
Graph = tuple[list[Any], Any, bool]  # the nodes, a square CSR array of the weights, and whether it is directed


class _Edges(NamedTuple):
    nodes: list[Any]
    ends: np.ndarray  # the numbers of each edge's source and target
    weights: np.ndarray | None


def read_graph(graph: Any, directed: bool | None, weighted: bool, header: bool | None, encoding: str) -> Graph:
    """Return any kind of graph as a matrix. The weights of a repeated edge add up."""
    from scipy import sparse

    if sparse.issparse(graph):
        nodes, ends, weights = _from_matrix(graph.tocoo(), weighted)
    elif hasattr(graph, "is_directed") and hasattr(graph, "nodes"):
        nodes, ends, weights = _from_networkx(graph, weighted)
        directed = graph.is_directed() and directed is not False
    elif is_path(graph) or hasattr(graph, "read"):
        nodes, ends, weights = _from_file(graph, weighted, header, encoding)
    else:
        nodes, ends, weights = _from_columns(_columns_of(graph, weighted), "the edge at position {}".format)
    if not nodes:
        raise ValueError("the graph has no nodes")
    weights = np.ones(len(ends), np.float32) if weights is None else weights / (weights.max(initial=0) or 1)
    links = sparse.csr_array((weights, tuple(ends.T)), (len(nodes), len(nodes)))
    if not directed and ((reverse := links.T.tocsr()) != links).nnz:  # or else both directions are listed already
        reverse.data[reverse.indices == reverse.tocoo(copy=False).row] = 0  # a loop has only one direction
        links = links + reverse
    links.eliminate_zeros()
    links.sort_indices()
    return nodes, links, bool(directed)


def _from_matrix(matrix: Any, weighted: bool) -> _Edges:
    if matrix.shape != (matrix.shape[0],) * 2:
        raise ValueError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
    ends = np.column_stack([matrix.row, matrix.col])
    weights = _checked_weights(matrix.data if weighted else matrix.data != 0, lambda at: f"entry {ends[at].tolist()}")
    return _Edges(list(range(matrix.shape[0])), ends, weights)


def _from_networkx(graph: Any, weighted: bool) -> _Edges:
    numbers, edges = dict(zip(graph.nodes, itertools.count())), list(graph.edges(data="weight"))
    ends = number_words([node for edge in edges for node in edge[:2]], numbers, False).reshape(-1, 2)
    weights = [weight for *_, weight in edges]
    if not weighted or all(weight is None for weight in weights):
        return _Edges(list(numbers), ends, None)
    return _Edges(list(numbers), ends, _checked_weights(weights, lambda at: f"the edge {quoted(edges[at][:2])}"))


def _columns_of(edges: Any, weighted: bool) -> list[Any]:
    """Return the sources, the targets and any weights."""
    if titles := column_titles(edges):
        return [edges[titles[at]] for at in _places(titles, weighted, "the table")]
    if isinstance(edges, Mapping) or not isinstance(edges, Iterable):
        raise TypeError(f"{quoted(edges)} is not a graph; {_SHAPE_ADVICE}")
    if getattr(edges, "ndim", 1) == 2:
        columns = list(np.asarray(edges).T)
    else:
        rows = as_list(edges)
        for at, row in enumerate(rows):
            if not isinstance(row, tuple | list | np.ndarray) or len(row) != len(rows[0]):
                raise ValueError(f"the edge at position {at} is {quoted(row)}; all need two ids, and a weight or none")
        columns = [[row[at] for row in rows] for at in range(len(rows[0]) if rows else 2)]
    if len(columns) not in (2, 3):
        raise ValueError(f"an edge has {len(columns)} values; {_SHAPE_ADVICE}")
    return columns[: 2 + weighted]


def _places(titles: Sequence[Any], weighted: bool, name: str) -> list[int]:
    """Return which columns have the sources, the targets and any weights."""
    plain = [str(title).strip().casefold() for title in titles]
    others = [at for at, title in enumerate(plain) if title not in ("weight", *_INDEX_TITLES)]
    named = next((list(map(plain.index, pair)) for pair in _END_TITLES if set(pair) <= set(plain)), None)
    ends = named or others[:2]
    rest = [at for at, title in enumerate(plain) if at not in ends and title not in _INDEX_TITLES]
    weights = [plain.index("weight")] if named and "weight" in plain else rest
    if len(ends) < 2 or (weighted and len(weights) > 1):
        raise ValueError(
            f"{name} has the columns {quoted(list(titles), 200)}, but edges need two, and a third for any weights; "
            "title them source, target and weight, or ignore all further columns with weighted=False"
        )
    return ends + weights * weighted


def _from_columns(columns: list[Any], place: Place) -> _Edges:
    sources, targets = (np.asarray(each) if hasattr(each, "__array__") else np.array(None) for each in columns[:2])
    if all(each.dtype.kind in "iu" for each in (sources, targets)) and np.result_type(sources, targets).kind in "iu":
        values = np.column_stack([sources, targets]).ravel()
        ends, firsts = IntegerNumbers().number(values.astype(np.int64, copy=False))
        nodes = values[firsts].tolist()
    else:
        numbers: dict[Any, int] = {}
        ends = number_words(_interleaved(*map(as_list, columns[:2])), numbers, True)
        nodes = _checked_ids(numbers, ends, place)
    return _Edges(nodes, ends.reshape(-1, 2), _checked_weights(columns[2], place) if columns[2:] else None)


def _interleaved(sources: list[Any], targets: list[Any]) -> list[Any]:
    both = sources + targets
    both[::2], both[1::2] = sources, targets
    return both


def _checked_ids(nodes: Iterable[Any], ends: np.ndarray, place: Place) -> list[Any]:
    """Return the ids as plain values. An array that also has weights has turned its integers into floats."""
    checked = [node.item() if isinstance(node, np.generic) else node for node in nodes]
    for number, node in enumerate(checked):
        is_absent = is_missing(node) or node == ""
        if is_absent or (isinstance(node, float) and not (node.is_integer() and abs(node) <= 2**53)):
            fault = "has a missing id" if is_absent else f"has the id {node}, which is not an exact integer"
            raise ValueError(f"{place(int(np.argmax(ends == number)) // 2)} {fault}")
    return [int(node) if isinstance(node, float) else node for node in checked]


def _checked_weights(values: Any, place: Place) -> np.ndarray:
    try:
        weights = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        weights = np.array([_number(value) for value in as_list(values)])
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        value = as_list(values)[at := int(is_valid.argmin())]
        found = "a missing weight" if is_missing(value) or value == "" else f"the weight {quoted(value)}"
        raise ValueError(f"{place(at)} has {found}; weights must be numbers from 0 up, unless weighted=False")
    return weights


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan


def _from_file(source: Source, weighted: bool, header: bool | None, encoding: str) -> _Edges:
    table, name = read_table(source, [], encoding), name_of(source)
    if not (head := list(itertools.islice(table.rows, 2))):
        raise ValueError(f"{name} has no edges")
    rows: Iterator[Any] = itertools.chain(head, table.rows)
    if isinstance(head[0].cells, dict):
        return _from_records((row.cells for row in rows), table.header, weighted, name)
    first = list(head[0].cells)
    has_header = _is_header(first, list(head[-1].cells)) if header is None else header
    titles = next(rows).cells if has_header else range(1, 1 + max(at + 1 for at, cell in enumerate(first) if cell))
    if len(titles) < 2:
        raise ValueError(f"{name} starts with {quoted(first)}, which is neither an edge nor a header; remove that line")
    edges = _from_rows(rows, _places(titles, weighted, name), len(titles) if weighted else sys.maxsize, name)
    if has_header is None and len(edges.ends) > 1 and edges.ends[1:].min() > edges.ends[0].max():
        raise ValueError(f"{name} starts with {quoted(first)}, which may be an edge or a header; set header=")
    return edges


def _from_records(records: Iterable[dict[str, Any]], header: list[str], weighted: bool, name: str) -> _Edges:
    """Read Parquet or JSON Lines, which have titles and types. The header grows while the records are read."""
    columns: dict[str, list[Any]] = {}
    for number, some in enumerate(grouper(records, _ROWS_AT_ONCE)):
        for title in header:
            if title not in columns:
                columns[title] = [None] * (number * _ROWS_AT_ONCE)
            columns[title] += [record.get(title) for record in some]
    chosen = [columns[header[at]] for at in _places(header, weighted, name)]
    return _from_columns(chosen, lambda at: f"{name}, row {at + 1},")


def _is_header(first: list[str], below: list[str]) -> bool | None:
    """Return whether a file's first row is a header. None means that it is an edge if one of its ids occurs again."""
    titles = {cell.strip().casefold() for cell in first}
    if "weight" in titles or any(set(pair) <= titles for pair in _END_TITLES):
        return True
    is_number, are_numbers_below = ([not np.isnan(_number(cell)) for cell in cells] for cells in (first, below))
    if not any(is_number) and len(below) > 1 and (all(are_numbers_below[:2]) or any(are_numbers_below[2:])):
        return True
    return False if any(is_number) else None


def _from_rows(rows: Iterator[Any], places: list[int], width: int, name: str) -> _Edges:
    numbers: dict[Any, int] = {}
    ends, lines, weights = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)], [np.zeros(0)]
    for some in grouper(rows, _ROWS_AT_ONCE):
        its_lines, _, cells = zip(*some, strict=True)
        columns = list(itertools.zip_longest(*cells, [""] * (max(places) + 1), fillvalue=""))
        if columns[width:] and (long := next((row for row in some if "".join(row.cells[width:]).strip()), None)):
            raise ValueError(f"{name}, line {long.line}, has {len(long.cells)} cells, and the first row has {width}")
        sources, targets, *rest = (list(map(str.strip, columns[at][:-1])) for at in places)
        ends.append(number_words(_interleaved(sources, targets), numbers, True))
        lines.append(np.array(its_lines))
        weights += [_checked_weights(each, lambda at: f"{name}, line {lines[-1][at]},") for each in rest]
    all_ends = np.concatenate(ends)
    nodes = _checked_ids(numbers, all_ends, lambda at: f"{name}, line {np.concatenate(lines)[at]},")
    return _Edges(nodes, all_ends.reshape(-1, 2), np.concatenate(weights) if places[2:] else None)
