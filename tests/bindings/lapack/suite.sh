#!/usr/bin/env bash
# suite.sh DROP_IN TYPE: LAPACK's own tests of GE, PO and PB, with every call served in tiles of 13.
set -euo pipefail
drop_in=$1 type=$2
folder=$(dirname /usr/lib/*/lapack/xlintstd)
[[ -x $folder/xlintst$type ]] || exit 77

output=$(sed '/error exits/q' "$folder/${type}test.in"
  grep -E '^[SDCZ](GE|PO|PB) ' "$folder/${type}test.in")
output=$(LD_PRELOAD=$drop_in TEGULA_LAPACK_MIN_N=0 TEGULA_TILE=13 TEGULA_VERBOSE=1 "$folder/xlintst$type" <<<"$output" 2>&1)
echo "$output"

# The routines and the drivers of each group.
[[ $(grep -c 'passed the threshold' <<<"$output") == 6 ]]
[[ $(grep -c 'passed the tests of the error exits' <<<"$output") == 6 ]]
[[ $(grep -cE "^tegula: $type(potr[fsi]|pbtr[fs]|getr[fs]|posv|pbsv|gesv) [0-9]+$" <<<"$output") == 10 ]]
! grep -iE 'fail|\*\*\*' <<<"$output"
