"""The installed package has its licences and its types."""

import importlib.metadata
import re
from pathlib import Path

import tegula

SITE = Path(tegula.__file__).parents[1]
HELD = sorted((SITE / "tegula.libs").glob("*"))


def test_each_has_its_licence():
    licensed = {file.parent.name for file in importlib.metadata.files("tegula") if "licenses" in file.parts}
    names = {re.match(r"lib[a-z]+", file.name)[0] for file in HELD} - {"libtegula"}
    assert {"libstarpu", "libhwloc"} <= names
    starts = tuple(re.match(r"[a-z]+", name)[0] for name in licensed)
    assert [name for name in names if not name.startswith(starts)] == []
    assert {"boost", "eigen3", "nanobind", "nlohmann"} <= licensed


def test_it_is_typed():
    assert (SITE / "tegula/py.typed").exists() and (SITE / "tegula/_native.pyi").exists()
