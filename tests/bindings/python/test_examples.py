"""The examples of the docstrings and of examples/python."""

import doctest
import importlib.util
import runpy
from pathlib import Path

import numpy as np
import pytest

import tegula

ROOT = Path(__file__).parents[3]


def test_docstrings(tmp_path):
    owners = [getattr(tegula, name) for name in tegula.__all__]
    owners += [member for owner in owners if isinstance(owner, type) for member in vars(owner).values()]
    texts = [tegula.__doc__, *(owner.__doc__ for owner in owners)]
    if importlib.util.find_spec("torch"):
        texts.append(importlib.import_module("tegula.torch").__doc__)
    runner = doctest.DocTestRunner()
    for text in filter(lambda text: isinstance(text, str) and ">>> " in text, texts):
        names = {"np": np, "tegula": tegula, "folder": tmp_path}
        runner.run(doctest.DocTestParser().get_doctest(text, names, text.splitlines()[0], None, 0))
    assert runner.failures == 0 and runner.tries > 30


def test_heat_decays_as_it_should():
    simulate = runpy.run_path(ROOT / "examples/python/heat.py")["simulate"]
    coarse, fine = simulate(cells=16, steps=16), simulate(cells=32, steps=32)
    assert fine < 1e-3 and 3.5 < coarse / fine < 4.5


def test_the_field_is_fitted():
    pytest.importorskip("torch")
    example = runpy.run_path(ROOT / "examples/python/gaussian_field.py")
    assert np.allclose(example["fit"](side=40), example["TRUTH"], rtol=0.25)


def test_kriging_finds_its_parameters_and_covers_new_data():
    example = runpy.run_path(ROOT / "examples/python/kriging.py")
    parameters, covered = example["validate"](1200)
    assert np.allclose(parameters, example["TRUTH"], rtol=0.35) and 0.91 < covered < 0.99
