#!/usr/bin/env bash
# installed.sh BUILD_DIR STARPU_PREFIX: packs Tegula, unpacks it elsewhere, and builds and runs the examples there.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
build=$1 starpu=$2

cpack --config "$build/CPackConfig.cmake" -G TGZ -B .
prefix="$scratch/moved here"
mkdir "$prefix"
tar -xf tegula-*.tar.gz -C "$prefix" --strip-components=1
examples=$prefix/share/doc/tegula/examples

echo "Nothing leads back to the checkout, or to a StarPU that we built"
gone=(-e "$checkout" -e "$build")
[[ ! -e $starpu/complete ]] || gone+=(-e "$starpu")
leads=$(find "$prefix/bin" "$prefix"/lib* -type f \( -name '*.so*' -o -name tegula \) -exec readelf -d {} +
  ldd "$prefix/bin/tegula"
  cat "$prefix"/lib*/cmake/Tegula/* "$prefix"/lib*/pkgconfig/*)
grep -F -e 'not found' "${gone[@]}" <<<"$leads" && exit 1
prints '' "$prefix/bin/tegula" solve "$examples/beam.mtx" --quiet

echo "The examples, by find_package"
cmake -S "$examples" -B examples "-DCMAKE_PREFIX_PATH=$prefix" -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror' \
  -DCMAKE_C_FLAGS='-Wall -Wextra -Wpedantic -Werror' -DCMAKE_Fortran_FLAGS='-std=f2018 -Wall -Werror'
cmake --build examples --parallel "$(nproc)"
prints "$smallest_answer" examples/smallest
examples/likelihood
mpirun -n 2 examples/likelihood
mpirun -n 4 examples/subcommunicator
prints "$three_forms" examples/from_c
TEGULA_LAPACK_MIN_N=0 TEGULA_VERBOSE=1 LD_LIBRARY_PATH=$(dirname "$prefix"/lib*/libtegula.so):${LD_LIBRARY_PATH:-} \
  LD_PRELOAD=libtegula_lapack.so examples/plain_lapack 300 2>served
prints 'tegula: dposv 1' cat served

echo "The application's tasks overlap with Tegula's at both ends"
STARPU_HOME=$scratch STARPU_NCPU=2 STARPU_NCUDA=0 examples/starpu_application trace.json
moments() { sed -nE "/$1/s/.*\"ts\":([0-9]+).*/\1/p" trace.json | sort -n; }
# Its first 78 tasks assemble A.
(($(moments '"potrf"' | sed -n 1p) < $(moments '"assemble"' | sed -n 78p)))
(($(moments '"consume"' | sed -n 1p) < $(moments '"backward solve"' | tail -n 1)))
"$prefix/bin/tegula" trace trace.json --json | grep -E '"transfers": (0\.0|.*e-)'

echo "C and Fortran, by pkg-config"
mv "$prefix" again
PKG_CONFIG_PATH=$(echo "$scratch"/again/lib*/pkgconfig)
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs tegula)
cc -std=c99 again/share/doc/tegula/examples/from_c.c "${flags[@]}" -lm -o from_c
prints "$three_forms" ./from_c
if command -v gfortran; then
  mv again "$prefix"
  prints "$three_forms" examples/from_fortran
  mv "$prefix" again
  gfortran -O2 "$(pkg-config --variable=fortran_source tegula)" "$checkout/tests/release/fortran_program.f90" "${flags[@]}" -o module_test
  ./module_test
fi

if command -v dpkg-shlibdeps && command -v file; then
  echo "The Debian package"
  cpack --config "$build/CPackConfig.cmake" -G DEB -B .
  dpkg-deb --field tegula_*.deb Depends | grep 'libopenblas'
  dpkg-deb --extract tegula_*.deb root
  prints '' root/usr/bin/tegula solve root/usr/share/doc/tegula/examples/beam.mtx --quiet
fi
