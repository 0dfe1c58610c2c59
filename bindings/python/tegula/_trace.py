"""Records the tasks of a block of code."""

import contextlib
import html
import json
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tegula import _native, _runtime


class Trace:
    """The tasks that `trace` has recorded.

    Printing it says what limited the run's speed, and a notebook shows its page.
    """

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        """Do not call this: `trace` makes a `Trace`, and ends its recording."""
        self._folder = Path(tempfile.mkdtemp(prefix="tegula-"))
        weakref.finalize(self, _remove, self._folder, os.getpid())
        self.path = self._folder / "trace.json" if path is None else Path(path).absolute()
        """The trace file, which `tegula trace` and Perfetto open. A temporary one is removed with this object."""
        with _runtime.Call():
            self._recorder: _native.TraceRecorder | None = _native.TraceRecorder(_runtime.running(), self.path)
            _runtime.add_user(self)

    def _leave_runtime(self, was_forked: bool) -> None:
        self._recorder = None

    def _finish(self) -> None:
        with _runtime.Call():
            try:
                if self._recorder is not None:
                    self._recorder.finish()
            finally:
                self._recorder = None

    def __str__(self) -> str:
        return _native.trace_text(self.path)

    def report(self) -> dict[str, Any]:
        """Give the analysis of the run as a dictionary, with the keys of `tegula trace --json`."""
        return dict(json.loads(_native.trace_json(self.path)))

    def write_page(self, path: str | os.PathLike[str]) -> None:
        """Write the report and a chart of the tasks, as one HTML file."""
        _native.write_trace_page(self.path, path)

    def _repr_html_(self) -> str:
        page = self._folder / "page.html"
        self.write_page(page)
        source = html.escape(page.read_text("utf-8"))
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:48em;border:0" srcdoc="{source}"></iframe>'


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def trace(path: str | os.PathLike[str] | None = None, *, show: bool = True) -> Iterator[Trace]:
    """Record the tasks of a `with` block, and give a `Trace`, which is complete once the block ends.

    The trace goes to the file `path`, or to a temporary one. On several ranks only rank 0 has the file. In a
    notebook the block ends by showing the trace's page, unless `show` is false.

    >>> with tegula.trace() as recorded:
    ...     x = tegula.solve(np.eye(600) + 1, np.ones(600))
    >>> "potrf" in str(recorded)
    True
    """
    recorded = Trace(path)
    try:
        yield recorded
    finally:
        recorded._finish()
    ipython = sys.modules.get("IPython")
    if show and ipython is not None and hasattr(ipython.get_ipython(), "kernel") and recorded.path.exists():
        sys.modules["IPython.display"].display(recorded)
