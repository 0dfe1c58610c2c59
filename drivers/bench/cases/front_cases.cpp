#include "drivers/bench/cases/front_cases.hpp"

#include "drivers/bench/problems/mesh_matrices.hpp"
#include "solvers/expert/pivoted_factor.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/tegula.hpp"
#include "tegula/words.hpp"

namespace tegula::detail {
namespace {

std::vector<Measurement> on_cores(Trial trial, Method method, const CsrMatrix& a) {
  trial.runtime.gpus = 0;
  const std::vector<double> b = a.random_vector();
  const bool is_definite = method == Method::cholesky;
  Measurement ours = is_definite ? measure_fronts(trial, a) : measure_pivoted_fronts(trial, method, a, b);
  if (!trial.with_peers) return {ours};
  return beside_peer(std::move(ours), is_definite ? by_cholmod(trial, a, b) : by_mumps(trial, method, a, b),
                     a, b);
}

}  // namespace

Measurement measure_fronts(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b,
                           const DirectArrays& arrays, bool with_inverse) {
  TegulaTimer timer(trial);
  Runtime& runtime = timer.runtime();
  std::optional<SparseAnalysis> found;
  const double analysis_seconds = time_analysis(
      trial, a, [&] { found.reset(); },
      [&] {
        found.emplace(runtime, a.pattern(), Layout{Structure::hermitian_lower, trial.tile}, trial.ordering);
      });
  const SparseAnalysis& analysis = found.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  std::optional<Cholesky<double>> factor;
  const auto refactor = [&] {
    factor.emplace(cholesky(TileMatrix<double>::sparse(analysis, arrays.values, std::ssize(a.values))))
        .factor()
        .wait();
  };
  Measurement result = timer.measure([&] { factor.reset(); }, refactor);
  Json& details = result.details;
  details["ordering"] = words::name_in(words::ordering_names, analysis.ordering());
  details["entries"] = analysis.factor_entries();
  details["analysis_seconds"] = analysis_seconds;
  details["solve_seconds"] = median_seconds(trial, arrays.reset, [&] {
    auto x = TileMatrix<double>::view(runtime, arrays.x, a.order(), 1, a.order());
    factor->solve(x);
    x.wait();
  });
  result.error = a.backward_error(arrays.answer(), b);
  if (!with_inverse) return result;
  details["inverse_diagonal_seconds"] = median_seconds(
      trial,
      [&] {
        factor.reset();
        refactor();
      },
      [&] { static_cast<void>(selected_inverse(std::move(*factor)).diagonal()); });
  return result;
}

Measurement measure_fronts(Trial trial, const CsrMatrix& a, bool with_inverse) {
  trial.runtime.gpus = 0;
  const std::vector<double> b = a.random_vector();
  std::vector<double> x = b;
  return measure_fronts(
      trial, a, b, {a.values.data(), x.data(), [&] { std::ranges::copy(b, x.begin()); }, [&] { return x; }},
      with_inverse);
}

Measurement measure_pivoted_fronts(const Trial& trial, Method method, const CsrMatrix& a,
                                   const std::vector<double>& b, const DirectArrays* arrays) {
  TegulaTimer timer(trial);
  Cpu cpu;
  SparseMatrix<double> list(Internals::context(timer.runtime()),
                            Matrix<double>::sparse(a.pattern(), a.values.data()), cpu);
  if (method == Method::ldl && list.survey().symmetry == Op::none)
    throw InvalidInput("this case needs a symmetric matrix");
  const MatchedRequest request{method == Method::ldl ? Op::adjoint : Op::none,
                               Pivoting::partial,
                               {Structure::hermitian_lower, trial.tile},
                               trial.ordering};
  const double analysis_seconds = time_analysis(
      trial, a, [&] { list.matched_analysis().reset(); }, [&] { analyse_matched(list, request); });
  MatchedAnalysis& analysis = *list.matched_analysis();
  std::unique_ptr<PivotedFactor<double>> factor;
  Index delayed = 0;
  const auto refactor = [&] { factor = factor_matched<double>(list, analysis, false, delayed); };
  Measurement result = timer.measure([&] { factor.reset(); }, refactor);
  std::vector<double> x;
  ListedPlaces diagonal;
  for (Index j = 0; j < a.order(); ++j) diagonal.add(j, analysis.matched().rows[j]);
  result.details = {
      {"ordering", words::name_in(words::ordering_names, analysis.shape().ordering)},
      {"entries", static_cast<Index>(analysis.matched().sides() * factor->plan().costs().entries)},
      {"delayed_pivots", delayed},
      {"replaced_pivots", factor->replaced_pivots()},
      {"analysis_seconds", analysis_seconds},
      {"solve_seconds", median_seconds(
                            trial, [&] { x = b; }, [&] { factor->solve(x, Op::none); })}};
  result.error = a.backward_error(x, b);
  // The peer has its vectors on the device.
  const auto solve_resident = [&] {
    auto resident = TileMatrix<double>::view(timer.runtime(), arrays->x, a.order(), 1, a.order());
    return factor->solve_on_gpu(resident, Op::none);
  };
  if (arrays != nullptr && solve_resident()) {
    result.details["solve_from_host_seconds"] = result.details["solve_seconds"];
    result.details["solve_seconds"] = median_seconds(trial, arrays->reset, solve_resident);
    result.error = std::max(result.error, a.backward_error(arrays->answer(), b));
  }
  // As the peers', it is not refined.
  result.tolerance = 1e-10;
  result.details["inverse_diagonal_seconds"] = median_seconds(
      trial,
      [&] {
        factor.reset();
        refactor();
      },
      [&] { static_cast<void>(factor->inverse_at(diagonal.pattern(a.order()), false)); });
  return result;
}

std::vector<Measurement> beside_peer(Measurement ours, const std::optional<DirectRun>& peer,
                                     const CsrMatrix& a, const std::vector<double>& b) {
  if (!peer) return {ours};
  Json& details = ours.details;
  details["analysis_speedup"] = peer->analysis_seconds / details["analysis_seconds"].get<double>();
  details["solve_speedup"] = peer->solve_seconds / details["solve_seconds"].get<double>();
  details["entries_over_peer"] = details["entries"].get<double>() / peer->entries;
  return {ours, {peer->name, peer->factor_seconds, a.backward_error(peer->x, b), ours.tolerance}};
}

std::vector<Case> front_cases() {
  const auto of = [](const char* name, const char* description, Index n, CsrMatrix (*make)(Index),
                     Method method = Method::cholesky) {
    return Case{.name = name,
                .description = description,
                .sizes = {n},
                .targets = {{n, 3}},
                .run =
                    [make, method](const Trial& trial) {
                      return on_cores(trial, method,
                                      trial.matrix.empty() ? make(trial.n) : list_in_file(trial.matrix));
                    },
                .takes_matrix = true};
  };
  return {
      of("grid2d-cpu", "sparse Cholesky of the Laplacian on a square, on the cores alone", 250'000, grid_2d),
      of("spde2d-cpu", "the same for a Matern field on a random mesh", 100'000, spde_2d),
      of("grid3d-cpu", "the same for the Laplacian on a cube", 64'000, grid_3d),
      of("solid3d-cpu", "the same for a solid, with three unknowns at each node", 41'472, solid_3d),
      of("kkt2d-cpu", "sparse LDL of an optimal control on a square, on the cores alone", 120'000, kkt_2d,
         Method::ldl),
      of("wind2d-cpu", "sparse LU of diffusion and wind on a square, on the cores alone", 160'000, wind_2d,
         Method::lu),
      of("wind3d-cpu", "the same on a cube", 32'768, wind_3d, Method::lu)};
}

}  // namespace tegula::detail
