"""The reference that scripts/docs generates from the headers and the docstrings."""

import html
import importlib.util
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tegula

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    if not (shutil.which("doxygen") and importlib.util.find_spec("pdoc")):
        pytest.skip("it needs doxygen and pdoc")
    folder = tmp_path_factory.mktemp("reference").resolve()
    # It fails at any warning, such as that for a public declaration with no comment.
    command = [sys.executable, "-B", ROOT / "scripts/setup/reference/generate.py", folder]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    assert printed == [str(folder / language / "index.html") for language in ("cpp", "python")]
    assert all(Path(index).is_file() for index in printed)
    return folder


def text_of(pages):
    return html.unescape(re.sub(r"<[^>]*>", "", "".join(page.read_text("utf-8") for page in pages)))


def test_cpp_and_c_show_the_interface_and_no_internals(reference):
    text = text_of((reference / "cpp").glob("*.html"))
    of_c = re.findall(r"\b(tegula_\w+)\(", (ROOT / "include/tegula/tegula.h").read_text("utf-8"))
    for name in ["inverse_diagonal", "mixed_cholesky", "read_rectangular", "watches_array", "TEGULA_NESTED", *of_c]:
        assert name in text
    for name in ["detail::", "Internals", "TEGULA_EXPORT", "parse_bytes", "format_names"]:
        assert name not in text


def test_python_shows_each_public_name_with_its_docstring(reference):
    page = (reference / "python/tegula.html").read_text("utf-8")
    # Each entry runs from its anchor to the next.
    entries = dict(
        re.findall(r'<a class="headerlink" href="#([\w.]+)"></a>(.*?)(?=<a class="headerlink"|\Z)', page, re.S)
    )
    assert {*tegula.__all__, "Factor.solve", "Report.digits", "Singular.column"} <= entries.keys()
    bare = [name for name, entry in entries.items() if 'class="docstring"' not in entry]
    assert [name for name in bare if not name.endswith(".__init__")] == []
    if importlib.util.find_spec("torch"):
        assert 'id="logdet"' in (reference / "python/tegula/torch.html").read_text("utf-8")


def test_pages_load_nothing_from_the_network(reference):
    for page in reference.rglob("*.html"):
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="https?:', page.read_text("utf-8")), page
