import html
import json
import sys
import types

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from support import definite, general, grid

import tegula


@pytest.mark.parametrize("a", [grid(3), grid(3, 0.5, complex), general(3), general(3, complex)])
def test_matrices_that_scipy_wrote(a, tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", a, precision=17)
    scipy.io.savemat(tmp_path / "a.mat", {"K": a, "M": np.eye(2)})
    for path in tmp_path / "a.mtx", f"{tmp_path}/a.mat:K":
        found = tegula.read_matrix(path)
        assert scipy.sparse.issparse(found) == scipy.sparse.issparse(a)
        assert found.dtype == a.dtype and abs(found - a).max() == 0


def test_vectors_points_and_notes(tmp_path):
    path = tmp_path / "stations.csv"
    path.write_bytes(b"id;x;y;rain\r\n7;0,5;1,5;3\r\n9;2,5;3,5;4\r\n")
    with pytest.warns(UserWarning, match="header"):
        assert tegula.read_points(path, columns=["x", "y"]).tolist() == [[0.5, 1.5], [2.5, 3.5]]
        assert tegula.read_vectors(path, 2, columns="4", header=True).tolist() == [3, 4]
    with pytest.raises(ValueError, match="text"):
        tegula.read_points(path, columns=[1, 2])


def test_a_doubt_names_the_keyword_that_settles_it(tmp_path):
    path = tmp_path / "b.txt"
    path.write_text("8,75\n1,25\n")
    with pytest.raises(ValueError, match=r"decimal='point'.*decimal='comma'"):
        tegula.read_vectors(path, 2)
    assert tegula.read_vectors(path, 2, decimal="comma").tolist() == [8.75, 1.25]
    path.write_bytes(b"1 2\n3 \xff\n")
    with pytest.raises(ValueError, match=r"b\.txt"):
        tegula.read_matrix(path)


def test_a_trace_is_recorded_and_shown(tmp_path, monkeypatch):
    shown = []
    notebook = types.SimpleNamespace(get_ipython=lambda: types.SimpleNamespace(kernel=None), display=shown.append)
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    monkeypatch.setitem(sys.modules, "IPython.display", notebook)
    with tegula.trace(tmp_path / '"<b>.json') as recorded:
        tegula.solve(definite(60), np.ones(60), tile=20)
    events = json.loads(recorded.path.read_text())["traceEvents"]
    assert sum(event["name"] == "potrf" and event["ph"] == "X" for event in events) == 3
    assert shown == [recorded] and "potrf" in json.dumps(recorded.report())
    recorded.write_page(tmp_path / "page.html")
    frame = recorded._repr_html_()
    assert frame.count("<") == 2
    assert html.unescape(frame.split('srcdoc="')[1].split('"')[0]) == (tmp_path / "page.html").read_text()


def test_a_block_that_fails_leaves_its_trace():
    with pytest.raises(tegula.NotPositiveDefinite), tegula.trace() as recorded:
        tegula.solve(np.diag([1.0, -1.0]), [1, 1], assume_a="pos")
    assert "potrf" in str(recorded)
    with tegula.trace() as empty:
        pass
    assert "task" in str(empty) and empty._repr_html_()
