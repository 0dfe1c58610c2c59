import os

import pytest
from support import LIBRARIES, Library

# JAX would take most of a GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "1")


@pytest.fixture(params=LIBRARIES)
def library(request):
    return Library(request.param)
