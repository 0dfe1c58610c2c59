#!/usr/bin/env bash
# exports.sh LIBRARY PROGRAM: the library exports only what its public headers name, and the program links no peer.
set -euo pipefail
library=$1 program=$2
headers=$(dirname "$0")/../../include/tegula

# A C++ symbol's first name within its namespaces, or a C symbol whole.
names=$(nm --dynamic --defined-only --just-symbols "$library" |
  awk '!sub(/^_Z(T[ISV])?NK?6tegula(6detail)?/, "") { print; next } { print substr($0, length($0 + 0) + 1, $0 + 0) }' | sort -u)
grep -qx cholesky <<<"$names"

# The drop-in and the Fortran module call these two.
for name in $names; do
  [[ $name == tegula_detail_serve_lapack || $name == tegula_fortran_refuse ]] ||
    cat "$headers"/* | tr '\n' ' ' | grep -E "TEGULA_EXPORT [^;{(]*\b$name\b" >/dev/null ||
    { echo "exported, but not public: $name" && exit 1; }
done

! readelf --dynamic "$program" | grep -E 'cusolver|cusparse|scalapack|gomp'
