#include "tegula/drivers/problem.hpp"

#include <fmt/format.h>

#include <array>

#include "tegula/core/error.hpp"
#include "tegula/core/units.hpp"
#include "tegula/io/text.hpp"

namespace tegula::detail {
namespace {

// A shape may be wrong because of what the reader left out. Also, spreadsheets and pandas label rows and
// columns with numbers, which nothing tells from data.
std::string hint_at_labels(const FileMatrix& matrix, Index extra_rows) {
  if (matrix.format != "delimited text") return "";
  if (std::abs(extra_rows) != 1 || !matrix.notes.empty())
    return matrix.notes.empty() ? "" : "; " + matrix.notes[0];
  return fmt::format("; if its first {} holds labels, make them text or remove it",
                     extra_rows > 0 ? "row" : "column");
}

// Each rank looks at its own stripes.
std::optional<Entry> first_asymmetry(const FileMatrix& a, Op mirror, const Communicator& ranks) {
  Entry own;
  ranks.together([&] {
    own = first_asymmetry(a, mirror, {ranks.rank(), ranks.size()}).value_or(Entry{a.rows, a.rows, {}});
  });
  const Index j = ranks.minimum(own.column);
  const Index i = ranks.minimum(own.column == j ? own.row : a.rows);
  return j < a.rows ? std::optional(Entry{i, j, a(i, j)}) : std::nullopt;
}

// Throws unless the method suits the matrix.
Op mirror_of(const FileMatrix& a, const std::string& path, Method method, const Communicator& ranks) {
  const std::optional<Entry> entry = first_asymmetry(a, Op::adjoint, ranks);
  if (!entry) return Op::adjoint;
  if (a.complex && method != Method::cholesky && method != Method::cg &&
      !first_asymmetry(a, Op::transpose, ranks))
    return Op::transpose;
  if (method != Method::cholesky && method != Method::ldl && method != Method::cg) return Op::none;
  const auto& [i, j, value] = *entry;
  const std::string mirror =
      i == j ? ", on the diagonal"
             : fmt::format(", but entry ({}, {}) is {}", j + 1, i + 1, format_number(a(j, i), a.complex));
  throw InvalidInput(fmt::format("{}: the matrix is not {}, as {} needs: entry ({}, {}) is {}{}", path,
                                 !a.complex              ? "symmetric"
                                 : method == Method::ldl ? "symmetric or Hermitian"
                                                         : "Hermitian",
                                 method == Method::ldl  ? "LDL"
                                 : method == Method::cg ? "CG"
                                                        : "Cholesky",
                                 i + 1, j + 1, format_number(value, a.complex), mirror));
}

FileMatrix read_sides(const std::string& path, const char* what, Index n, const ReadOptions& options) {
  FileMatrix b = read_matrix(path, options);
  if (n > 1 && b.rows == 1 && b.columns == n) b.stand_up();
  if (b.rows != n) {
    throw InvalidInput(fmt::format("{}: the {} has {} of {}, but the matrix has {}{}", path, what,
                                   format_count(b.rows, "row"), format_count(b.columns, "value"),
                                   format_count(n, "row"),
                                   hint_at_labels(b, std::max<Index>(0, b.rows - n))));
  }
  if (b.columns == 0) throw InvalidInput(fmt::format("{}: the {} has no columns", path, what));
  return b;
}

std::size_t fingerprint(const FileMatrix& matrix) {
  const auto hash = [](const auto& list) {
    return std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]});
  };
  // No rank reads all of a matrix that stays in its file, so its diagonal has to speak for it.
  std::vector<Complex> diagonal;
  for (Index i = 0; matrix.stored && i < matrix.rows; ++i) diagonal.push_back(matrix(i, i));
  return hash(std::array<std::size_t, 6>{hash(diagonal), hash(matrix.values), hash(matrix.entries),
                                         static_cast<std::size_t>(matrix.rows),
                                         static_cast<std::size_t>(matrix.columns), matrix.by_rows});
}

Problem read_files(const MatrixFlags& flags, ReadOptions options) {
  options.square = true;
  options.may_be_vector = false;
  Problem problem{read_matrix(flags.matrix, options), Op::none, 0, std::nullopt, std::nullopt, {}};
  if (const FileMatrix& a = problem.a; a.rows != a.columns) {
    throw InvalidInput(fmt::format("{}: the matrix is {} x {}, which is not square{}", flags.matrix, a.rows,
                                   a.columns, hint_at_labels(a, a.rows - a.columns)));
  }
  const auto take_notes = [&](const std::string& path, const FileMatrix& matrix) {
    for (const std::string& note : matrix.notes) problem.notes.push_back(fmt::format("{}: {}", path, note));
  };
  const auto read_vectors = [&](const std::string& path, const char* what) {
    FileMatrix vectors =
        read_sides(path, what, problem.a.rows, {options.available_bytes, problem.a.decimal_comma});
    take_notes(path, vectors);
    return vectors;
  };
  take_notes(flags.matrix, problem.a);
  if (flags.rhs) problem.b = read_vectors(*flags.rhs, "right-hand side");
  if (flags.guess) problem.guess = read_vectors(*flags.guess, "guess");
  if (const Index sides = problem.b ? problem.b->columns : 1;
      problem.guess && problem.guess->columns != sides)
    throw InvalidInput(fmt::format("{}: the guess has {}, but the right-hand side has {}", *flags.guess,
                                   format_count(problem.guess->columns, "column"), sides));
  return problem;
}

// Each rank opens the files itself, and might find other ones under those names.
void require_same_on_all_ranks(const Problem& problem, const Communicator& ranks) {
  if (ranks.size() == 1) return;
  Index own = 0;
  ranks.together([&] {
    own = static_cast<Index>((fingerprint(problem.a) + 3 * (problem.b ? fingerprint(*problem.b) : 0) +
                              5 * (problem.guess ? fingerprint(*problem.guess) : 0)) >>
                             1U);
  });
  if (ranks.minimum(own) != -ranks.minimum(-own))
    throw InvalidInput("the ranks found different contents in the input files");
}

}  // namespace

Problem read_problem(const MatrixFlags& flags, double memory, const Communicator& ranks) {
  Problem problem;
  ranks.together([&] {
    problem =
        read_files(flags, {.available_bytes = memory, .largest_loaded = ranks.size() > 1 ? 0 : memory / 4});
  });
  require_same_on_all_ranks(problem, ranks);
  ranks.together([&] {
    problem.entries = static_cast<double>(count_entries(problem.a, {ranks.rank(), ranks.size()}));
  });
  ranks.sum({&problem.entries, 1});
  problem.mirror = mirror_of(problem.a, flags.matrix, flags.method, ranks);
  return problem;
}

}  // namespace tegula::detail
