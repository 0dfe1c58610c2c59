#include "drivers/bench/cases/front_cases.hpp"

#include "drivers/bench/problems/definite_matrices.hpp"
#include "tegula/tegula.hpp"
#include "tegula/words.hpp"

namespace tegula::detail {
namespace {

std::vector<Measurement> beside_cholmod(const Trial& trial, const CsrMatrix& a) {
  const std::vector<double> b = a.random_vector();
  Measurement ours = measure_fronts(trial, a);
  return beside_peer(std::move(ours), trial.with_peers ? by_cholmod(trial, a, b) : std::nullopt, a, b);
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

std::vector<Measurement> beside_peer(Measurement ours, const std::optional<DirectRun>& peer,
                                     const CsrMatrix& a, const std::vector<double>& b) {
  if (!peer) return {ours};
  Json& details = ours.details;
  details["analysis_speedup"] = peer->analysis_seconds / details["analysis_seconds"].get<double>();
  details["solve_speedup"] = peer->solve_seconds / details["solve_seconds"].get<double>();
  details["entries_over_peer"] = details["entries"].get<double>() / peer->entries;
  return {ours, {peer->name, peer->factor_seconds, a.backward_error(peer->x, b)}};
}

std::vector<Case> front_cases() {
  const auto of = [](const char* name, const char* description, Index n, CsrMatrix (*make)(Index)) {
    return Case{name, description, {n}, false, {{n, 3}}, [make](const Trial& trial) {
                  return beside_cholmod(
                      trial, trial.matrix.empty() ? make(trial.n) : symmetric_in_file(trial.matrix));
                }};
  };
  return {
      of("grid2d-cpu", "sparse Cholesky of the Laplacian on a square, on the cores alone", 250'000, grid_2d),
      of("spde2d-cpu", "the same for a Matern field on a random mesh", 100'000, spde_2d),
      of("grid3d-cpu", "the same for the Laplacian on a cube", 64'000, grid_3d),
      of("solid3d-cpu", "the same for a solid, with three unknowns at each node", 41'472, solid_3d)};
}

}  // namespace tegula::detail
