#include "tegula/drivers/solution.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "tegula/codelets/blas.hpp"
#include "tegula/core/context.hpp"
#include "tegula/core/internals.hpp"
#include "tegula/drivers/factor.hpp"
#include "tegula/drivers/progress.hpp"
#include "tegula/drivers/stopwatch.hpp"
#include "tegula/solvers/backward_error.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

constexpr int most_refinement_steps = 10;
constexpr Index checked_columns = 3;
// Past this, the matrix is too near to a singular one for its inverse to have two right digits.
constexpr double largest_diagonal_difference = 1e-2;
constexpr double largest_harmless_condition = 1e14;
constexpr double largest_harmless_condition_in_single = 1e6;
constexpr double largest_backward_error_in_single = 1e-5;

template <class T>
FileMatrix file_of(const std::vector<T>& values, Index rows, Index columns) {
  const auto* parts = reinterpret_cast<const double*>(values.data());
  return {.rows = rows,
          .columns = columns,
          .complex = is_complex<T>,
          .values = {parts, parts + values.size() * (is_complex<T> ? 2 : 1)}};
}

template <class T>
class Solver {
 public:
  Solver(Runtime& runtime, const Problem& problem, Index tile, std::optional<Ordering> ordering,
         Precision precision, bool show_progress)
      : context_(*Internals::context(runtime)),
        problem_(problem),
        precision_(precision),
        a_(runtime, problem.a, tile, ordering, precision == Precision::full ? sizeof(T) : sizeof(Single<T>)),
        n_(a_.order()),
        show_progress_(show_progress) {
    solution_.choice = a_.choice();
  }

  Solution solve() {
    const Index sides = problem_.b ? problem_.b->columns : 1;
    std::vector<T> b = zeros(sides);
    if (problem_.b) {
      problem_.b->copy_block(0, 0, n_, sides, b.data(), n_);
    } else {
      b = a_.residual(std::vector<T>(n_, -1), std::move(b));
    }
    std::vector<T> x = b;
    const ProgressLine progress =
        start("solving", a_.choice().flops +
                             2 * multiply_add_flops<T> * static_cast<double>(sides) * a_.choice().entries);
    const Stopwatch watch;
    const Factor<T> factor = factor_in(precision_, a_.lower());
    solution_.mixed = apply(factor, x);
    solution_.seconds = watch.seconds();
    solution_.log_determinant = factor.log_determinant();
    solution_.rough = factor.rough;
    if (solution_.mixed && solution_.log_determinant) solution_.choice.bytes *= 2;
    refine(factor, b, x);
    warn_if_singular(factor);
    solution_.check_fell_back = !solution_.log_determinant && factor.log_determinant();
    solution_.answer = file_of(x, n_, sides);
    return std::move(solution_);
  }

  Solution invert(Entries wanted) {
    const std::vector<Index> sampled = evenly_spread_rows();
    std::vector<T> units = zeros(std::ssize(sampled));
    for (std::size_t k = 0; k < sampled.size(); ++k) units[sampled[k] + k * n_] = 1;
    std::vector<T> columns = units;
    std::vector<T> all = zeros(wanted == Entries::all ? n_ : 0);

    const ProgressLine progress = start("inverting", 3 * a_.choice().flops);
    const Stopwatch factoring;
    Cholesky<T> factor = cholesky(a_.lower());
    solution_.log_determinant = factor.log_determinant().get();
    solution_.seconds = factoring.seconds();
    apply(as_factor(factor), columns);
    refine(as_factor(factor), units, columns);
    warn_if_singular(as_factor(factor));

    const Stopwatch inverting;
    const SelectedInverse<T> inverse = selected_inverse(std::move(factor));
    const std::vector<T> diagonal = inverse.diagonal();
    solution_.seconds += inverting.seconds();
    for (std::size_t k = 0; k < sampled.size(); ++k) {
      solution_.diagonal_difference =
          joined(Join::maximum, solution_.diagonal_difference,
                 std::abs(diagonal[sampled[k]] / columns[sampled[k] + k * n_] - 1.0));
    }
    require_trustworthy(diagonal);
    solution_.answer = wanted == Entries::diagonal  ? real_parts(diagonal)
                       : wanted == Entries::pattern ? on_pattern(inverse)
                                                    : whole(inverse, std::move(all));
    return std::move(solution_);
  }

  Solution log_determinant() {
    const ProgressLine progress = start("factoring", a_.choice().flops);
    const Stopwatch watch;
    solution_.log_determinant = tegula::log_determinant(a_.lower()).get();
    solution_.seconds = watch.seconds();
    return std::move(solution_);
  }

 private:
  ProgressLine start(const char* work, double flops) {
    solution_.flops = flops;
    const auto& done = context_.workers().executed().flops;
    return {show_progress_, work,
            [&done, before = done.load(), share = flops / context_.communicator().size()] {
              return (done - before) / share;
            }};
  }

  // Each rank holds a few such arrays beside the factor.
  [[nodiscard]] std::vector<T> zeros(Index columns) const {
    constexpr double copies = 3;
    context_.require_room(a_.choice().bytes / context_.communicator().size() +
                          copies * static_cast<double>(n_) * static_cast<double>(columns) * sizeof(T));
    std::vector<T> values;
    context_.communicator().together([&] { values.resize(n_ * columns); });
    return values;
  }

  [[nodiscard]] std::vector<Index> evenly_spread_rows() const {
    std::vector<Index> rows;
    for (Index k = 0; n_ > 0 && k < checked_columns; ++k)
      rows.push_back(k * (n_ - 1) / (checked_columns - 1));
    return rows;
  }

  std::optional<Refinement> apply(const Factor<T>& factor, std::vector<T>& vectors) {
    TileMatrix<T> view = a_.view_of(vectors);
    return factor.solve(view);
  }

  [[nodiscard]] std::vector<double> column_norms(const std::vector<T>& vectors) const {
    std::vector<double> norms(vectors.size() / std::max<Index>(n_, 1));
    for (std::size_t k = 0; k < vectors.size(); ++k)
      norms[k / n_] = joined(Join::maximum, norms[k / n_], std::abs(vectors[k]));
    return norms;
  }

  // The factor is that of the lower triangle alone, and the upper may differ from it by rounding.
  void refine(const Factor<T>& factor, const std::vector<T>& b, std::vector<T>& x) {
    double& error = solution_.backward_error;
    for (const double norm = a_.norm();; ++solution_.refinement_steps) {
      std::vector<T> r = a_.residual(x, b);
      error = worst_backward_error(norm, column_norms(r), column_norms(x), column_norms(b));
      if (error <= largest_backward_error) return;
      if (std::isnan(error) || solution_.refinement_steps == most_refinement_steps)
        throw_for_backward_error(error);
      if (precision_ == Precision::single) {
        if (error <= largest_backward_error_in_single) return;
        throw NumericalFailure(
            fmt::format("the backward error is {:.1e}, and in single precision must be at most {:.0e}", error,
                        largest_backward_error_in_single));
      }
      apply(factor, r);
      std::ranges::transform(x, r, x.begin(), std::plus{});
    }
  }

  // Rounding can leave a singular matrix with positive pivots. For S, which is A scaled to a unit diagonal,
  // and w = S⁻¹ r, wᴴw / rᴴw is at most cond(S), and near ‖S⁻¹‖ if one eigenvalue is tiny.
  void warn_if_singular(const Factor<T>& factor) {
    const auto scale = [&](std::vector<T>& vector) {
      for (Index i = 0; i < n_; ++i) vector[i] *= std::sqrt(problem_.a(i, i).real());
    };
    std::vector<T> r = zeros(1);
    std::mt19937 same_on_all_ranks(1);
    std::ranges::generate(r, [&] { return std::uniform_real_distribution(-1.0, 1.0)(same_on_all_ranks); });
    std::vector<T> w = r;
    scale(w);
    apply(factor, w);
    scale(w);
    double square = 0;
    T product = 0;
    for (Index i = 0; i < n_; ++i) {
      square += std::norm(w[i]);
      product += r[i] * w[i];
    }
    const bool single = precision_ == Precision::single;
    const double harmless = single ? largest_harmless_condition_in_single : largest_harmless_condition;
    if (square <= harmless * std::abs(product)) return;
    solution_.warnings.push_back(
        fmt::format("the matrix is singular, or nearly so{}: its condition number is above {:.0e}, even when "
                    "scaled, so the results may have no right digit",
                    single ? " for single precision" : "", harmless));
  }

  // No entry of a positive definite matrix is larger than its diagonal's largest, so these speak for all.
  void require_trustworthy(const std::vector<T>& diagonal) const {
    if (!std::ranges::all_of(diagonal, [](T entry) { return std::isfinite(std::abs(entry)); }))
      throw NumericalFailure("the inverse overflows double precision; scale the matrix");
    if (solution_.diagonal_difference <= largest_diagonal_difference &&
        std::ranges::all_of(diagonal, [](T entry) { return std::real(entry) > 0; }))
      return;
    throw NumericalFailure(
        "the matrix is too near to a singular one: two ways to its inverse's diagonal disagree");
  }

  [[nodiscard]] FileMatrix real_parts(const std::vector<T>& diagonal) const {
    FileMatrix file{.rows = n_, .columns = 1};
    for (const T entry : diagonal) file.values.push_back(std::real(entry));
    return file;
  }

  [[nodiscard]] FileMatrix on_pattern(const SelectedInverse<T>& inverse) const {
    std::vector<Index> rows;
    std::vector<Index> columns;
    problem_.a.for_each_entry([&](Index i, Index j, Complex /*value*/) {
      rows.push_back(i);
      columns.push_back(j);
    });
    const std::vector<T> values = inverse.entries({SparseFormat::coordinate, n_, n_, rows, columns});
    FileMatrix file{.rows = n_, .columns = n_, .complex = is_complex<T>, .sparse = true};
    for (std::size_t k = 0; k < values.size(); ++k) file.entries.push_back({rows[k], columns[k], values[k]});
    return file;
  }

  [[nodiscard]] FileMatrix whole(const SelectedInverse<T>& inverse, std::vector<T> all) const {
    inverse.copy_to_blocks({{0, 0, all.data(), n_, n_, n_}});
    if (n_ > 0) {
      const RawBlock square{column_of(all).data, n_, n_, n_, sizeof(T), {}};
      Cpu().copy(square, square, {.highest = -1}, as_adjoint<T>);
    }
    return file_of(all, n_, n_);
  }

  Context& context_;
  const Problem& problem_;
  Precision precision_;
  GivenMatrix<T> a_;
  Index n_;
  bool show_progress_;
  Solution solution_;
};

template <class T>
Solution solve_in(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, Index tile,
                  bool show_progress) {
  // The whole inverse is dense whatever the matrix is.
  const bool dense = (flags.goal == Goal::inverse && flags.entries == Entries::all) ||
                     (!flags.ordering && !is_sparse(problem.a));
  const auto ordering = dense ? std::nullopt : std::optional(flags.ordering.value_or(Ordering::automatic));
  const auto solver = [&](std::optional<Ordering> order) {
    return Solver<T>(runtime, problem, tile, order, flags.precision, show_progress);
  };
  if (flags.goal == Goal::solve) return solver(ordering).solve();
  if (flags.goal == Goal::inverse) return solver(ordering).invert(flags.entries);
  try {
    return solver(ordering).log_determinant();
  } catch (const OutOfResources&) {
    if (ordering != Ordering::automatic) throw;
    // The search judges whole factors, but a band holds few of its columns at a time.
    return solver(Ordering::rcm).log_determinant();
  }
}

}  // namespace

Solution solve_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, Index tile,
                         bool show_progress) {
  return (problem.complex() ? solve_in<Complex> : solve_in<double>)(runtime, problem, flags, tile,
                                                                    show_progress);
}

}  // namespace tegula::detail
