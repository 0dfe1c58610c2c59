// From the pages on sparse matrices, iterative methods and kernel matrices.

#include "tests/release/manual.hpp"

namespace manual {
namespace {

// All of A, by rows or by columns.
const std::vector<std::int32_t> pointers{0, 2, 5, 7};
const std::vector<std::int64_t> indices{0, 1, 0, 1, 2, 1, 2};
const Values nonzeros{4, 1, 1, 4, 1, 1, 4};

}  // namespace

TEST_CASE("the manual's band, block and sparse matrices") {
  tegula::Runtime runtime(on_a_core);
  const Values band{4, 1, 4, 1, 4, 0};
  const auto banded = Matrix::band(runtime, band.data(), 3, 1, 2, {tegula::Structure::hermitian_lower},
                                   tegula::Ordering::natural);
  CHECK(solves(runtime, tegula::cholesky(banded)));
  Values again(6);
  banded.copy_to_band(again.data(), 1, 2);
  CHECK(again == band);

  const auto blocks = Matrix::blocks(runtime, 3, {{0, 0, a_data.data(), 3, 3, 3}});
  CHECK(solves(runtime, tegula::cholesky(blocks)));
  double corner = 0;
  const std::vector<tegula::BlockArray<double>> wanted{
      {.row = 2, .column = 2, .data = &corner, .rows = 1, .columns = 1, .ld = 1}};
  blocks.copy_to_blocks(wanted);
  CHECK(corner == 4);

  for (const auto ordering :
       {tegula::Ordering::automatic, tegula::Ordering::natural, tegula::Ordering::rcm,
        tegula::Ordering::both_ends, tegula::Ordering::dissection, tegula::Ordering::amd}) {
    const tegula::SparseAnalysis analysis(
        runtime, {tegula::SparseFormat::compressed_columns, 3, 3, indices, pointers},
        {tegula::Structure::hermitian_lower}, ordering, tegula::Pivoting::none);
    CHECK((analysis.ordering() != tegula::Ordering::automatic && analysis.tile() > 0));
    CHECK((analysis.factor_entries() >= 5 && analysis.flops() > 0));
    const tegula::SelectedInverse<double> known =
        tegula::selected_inverse(tegula::cholesky(Matrix::sparse(analysis, nonzeros)));
    known.wait();
    CHECK(is_near(known.diagonal(), inverse_diagonal));
    const std::int32_t last = 3;
    const tegula::SparsePattern place{.format = tegula::SparseFormat::coordinate,
                                      .rows = 3,
                                      .columns = 3,
                                      .row_indices = {&last, 1},
                                      .column_indices = {&last, 1},
                                      .base = 1,
                                      .dealt = false};
    CHECK(is_near(known.entries(place), {inverse_diagonal[2]}));
    known.copy_to_blocks(wanted);
    known.copy_to_band(again.data(), 1, 2);
    CHECK(is_near({again[2], corner}, {inverse_diagonal[1], inverse_diagonal[2]}));
  }
}

TEST_CASE("the manual's ELL matrices") {
  tegula::Runtime runtime(on_a_core);
  const tegula::SparsePattern pattern{tegula::SparseFormat::compressed_rows, 3, 3, pointers, indices};
  tegula::EllMatrix<double> a(runtime, pattern, Values(7).data(), 2);
  a.assign(pattern, nonzeros.data());
  a.add(pattern, nonzeros.data());
  CHECK(std::vector{a.rows(), a.columns(), a.entries(), a.longest_row()} == std::vector<Index>{3, 3, 7, 3});
  CHECK(a.bytes() > 0);
  Values values(9);
  std::vector<std::int32_t> columns(9);
  std::vector<std::int32_t> lengths(3);
  const tegula::PitchedEll<double> arrays{3, 3, 3, 3, values.data(), columns.data(), lengths.data(), 0};
  a.copy_to(arrays);
  const tegula::EllMatrix<double> same(runtime, arrays, 0);
  Matrix y = same.zeros(3, 1);
  tegula::multiply(0.5, same, same.view(x_data.data(), 3, 1, 3), 0, y);
  CHECK(entries_of(y) == b_data);
  CHECK(entries_of(tegula::diagonal(same)) == Values(3, 8));
}

TEST_CASE("the manual's iterative methods") {
  tegula::Runtime runtime(on_a_core);
  const tegula::EllMatrix<double> a(runtime, {tegula::SparseFormat::compressed_rows, 3, 3, pointers, indices},
                                    nonzeros.data());
  const auto b = a.view(b_data.data(), 3, 1, 3);
  const auto factor = tegula::cholesky(Matrix::view(runtime, a_data.data(), 3, 3, 3));
  const std::vector<tegula::LinearOperator<double>> preconditioners{
      {},
      tegula::jacobi(a),
      tegula::block_jacobi(a, 2),
      tegula::chebyshev(a, 4),
      factor,
      [](const Matrix& x, Matrix& y) { tegula::add(x, y); }};
  for (const auto method : {tegula::Krylov::cg, tegula::Krylov::gmres, tegula::Krylov::bicgstab}) {
    for (const auto& preconditioner : preconditioners) {
      Values guess(3);
      auto x = a.view(guess.data(), 3, 1, 3);
      Index steps = 0;
      const tegula::Convergence result =
          tegula::iterate(method, a, x, b, preconditioner,
                          {.tolerance = 1e-12,
                           .max_iterations = 20,
                           .restart = 5,
                           .progress = [&](Index step, double /*residual*/) { steps = step; }});
      CHECK(is_near(entries_of(x), x_data));
      CHECK((result.residual <= 1e-12 && result.scaled_residual <= 1e-12));
      CHECK((result.iterations == steps && result.history[0] == 1));
    }
  }
  try {
    Matrix x = a.zeros(3, 1);
    tegula::iterate(tegula::Krylov::cg, a, x, b, {}, {.max_iterations = 1});
    FAIL();
  } catch (const tegula::NotConverged& failure) {
    using Cause = tegula::NotConverged::Cause;
    CHECK((failure.cause() == Cause::iteration_limit && failure.convergence().iterations == 1));
    for (const Cause other : {Cause::stagnation, Cause::breakdown, Cause::indefinite})
      CHECK(failure.cause() != other);
  }
}

TEST_CASE("the manual's kernel matrices") {
  tegula::Runtime runtime(on_a_core);
  const Values coordinates{0, 1, 2};
  const auto function = [](std::span<const Index> rows, std::span<const Index> columns, double* block,
                           Index ld) {
    for (Index j = 0; j < std::ssize(columns); ++j)
      for (Index i = 0; i < std::ssize(rows); ++i) block[i + j * ld] = a_data[rows[i] + 3 * columns[j]];
  };
  const tegula::KernelMatrix<double> a(runtime, coordinates, 1, function);
  CHECK(entries_of(a.dense({})) == a_data);
  tegula::Ulv<double> factor = tegula::ulv(a, {.leaf = 256, .rank = 100, .growth = 1.3, .admissibility = 0});
  Matrix b = column(runtime, b_data);
  const tegula::KernelConvergence outcome = factor.solve(b, {.tolerance = 1e-10});
  CHECK(is_near(entries_of(b), x_data));
  CHECK((outcome.backward_error < 1e-10 && outcome.checked_rows == a.rows()));
  CHECK(is_near(factor.approximate_log_determinant(), std::log(56)));
  CHECK(factor.approximate_reciprocal_condition() > 0.1);
  const tegula::UlvSummary summary = factor.summary();
  CHECK((summary.options.leaf == 256 && summary.factor.builds == 1 && summary.factor.ranks.size() <= 1));
  const auto& seconds = summary.seconds;
  CHECK(seconds.tree + seconds.bases + seconds.factor + seconds.compression + seconds.steps + seconds.check >
        0);

  const tegula::H2Matrix<double> h(a, 1e-10);
  tegula::multiply(1, h, column(runtime, x_data), 0, b);
  CHECK(is_near(entries_of(b), b_data));
  CHECK((h.rows() == 3 && h.bytes() > 0 && summary.product.bytes > 0));

  // Each one's magnitude at a distance of its length.
  for (const auto& [kernel, entry] :
       {std::pair{tegula::Kernel::laplace, 1.0},
        {tegula::Kernel::yukawa, std::exp(-1)},
        {tegula::Kernel::helmholtz, 1},
        {tegula::Kernel::exponential, std::exp(-1)},
        {tegula::Kernel::gaussian, std::exp(-0.5)},
        {tegula::Kernel::matern32, (1 + std::sqrt(3)) * std::exp(-std::sqrt(3))},
        {tegula::Kernel::matern52, (8.0 / 3 + std::sqrt(5)) * std::exp(-std::sqrt(5))}}) {
    const tegula::KernelFormula formula{.kernel = kernel, .length = 1, .wavenumber = 1, .diagonal = 1};
    std::vector<std::complex<double>> entries(9);
    tegula::KernelMatrix<std::complex<double>>(runtime, coordinates, 1, formula)
        .dense()
        .copy_to(entries.data(), 3);
    CHECK(is_near(std::abs(entries[1]), entry));
  }
}

}  // namespace manual
