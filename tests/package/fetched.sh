#!/usr/bin/env bash
# fetched.sh STARPU_PREFIX [NVCC]: another project fetches Tegula from a git URL, and solves a system.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
starpu=$1 nvcc=${2:-}
commit_checkout
cp -r "$checkout/tests/package/fetching" project
cp "$checkout"/examples/{smallest.cpp,from_c.c} project

# It finds by itself a StarPU that the scripts built.
options=("-DCMAKE_PREFIX_PATH=$starpu")
if [[ -e $starpu/complete ]]; then
  TEGULA_CACHE_DIR=$(dirname "$starpu")
  export TEGULA_CACHE_DIR
  options=("-DCMAKE_CUDA_COMPILER=$nvcc")
  [[ -n $nvcc ]] || options=(-DTEGULA_CUDA=OFF)
fi
cmake -S project -B build -G Ninja "-DURL=file://$scratch/origin" "${options[@]}"
# It is the one build without CUDA, and the quickest.
cmake build -DTEGULA_CUDA=OFF -DCMAKE_BUILD_TYPE=None -DTEGULA_WARNINGS_AS_ERRORS=ON
cmake --build build --parallel "$(nproc)"
prints "$smallest_answer" build/cxx/smallest
prints "$three_forms" build/from_c
ninja -C build -t targets all | grep -E 'bench|_tests|tegula_driver' && exit 1

cmake build -DTEGULA_PROGRAM=ON
cmake --build build --parallel "$(nproc)" --target tegula_driver
prints '' build/_deps/tegula-build/bin/tegula solve "$checkout/examples/beam.mtx" --quiet
