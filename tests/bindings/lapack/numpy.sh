#!/usr/bin/env bash
# numpy.sh DROP_IN: the system's NumPy, which opens its LAPACK privately, with calls on both sides of the threshold.
set -euo pipefail
/usr/bin/python3 -c 'import numpy' 2>/dev/null || exit 77

served=$(LD_PRELOAD=$1 TEGULA_LAPACK_MIN_N=100 TEGULA_VERBOSE=1 /usr/bin/python3 - 2>&1 <<'END'
import numpy as np

for n in (50, 300):
    g = np.random.default_rng(n).standard_normal((n, n))
    a = g @ g.T + n * np.eye(n)
    factor = np.linalg.cholesky(a)
    assert np.allclose(factor @ factor.T, a, rtol=0, atol=1e-10)
    assert np.allclose(np.linalg.solve(g + 0j, g[:, 0]), np.eye(n)[0], rtol=0, atol=1e-10)
    assert np.isclose(np.linalg.slogdet(a)[1], np.log(np.linalg.eigvalsh(a)).sum(), rtol=1e-12)
END
)
diff - <(echo "$served") <<END
tegula: dpotrf 1
tegula: dgetrf 1
tegula: zgesv 1
END
