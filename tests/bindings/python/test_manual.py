"""The README and the pages of docs/: their blocks run and print what they show, and their links lead somewhere."""

import contextlib
import io
import json
import math
import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest

import tegula

ROOT = Path(__file__).parents[3]
# run.sh installs the library beside the package.
PREFIX = Path(tegula.__file__).parents[2] / "library"
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*? -->\n)?```(\w*)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
# These lines of a report depend on the machine.
VARYING = re.compile(r"(hardware|time|total|sent|memory|factor|ordering|error|digits) ")


def runnable_blocks(page):
    """Each with the output that the page shows for it, or None."""
    blocks = BLOCK.findall(page.read_text())
    for (skipped, language, code), after in zip(blocks, [*blocks[1:], ("", "", "")], strict=False):
        if language in ("sh", "python", "cpp", "c") and not skipped:
            yield language, code, after[2] if after[1] == "text" else None


def run(language, code, names):
    if language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, names)
        return printed.getvalue()
    if language == "sh":
        # The workers of this process would compete with the command's.
        tegula.stop()
        ended = subprocess.run(["bash", "-ec", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert ended.returncode == 0, ended.stdout
        return ended.stdout
    is_quoted, name, rest = re.fullmatch(r"// (from )?(\S+)\n(.*)", code, re.DOTALL).groups()
    if is_quoted:
        assert " ".join(rest.split()) in " ".join((ROOT / name).read_text().split())
    else:
        Path(name).write_text(code)
    return ""


def same_line(shown, printed):
    if label := VARYING.match(shown):
        return printed.startswith(label[0])
    # Times and their shares, rounding errors and conditions near 1e16 differ from run to run.
    loose = r"[\d.]+ (?:[mµ]?s|[kMG]?B)\b|[\d.]+%|\d+ (?=digits|tasks|workers?)|[\d.]+e[-+]1\d|(?<=  )[\d.]+$"
    shown, printed = (re.sub(loose, "_", line) for line in (shown, printed))
    pairs = zip(NUMBER.findall(shown), NUMBER.findall(printed), strict=False)
    return NUMBER.sub("_", shown).split() == NUMBER.sub("_", printed).split() and all(
        math.isclose(float(one), float(other), rel_tol=0.03) for one, other in pairs
    )


def same_lines(shown, printed):
    if not shown:
        return not printed
    if shown[0] == "...":
        return any(same_lines(shown[1:], printed[k:]) for k in range(len(printed) + 1))
    return bool(printed) and same_line(shown[0], printed[0]) and same_lines(shown[1:], printed[1:])


def test_other_output_is_noticed():
    shown = ["method    LU", "...", "time      5 ms", "x         (1.25, 2) in 3 ms"]
    assert same_lines(shown, ["method    LU", "time      1 s", "x         (1.251, 2) in 80 µs"])
    for wrong in "x         (1.35, 2) in 3 ms", "x         (1.25, 2, 3) in 3 ms", "y         (1.25, 2) in 3 ms":
        assert not same_lines(shown, ["method    LU", "time      1 s", wrong])


@pytest.mark.parametrize("page", [page for page in MANUAL if any(runnable_blocks(page))], ids=lambda page: page.stem)
def test_blocks(page, tmp_path, monkeypatch):
    if "import torch" in page.read_text():
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(PREFIX / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(next(PREFIX.glob("lib*/pkgconfig"))))
    Path("examples").symlink_to(ROOT / "examples")
    # The real one would first build what these tests are run from.
    Path("scripts").mkdir()
    Path("scripts/run").symlink_to(PREFIX / "bin/tegula")
    names = {}
    for language, code, shown in runnable_blocks(page):
        printed = run(language, code, names)
        assert shown is None or same_lines(shown.splitlines(), printed.splitlines()), printed
    tegula.stop()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links():
    reached = set()
    for page in [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{page}: {path}#{anchor}"
            reached.add(target if path else None)
    assert {file.resolve() for file in ROOT.glob("docs/**/*.*")} <= reached


def test_every_flag_is_in_the_manual():
    text = "".join(page.read_text() for page in MANUAL)
    flags = re.findall(r"--[\w-]+", (ROOT / "tests/release/flags.txt").read_text())
    # One sentence covers the flags that say what another file is.
    flags = {re.sub(r"\w+-(?=(format|header|columns|decimal)$)", "", flag) for flag in flags}
    assert {flag for flag in flags if not re.search(rf"{flag}\b(?!-)", text)} == set()


def test_the_chart_and_the_figures_are_those_of_the_results(tmp_path):
    pytest.importorskip("matplotlib")
    results = ROOT / "docs/images/calls.jsonl"
    runpy.run_path(ROOT / "drivers/bench/python/chart.py")["draw"](results, tmp_path / "calls.svg")
    drawn, kept = (
        re.findall(r">([^<]*×)<", chart.read_text()) for chart in (tmp_path / "calls.svg", results.with_suffix(".svg"))
    )
    assert drawn == kept != []
    page = (ROOT / "docs/performance.md").read_text()
    for result in map(json.loads, results.read_text().splitlines()):
        assert re.search(rf"^\| `{result['case']}`.* {result['speed_up']:.1f}× \|$", page, re.MULTILINE)
