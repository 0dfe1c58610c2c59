#include "tegula/drivers/problem.hpp"

#include <fmt/format.h>

#include "tegula/core/error.hpp"
#include "tegula/core/units.hpp"
#include "tegula/io/text.hpp"

namespace tegula::detail {
namespace {

// Spreadsheets and pandas label rows and columns with numbers, which nothing tells from data.
std::string hint_at_labels(const FileMatrix& matrix, Index extra_rows) {
  if (matrix.format != "delimited text" || std::abs(extra_rows) != 1) return "";
  return fmt::format("; if its first {} holds labels, make them text or remove it",
                     extra_rows > 0 ? "row" : "column");
}

void require_hermitian(const FileMatrix& a, const std::string& path) {
  if (a.rows != a.columns) {
    throw InvalidInput(fmt::format("{}: the matrix is {} x {}, which is not square{}", path, a.rows,
                                   a.columns, hint_at_labels(a, a.rows - a.columns)));
  }
  const std::optional<Entry> entry = first_asymmetry(a);
  if (!entry) return;
  const auto& [i, j, value] = *entry;
  const std::string mirror =
      i == j ? ", on the diagonal"
             : fmt::format(", but entry ({}, {}) is {}", j + 1, i + 1, format_number(a(j, i), a.complex));
  throw InvalidInput(fmt::format("{}: the matrix is not {}, as Cholesky needs: entry ({}, {}) is {}{}", path,
                                 a.complex ? "Hermitian" : "symmetric", i + 1, j + 1,
                                 format_number(value, a.complex), mirror));
}

FileMatrix read_sides(const std::string& path, Index n, const ReadOptions& options) {
  FileMatrix b = read_matrix(path, options);
  if (n > 1 && b.rows == 1 && b.columns == n) b.stand_up();
  if (b.rows != n) {
    throw InvalidInput(fmt::format("{}: the right-hand side has {} of {}, but the matrix has {}{}", path,
                                   format_count(b.rows, "row"), format_count(b.columns, "value"),
                                   format_count(n, "row"), b.rows > n ? hint_at_labels(b, b.rows - n) : ""));
  }
  if (b.columns == 0) throw InvalidInput(path + ": the right-hand side has no columns");
  return b;
}

}  // namespace

Problem read_problem(const SolveFlags& flags, ReadOptions options) {
  Problem problem{read_matrix(flags.matrix, options), std::nullopt};
  require_hermitian(problem.a, flags.matrix);
  options.decimal_comma = problem.a.decimal_comma;
  if (flags.rhs) problem.b = read_sides(*flags.rhs, problem.a.rows, options);
  return problem;
}

}  // namespace tegula::detail
