import gzip
import io

import networkx
import numpy as np
import pandas
import polars
import pyarrow
import pytest
from scipy import sparse

from tests.helpers import run_python
from w2vlite import RandomWalks

EDGES = [(7, 3, 2.0), (3, 10, 0.5), (10, 7, 1.0), (10, 4, 1.0)]
TABLE = pandas.DataFrame(EDGES, columns=["a", "b", "w"])


def shares(graph, **settings):
    """Return each edge's weight, as a share of the heaviest."""
    walks = RandomWalks(graph, **settings)
    links = walks._links.tocoo()
    weights = (links.data / links.data.max()).tolist()
    return {
        (walks.nodes[a], walks.nodes[b]): weight for a, b, weight in zip(links.row, links.col, weights, strict=True)
    }


def expected(key=int, weighted=True, directed=False):
    one_way = {(key(a), key(b)): weight / 2 if weighted else 1 for a, b, weight in EDGES}
    return one_way if directed else one_way | {(b, a): weight for (a, b), weight in one_way.items()}


def from_networkx(kind):
    (graph := kind()).add_weighted_edges_from(EDGES)
    return graph


GRAPHS = {
    "list": EDGES,
    "array": np.array(EDGES),
    "objects": np.array(EDGES, object),
    "records": TABLE.to_records(index=False),
    "pandas": TABLE,
    "nullable": TABLE.convert_dtypes(),
    "categories": TABLE.astype({"a": "category"}),
    "titled": pandas.DataFrame({"Weight": TABLE.w, "kind": "x", "Target": TABLE.b, "Source": TABLE.a}),
    "polars": polars.from_pandas(TABLE),
    "arrow": pyarrow.Table.from_pandas(TABLE),
    "sparse": sparse.coo_matrix((TABLE.w, (TABLE.a, TABLE.b)), (11, 11)).tolil(),
    "networkx": from_networkx(networkx.DiGraph),
}


@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_kind_of_graph(kind, directed, weighted):
    assert shares(GRAPHS[kind], directed=directed, weighted=weighted) == expected(int, weighted, directed)
    assert {type(node) for node in RandomWalks(GRAPHS[kind]).nodes} == {int}


def test_a_networkx_graph_knows_its_direction_and_its_lone_nodes():
    assert shares(from_networkx(networkx.Graph), directed=True) == shares(EDGES) == expected()
    assert shares(from_networkx(networkx.MultiDiGraph)) == expected(directed=True)
    (grid := networkx.grid_2d_graph(1, 2)).add_node("alone")
    assert RandomWalks(grid).nodes == [(0, 0), (0, 1), "alone"]
    run_python("import sys, w2vlite; w2vlite.node2vec([(0, 1)]); assert 'networkx' not in sys.modules")


def test_repeated_edges_add_up_unless_all_are_listed_both_ways():
    both_ways = {(0, 1): 1, (1, 0): 1}
    assert shares([(0, 1), (1, 0), (1, 1)]) == shares([(0, 1), (1, 1)]) == both_ways | {(1, 1): 1}
    assert shares([(0, 1), (1, 0), (0, 1), (0, 1), (1, 2)]) == both_ways | {(1, 2): 0.25, (2, 1): 0.25}


def test_large_ids_stay_exact():
    table = pandas.DataFrame({"a": np.uint64([2**64 - 1]), "b": [2**53 + 1], "weight": [0.5]})
    assert RandomWalks(table).nodes == [2**64 - 1, 2**53 + 1]
    assert RandomWalks(np.uint64([[2**64 - 1, 2]])).nodes == [2**64 - 1, 2]


def lines(layout="{},{},{}", ids=str):
    return "".join(layout.format(ids(a), ids(b), weight) + "\n" for a, b, weight in EDGES)


@pytest.mark.parametrize(
    "text",
    [
        lines(),
        "id_1,id_2,count\n" + lines(),
        "\ufeffsep=;\r\nweight;to;from\r\n\r\n" + lines("{2};{1};{0}\r"),
        "# Nodes: 4, Edges: 4\n#\n# FromNodeId\tToNodeId\n" + lines("{}\t{}\t{}"),
        lines(" {}  {} {} "),
        lines('"{}","{}",{}'),
        lines("{}, {}, {},"),
        TABLE.to_csv(),
    ],
)
def test_files_as_people_save_them(write, text):
    assert shares(write(text, "edges.csv")) == shares(write(gzip.compress(text.encode()), "edges.gz")) == expected(str)
    assert shares(io.StringIO(text), weighted=False) == expected(str, weighted=False)


def test_other_kinds_of_table(tmp_path):
    TABLE.to_parquet(tmp_path / "edges.parquet")
    TABLE.to_json(tmp_path / "edges.jsonl", orient="records", lines=True)
    TABLE.to_excel(tmp_path / "edges.xlsx", index=False)
    assert shares(tmp_path / "edges.parquet") == shares(tmp_path / "edges.jsonl") == expected()
    assert shares(tmp_path / "edges.xlsx") == expected(str)


def test_a_first_row_of_names_is_an_edge_only_if_one_of_them_comes_again(write):
    assert shares(write(lines("{},{}", "#tag {}".format))) == expected("#tag {}".format, weighted=False)
    assert RandomWalks(write("Source,Target\n007,NA\n")).nodes == ["007", "NA"]
    with pytest.raises(ValueError, match="may be an edge or a header"):
        RandomWalks(path := write("person,friend\nann,bo\n"))
    assert RandomWalks(path, header=True).nodes == ["ann", "bo"]
    assert len(RandomWalks(path, header=False).nodes) == 4


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ([(0, 1, 1), (1, 2, -1)], "position 1 has the weight -1"),
        (np.array([(0, 1, np.nan)]), "position 0 has a missing weight"),
        ([(0, 1, 1), (1, 2, np.inf)], "has the weight inf"),
        ([(0, 1, 1), (1, 2)], r"position 1 is \(1, 2\)"),
        ([("a", "b"), ("b", None)], "position 1 has a missing id"),
        (pandas.DataFrame({"a": [1, None], "b": [2, 3]}, dtype="Int64"), "position 1 has a missing id"),
        (polars.DataFrame({"a": [1, None], "b": [2, 3]}), "position 1 has a missing id"),
        (np.array([(0.5, 1, 2)]), "the id 0.5"),
        (np.ones((5, 5)), "an edge has 5 values"),
        (TABLE.assign(time=1), "edges need two, and a third"),
        (sparse.csr_array([[0, -1], [1, 0]]), r"entry \[0, 1\] has the weight -1"),
        (sparse.csr_array([[0, 1]]), "must be square"),
        (networkx.Graph([(0, 1, {"weight": 2}), (1, 2)]), r"the edge \(1, 2\) has a missing weight"),
        ([], "no nodes"),
        ({"a": ["b"]}, "is not a graph"),
        ("a,b,weight\n1,2,1\n\n2,3\n", "line 4, has a missing weight"),
        ("1,2,1\n2,3,heavy\n", "line 2, has the weight 'heavy'"),
        ("1,2\n,3\n", "line 2, has a missing id"),
        ("1,2\n2,3,4\n", "line 2, has 3 cells"),
        ("1\n2\n", "neither an edge nor a header"),
        ("source,target\n", "no nodes"),
        ("# nothing\n", "no edges"),
    ],
)
def test_bad_graphs(write, graph, message):
    with pytest.raises((ValueError, TypeError), match=message):
        RandomWalks(write(graph) if isinstance(graph, str) else graph)
