// Random problems on random runtimes, of which many are short of memory. Each must give a right answer or a
// refusal, and none may hang. TEGULA_STRESS_RUNS and TEGULA_STRESS_SEED make it a long run.

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "core/machine/resources.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/drawn.hpp"
#include "tests/support/files.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {
namespace {

/// Ends a process that hangs, by a signal at which Catch says what was running.
struct Watchdog {
  Watchdog() {
    std::signal(SIGALRM, [](int /*number*/) { std::abort(); });
    alarm(60);
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { alarm(0); }
};

enum class Form { dense, band, arrowhead, scattered, mesh, count };
enum class Way { cholesky, ldl, lu, inverse, selected, determinant, pivoted, fit, mixed, cg, count };

class RandomRun {
 public:
  RandomRun(unsigned seed, const std::string& folder) : random_(seed), seed_(seed) {
    options_.scheduler = schedulers.at(below(schedulers.size()));
    if (options_.cpus > 0) options_.cpus = 1 + below(3);
    if (options_.gpus > 0) options_.workers_per_gpu = 1 + below(3);
    // All workers share it.
    if (below(4) > 0) options_.host_memory = (1 + below(3)) * std::max(1, *options_.gpus) << 20U;
    if (below(4) > 0) options_.gpu_memory = (1 + below(3)) << 20U;
    if (below(4) > 0) options_.scratch = folder;
  }

  /// Whether it was solved, and not refused. A CHECK would catch a refusal, so none calls a solver.
  bool run() {
    const auto way = static_cast<Way>(below(static_cast<unsigned>(Way::count)));
    const Index type = below(way >= Way::mixed ? 2 : 4);
    INFO(fmt::format(
        "seed {}: n {}, tile {}, form {}, ordering {}, way {}, type {}, {}, caps {} and {}, scratch {}",
        seed_, n_, tile_, static_cast<int>(form_), static_cast<int>(ordering_), static_cast<int>(way), type,
        *options_.scheduler, options_.host_memory.value_or(0), options_.gpu_memory.value_or(0),
        options_.scratch.has_value()));
    const Watchdog watchdog;
    try {
      (this->*std::array{&RandomRun::check<double>, &RandomRun::check<std::complex<double>>,
                         &RandomRun::check<float>, &RandomRun::check<std::complex<float>>}
                  .at(type))(way);
      return true;
    } catch (const OutOfResources&) {
      CHECK((options_.host_memory || options_.gpu_memory));
      return false;
    }
  }

 private:
  Index below(Index end) { return static_cast<Index>(random_() % end); }

  [[nodiscard]] bool has(Index i, Index j) const {
    const auto [low, high] = std::minmax(i, j);
    if (form_ == Form::scattered) return low == high || (low * 131 + high * 31 + seed_) % 401 == 0;
    if (form_ == Form::mesh) return high - low <= 1 || high - low == width_ / 8 || high - low == width_;
    return form_ == Form::dense || high - low <= width_ || (form_ == Form::arrowhead && high >= n_ - 5);
  }

  // Hermitian, with a condition number below 4.
  template <class T>
  [[nodiscard]] T entry(Index i, Index j) const {
    if (i == j) return rounded<T>(2);
    const auto size =
        static_cast<double>((i * j + 7 * (i + j) + seed_) % 17 - 8) / static_cast<double>(12 * n_);
    return has(i, j) ? rounded<T>({size, i > j ? size : -size}) : T{};
  }

  template <class T>
  void check(Way way) {
    Runtime runtime(options_);
    std::vector<T> x(n_);
    std::vector<T> b(n_);
    std::vector<Index> rows;
    std::vector<Index> columns;
    std::vector<T> values;
    const auto answer = [](Index i) { return static_cast<double>(i % 5 - 2) + 0.5; };
    for (Index i = 0; i < n_; ++i) {
      std::complex<double> sum;
      for (Index j = 0; j < n_; ++j) {
        if (!has(i, j)) continue;
        sum += std::complex<double>(entry<T>(i, j)) * answer(j);
        if (distributed_ && (i + 3 * j) / 7 % runtime.ranks() != runtime.rank()) continue;
        rows.push_back(i);
        columns.push_back(j);
        values.push_back(entry<T>(i, j));
      }
      b[i] = rounded<T>(sum);
    }
    solve<T>(runtime, way, {SparseFormat::coordinate, n_, n_, rows, columns, 0, distributed_}, values, b, x);
    Index wrong = 0;
    for (Index i = 0; i < n_; ++i)
      wrong += std::abs(std::complex<double>(x[i]) - answer(i)) <= 50 * error_bound<T> ? 0 : 1;
    CHECK(wrong == 0);
  }

  template <class T>
  void solve(Runtime& runtime, Way way, const SparsePattern& pattern, const std::vector<T>& values,
             const std::vector<T>& b, std::vector<T>& x) {
    if constexpr (DoubleScalar<T>) {
      if (way == Way::cg) {
        const EllMatrix<T> a(runtime, pattern, values.data(), tile_);
        auto answer = a.view(x.data(), n_, 1, n_);
        iterate(Krylov::cg, a, answer, a.view(b.data(), n_, 1, n_), jacobi(a), {.tolerance = 1e-14});
        return;
      }
    }
    if (way == Way::pivoted) return solve_with_pivots(pattern, values, b, x);
    if (way == Way::fit) return solve_as_fit(b, x);
    const Layout layout{below(2) == 0 ? Structure::hermitian_lower : Structure::hermitian_upper, tile_};
    TileMatrix<T> a =
        form_ == Form::dense
            ? TileMatrix<T>::generate(
                  runtime, n_, n_, [this](Index i, Index j) { return entry<T>(i, j); }, layout)
            : TileMatrix<T>::sparse(SparseAnalysis(runtime, pattern, layout, ordering_), values);
    x = b;
    auto sides = TileMatrix<T>::view(runtime, x.data(), n_, 1, n_, {.tile = tile_});
    const Arithmetic arithmetic = seed_ % 3 == 0 ? Arithmetic::native : Arithmetic::integer;
    if (way == Way::cholesky) cholesky(a, arithmetic).solve(sides);
    if (way == Way::determinant) {
      const Cholesky<T> factor = cholesky(a);
      factor.solve(sides);
      const auto difference = log_determinant(a, arithmetic).get() - factor.log_determinant().get();
      CHECK(std::abs(difference) <= n_ * error_bound<T>);
    }
    if (way == Way::selected) {
      Cholesky<T> factor = cholesky(a);
      factor.solve(sides);
      check_inverse(runtime, std::move(factor));
    }
    if (way == Way::ldl) ldl(a, Op::adjoint).solve(sides);
    if (way == Way::lu) lu(a).solve(sides);
    if (way == Way::inverse)
      multiply(1, inverse(cholesky(a)), TileMatrix<T>::view(runtime, b.data(), n_, 1, n_, {.tile = tile_}), 0,
               sides);
    if constexpr (DoubleScalar<T>) {
      if (way == Way::mixed) mixed_cholesky(std::move(a)).solve(sides);
    }
    sides.wait();
  }

  // Copies of the rows leave the answer as it is.
  template <class T>
  void solve_as_fit(const std::vector<T>& b, std::vector<T>& x) {
    const Index m = n_ + below(n_ < 100 ? 5000 : 2 * n_);
    const auto fill = [this](const BlockArray<T>& block) {
      for (Index j = 0; j < block.columns; ++j) {
        for (Index i = 0; i < block.rows; ++i)
          block.data[i + j * block.ld] = entry<T>((block.row + i) % n_, block.column + j);
      }
    };
    std::vector<T> sides(m);
    for (Index i = 0; i < m; ++i) sides[i] = b[i % n_];
    const auto fit = lstsq(Matrix<T>::generated(m, n_, fill), sides, x,
                           {.method = static_cast<LstsqMethod>(below(4)), .tile = tile_});
    CHECK(fit.rank == n_);
  }

  // Rows that are exchanged or negated leave the answer as it is.
  template <class T>
  void solve_with_pivots(SparsePattern pattern, std::vector<T> values, std::vector<T> b, std::vector<T>& x) {
    const Index turn = below(2) * below(n_);
    std::vector<Index> rows(values.size());
    for (Index k = 0; k < std::ssize(rows); ++k) rows[k] = (pattern.row_indices[k] + turn) % n_;
    pattern.row_indices = rows;
    std::rotate(b.begin(), b.end() - turn, b.end());
    for (std::vector<T>* list : {&values, &b}) std::ranges::transform(*list, list->begin(), std::negate{});
    Solver<T> solver(
        Matrix<T>::sparse(pattern, values.data()),
        {.method = turn == 0 ? Method::ldl : Method::lu, .ordering = Ordering::nested, .tile = tile_});
    if (turn == 0) {
      const auto inertia = solver.inertia();
      CHECK(inertia == Inertia{0, n_});
    }
    solver.solve(b, x);
    CHECK((solver.report().in_fronts && solver.report().refinement_steps == 0));
    if (turn != 0) return;
    const auto diagonal = solver.inverse_diagonal();
    CHECK(std::real(diagonal[below(n_)]) < 0);
  }

  // An entry of its diagonal is also one of a solve.
  template <class T>
  void check_inverse(Runtime& runtime, Cholesky<T> factor) {
    const Index row = below(n_);
    std::vector<T> unit(n_);
    unit[row] = 1;
    auto column = TileMatrix<T>::view(runtime, unit.data(), n_, 1, n_, {.tile = tile_});
    factor.solve(column);
    column.wait();
    const std::vector<T> diagonal = selected_inverse(std::move(factor)).diagonal();
    CHECK(std::abs(diagonal[row] - unit[row]) <= error_bound<T>);
  }

  std::mt19937 random_;
  unsigned seed_;
  Index n_ = 1 + below(below(4) == 0 ? 100 : 900);
  Index tile_ = below(3) == 0 ? 0 : 32 + below(64);
  Index width_ = below(200);
  Form form_ = static_cast<Form>(std::max<Index>(0, below(static_cast<unsigned>(Form::count) + 2) - 2));
  Ordering ordering_ =
      std::array{Ordering::automatic, Ordering::dissection, Ordering::amd, Ordering::nested}.at(below(4));
  bool distributed_ = below(2) == 0;
  RuntimeOptions options_ = test_options();
};

}  // namespace

TEST_CASE("a factorization that exceeds the cap reads a few times its size from disk", "[.stress]") {
  stop_shared_runtime();
  const Scratch scratch;
  Runtime runtime(
      {.cpus = 1, .gpus = 0, .host_memory = 2 << 20U, .scratch = scratch.path(""), .local = true});
  const auto entry = [](Index i, Index j) { return static_cast<double>(std::min(i, j) + 1); };
  const bool by_lu = GENERATE(false, true);
  const Index n = by_lu ? 1024 : 1440;
  auto a = TileMatrix<double>::generate(runtime, n, n, entry,
                                        {by_lu ? Structure::general : Structure::hermitian_lower, 32});
  a.wait();
  const auto bytes_read = [] { return detail::kernel_figure("/proc/self/io", "rchar:") / 1024; };
  const double before = bytes_read();
  // The factors are all ones.
  const double logarithm =
      (by_lu ? lu(std::move(a)).log_determinant() : cholesky(std::move(a)).log_determinant()).get();
  CHECK(logarithm == 0);
  const double sizes =
      (bytes_read() - before) / (static_cast<double>(n * n) / (by_lu ? 1 : 2) * sizeof(double));
  CAPTURE(by_lu, sizes);
  // A step at a time would read about 15.
  CHECK((sizes > 0.7 && sizes < 8));
}

TEST_CASE("the host and any GPU both evict, and neither waits for the other for ever", "[.stress]") {
  stop_shared_runtime();
  const Scratch scratch;
  const std::optional<int> gpus = test_options().gpus;
  constexpr Index n = 895;
  // The pivots are all 2.
  const auto entry = [](Index i, Index j) { return 2 * static_cast<double>(std::min(i, j) + 1); };
  // Whether their evictions meet is up to chance.
  for (int run = 0; run < (gpus > 0 ? 10 : 1); ++run) {
    const Watchdog watchdog;
    Runtime runtime({.cpus = 1,
                     .gpus = gpus,
                     .workers_per_gpu = 1,
                     .host_memory = 3 << 20U,
                     .gpu_memory = 2 << 20U,
                     .scratch = scratch.path(""),
                     .local = true});
    const auto a = TileMatrix<double>::generate(runtime, n, n, entry, {Structure::hermitian_lower, 37});
    CHECK(std::abs(ldl(a, Op::adjoint).log_determinant().get() - n * std::log(2.0)) < 1e-9);
  }
}

TEST_CASE("a matrix that exceeds the host's cap needs a scratch folder, whatever room a GPU has",
          "[.stress]") {
  stop_shared_runtime();
  Runtime runtime({.cpus = 1, .gpus = test_options().gpus, .host_memory = 3 << 20U, .local = true});
  CHECK_THROWS_AS(TileMatrix<double>::zeros(runtime, 900, 900, {.tile = 32}), OutOfResources);
}

TEST_CASE("random problems are solved or refused, on any ranks and in any memory", "[.stress]") {
  stop_shared_runtime();
  const std::vector<unsigned> all = seeds(16);
  const std::size_t runs = all.size();
  const Scratch scratch;
  unsigned solved = 0;
  for (const unsigned seed : all) solved += RandomRun(seed, scratch.path("")).run() ? 1 : 0;
  fmt::print("{} of {} solved, the others refused\n", solved, runs);
  CHECK(2 * solved > runs);
  CHECK(scratch.file_count() == 0);
}

}  // namespace tegula::test
