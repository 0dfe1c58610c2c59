// From the page on the checked solver.

#include "tests/release/manual.hpp"
#include "tests/support/files.hpp"

namespace manual {

TEST_CASE("the manual's checked solver") {
  const auto a = tegula::Matrix<double>::dense(a_data.data(), 3);
  Values x(3);
  const tegula::Report report = tegula::solve(a, {b_data.data()}, {x.data()});
  CHECK((is_near(x, x_data) && report.digits >= 13 && report.method_name == "Cholesky"));

  tegula::Solver<double> solver(a);
  solver.solve(b_data, x, tegula::Op::transpose);
  CHECK(is_near(x, x_data));
  CHECK(is_near(solver.log_determinant(), std::log(56)));
  CHECK(is_near(solver.inverse_diagonal(), inverse_diagonal));
  const Values new_values{0, 1, 0, 1, 0, 0, 0, 0, 2};
  solver.refactor(new_values.data());
  CHECK(solver.sign() == -1);
}

TEST_CASE("the manual's files") {
  using namespace tegula;
  using test::message_of;
  const test::Scratch scratch;
  const std::vector<double> entries{4, 0, 1.0 / 3, -5e-300};
  for (const char* name : {"a.mtx", "a.npy", "a.csv", "a.txt.gz"}) {
    MatrixFile::dense(entries, 2, 2).write(scratch.path(name));
    const MatrixFile a = read_matrix(scratch.path(name));
    CHECK(a.entries<double>() == entries);
    CHECK(read_vectors(scratch.write("b.csv", "1,2\n"), a).rows() == 2);
    CHECK_FAILS(InvalidInput, read_vectors(scratch.write("b.csv", "1\n2\n3\n"), a), "right-hand side");
  }
  const std::vector<Index> rows{2, 0};
  const std::vector<Index> columns{1, 0};
  const std::vector<std::complex<double>> values{{1, 2}, {3, 0}};
  MatrixFile::sparse({SparseFormat::coordinate, 3, 3, rows, columns}, values).write(scratch.path("s.mtx"));
  const MatrixFile list = read_matrix(scratch.path("s.mtx"));
  CHECK((list.is_sparse() && list.listed() == 2 && list(2, 1) == values[0]));
  CHECK_FAILS(InvalidInput, std::ignore = list.matrix<double>(), "complex");
}

}  // namespace manual
