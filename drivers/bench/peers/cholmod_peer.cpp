#include "drivers/bench/peers/direct_peers.hpp"

#ifdef TEGULA_LIBCHOLMOD
#include <cholmod.h>
#include <omp.h>

#include "core/base/optional_library.hpp"

namespace tegula::detail {

std::optional<DirectRun> by_cholmod(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b) {
  const OptionalLibrary library(TEGULA_LIBCHOLMOD);
  if (!library.is_open()) return std::nullopt;
  // Its own threads fight those of the BLAS, and make it several times slower.
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  cholmod_common common;
  TEGULA_FROM(library, cholmod_start)(&common);
  common.print = 0;
  cholmod_factor* factor = nullptr;
  cholmod_dense* x = nullptr;
  const std::shared_ptr<void> at_end(nullptr, [&](void* /*none*/) {
    TEGULA_FROM(library, cholmod_free_dense)(&x, &common);
    TEGULA_FROM(library, cholmod_free_factor)(&factor, &common);
    TEGULA_FROM(library, cholmod_finish)(&common);
    omp_set_max_active_levels(levels);
  });
  const auto require_success = [&] {
    if (common.status != CHOLMOD_OK) throw TaskFailed("CHOLMOD: status " + std::to_string(common.status));
  };

  const auto n = static_cast<std::size_t>(a.order());
  cholmod_sparse matrix{};
  std::tie(matrix.nrow, matrix.ncol, matrix.nzmax) = std::tuple{n, n, a.values.size()};
  matrix.p = const_cast<int*>(a.starts.data());
  matrix.i = const_cast<int*>(a.columns.data());
  matrix.x = const_cast<double*>(a.values.data());
  // The upper triangle, which it takes with one transposition less.
  matrix.stype = matrix.sorted = matrix.packed = 1;
  matrix.itype = CHOLMOD_INT;
  cholmod_dense sides{};
  sides.nrow = sides.nzmax = sides.d = n;
  sides.ncol = 1;
  sides.x = const_cast<double*>(b.data());
  matrix.xtype = sides.xtype = CHOLMOD_REAL;
  matrix.dtype = sides.dtype = CHOLMOD_DOUBLE;

  const auto free_factor = std::bind_front(TEGULA_FROM(library, cholmod_free_factor), &factor, &common);
  const auto analyse = [&] { factor = TEGULA_FROM(library, cholmod_analyze)(&matrix, &common); };
  DirectRun run{"CHOLMOD", time_analysis(trial, a, free_factor, analyse), HUGE_VAL, HUGE_VAL};
  require_success();
  for (int threads = cores_for(trial); threads > 0; threads /= 2) {
    const BlasThreads with(threads);
    run.factor_seconds = std::min(run.factor_seconds, median_seconds(
                                                          trial, [] {},
                                                          [&] {
                                                            TEGULA_FROM(library, cholmod_factorize)
                                                            (&matrix, factor, &common);
                                                          }));
    require_success();
    run.solve_seconds =
        std::min(run.solve_seconds,
                 median_seconds(
                     trial,
                     [&] {
                       TEGULA_FROM(library, cholmod_free_dense)
                       (&x, &common);
                     },
                     [&] { x = TEGULA_FROM(library, cholmod_solve)(CHOLMOD_A, factor, &sides, &common); }));
    require_success();
  }
  run.entries = factor->is_super != 0 ? static_cast<double>(factor->xsize) : common.lnz;
  run.x.assign(static_cast<const double*>(x->x), static_cast<const double*>(x->x) + n);
  return run;
}

}  // namespace tegula::detail
#else
std::optional<tegula::detail::DirectRun> tegula::detail::by_cholmod(const Trial& /*trial*/,
                                                                    const CsrMatrix& /*a*/,
                                                                    const std::vector<double>& /*b*/) {
  return std::nullopt;
}
#endif
