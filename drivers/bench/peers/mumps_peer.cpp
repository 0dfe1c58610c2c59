#include "drivers/bench/peers/direct_peers.hpp"

#ifdef TEGULA_LIBDMUMPS_SEQ
#include <dmumps_c.h>
#include <omp.h>

#include "core/base/optional_library.hpp"
#include "core/base/patterns.hpp"

namespace tegula::detail {

std::optional<DirectRun> by_mumps(const Trial& trial, Method method, const CsrMatrix& a,
                                  const std::vector<double>& b) {
  enum Job { start = -1, end = -2, analyse = 1, factor = 2, solve = 3 };
  constexpr int whole_world = -987654;
  // It has its own stand-ins for MPI's routines, which must not give way to the real ones.
  const OptionalLibrary library(TEGULA_LIBDMUMPS_SEQ, OptionalLibrary::Names::own_first);
  if (!library.is_open()) return std::nullopt;
  DMUMPS_STRUC_C mumps{};
  const auto call = [&](Job job) {
    mumps.job = job;
    TEGULA_FROM(library, dmumps_c)(&mumps);
    if (job != end && mumps.infog[0] < 0) throw TaskFailed("MUMPS: status " + std::to_string(mumps.infog[0]));
  };
  std::tie(mumps.par, mumps.sym, mumps.comm_fortran) =
      std::tuple{1, method == Method::ldl ? 2 : 0, whole_world};
  call(start);
  // As for CHOLMOD.
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  const std::shared_ptr<void> at_end(nullptr, [&](void* /*none*/) {
    call(end);
    omp_set_max_active_levels(levels);
  });
  // It is to print nothing, and have room for the pivots that it delays.
  mumps.icntl[0] = mumps.icntl[1] = mumps.icntl[2] = -1;
  mumps.icntl[13] = 200;

  ListedPlaces places;
  std::vector<double> values;
  for_each_entry(a.pattern(), [&](Index k, Index i, Index j) {
    if (method == Method::ldl && i < j) return;
    places.add(i + 1, j + 1);
    values.push_back(a.values[k]);
  });
  DirectRun run{"MUMPS", 0, HUGE_VAL, HUGE_VAL, 0, b};
  mumps.n = static_cast<int>(a.order());
  mumps.nnz = std::ssize(values);
  std::tie(mumps.irn, mumps.jcn, mumps.a, mumps.rhs) =
      std::tuple{places.rows.data(), places.columns.data(), values.data(), run.x.data()};
  run.analysis_seconds = time_analysis(
      trial, a, [] {}, [&] { call(analyse); });
  for (int threads = cores_for(trial); threads > 0; threads /= 2) {
    const BlasThreads with(threads);
    run.factor_seconds = std::min(run.factor_seconds, median_seconds(
                                                          trial, [] {}, [&] { call(factor); }));
    run.solve_seconds = std::min(
        run.solve_seconds, median_seconds(
                               trial, [&] { std::ranges::copy(b, run.x.begin()); }, [&] { call(solve); }));
  }
  // A negative count is in millions.
  run.entries = mumps.infog[28] < 0 ? -1e6 * mumps.infog[28] : mumps.infog[28];
  return run;
}

}  // namespace tegula::detail
#else
std::optional<tegula::detail::DirectRun> tegula::detail::by_mumps(const Trial& /*trial*/, Method /*method*/,
                                                                  const CsrMatrix& /*a*/,
                                                                  const std::vector<double>& /*b*/) {
  return std::nullopt;
}
#endif
