"""generate.py FOLDER: writes the reference into FOLDER/cpp and FOLDER/python, and prints their index pages.

It builds nothing, so the package `tegula` must be importable.
"""

import importlib.util
import inspect
import pyclbr
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pdoc
import pdoc.render
import pdoc.render_helpers

import tegula

HERE = Path(__file__).resolve().parent


def write_cpp(folder: Path) -> None:
    settings = f'@INCLUDE = "{HERE}/Doxyfile"\nPROJECT_NUMBER = {tegula.__version__}\nHTML_OUTPUT = "{folder}"\n'
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=HERE.parents[2], check=True)


def format_signature(signature: inspect.Signature, colon: bool) -> str:
    """Leaves out the type of **options, which is private. The docstrings list its keys."""
    parameters = [
        p.replace(annotation=p.empty) if p.kind == p.VAR_KEYWORD else p for p in signature.parameters.values()
    ]
    return pdoc.render_helpers.format_signature(signature.replace(parameters=parameters), colon)


def write_python(folder: Path) -> None:
    # The package hides its private modules from pickles, but pdoc finds the fields' docstrings in their sources.
    for source in Path(tegula.__file__).parent.glob("_[a-z]*.py"):
        module = f"tegula.{source.stem}"
        for name, definition in pyclbr.readmodule_ex(module).items():
            if name in tegula.__all__ and definition.module == module:
                getattr(tegula, name).__module__ = module
    modules = ["tegula", "tegula.torch"] if importlib.util.find_spec("torch") else ["tegula"]
    warnings.filterwarnings("error", module="pdoc")
    pdoc.render.configure(docformat="markdown", show_source=False, template_directory=HERE)
    pdoc.render.env.filters["format_signature"] = format_signature
    pdoc.pdoc(*modules, output_directory=folder)


if __name__ == "__main__":
    for language, write in ("cpp", write_cpp), ("python", write_python):
        pages = Path(sys.argv[1], language).resolve()
        shutil.rmtree(pages, ignore_errors=True)
        pages.mkdir(parents=True)
        write(pages)
        print(pages / "index.html")
