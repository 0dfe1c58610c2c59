#include "drivers/cli/problem.hpp"

#include <fmt/format.h>

#include "core/base/units.hpp"
#include "drivers/cli/kernel_problem.hpp"
#include "drivers/cli/solving/distributed_matrix.hpp"
#include "io/text/text.hpp"
#include "tegula/error.hpp"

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
std::optional<Entry> first_asymmetry(const FileMatrix& a, Op symmetry, const Communicator& ranks) {
  Entry own;
  ranks.together([&] { own = first_asymmetry(a, symmetry).value_or(Entry{a.rows, a.rows, {}}); });
  const Index j = ranks.minimum(own.column);
  const Index i = ranks.minimum(own.column == j ? own.row : a.rows);
  return j < a.rows ? std::optional(Entry{i, j, a(i, j)}) : std::nullopt;
}

// Throws unless the method suits the matrix.
Op symmetry_of(const FileMatrix& a, const std::string& path, Method method, const Communicator& ranks) {
  const std::optional<Entry> entry = first_asymmetry(a, Op::adjoint, ranks);
  if (!entry) return Op::adjoint;
  if (a.complex && method != Method::cholesky && method != Method::cg &&
      !first_asymmetry(a, Op::transpose, ranks))
    return Op::transpose;
  if (method != Method::cholesky && method != Method::ldl && method != Method::cg) return Op::none;
  const auto& [i, j, value] = *entry;
  const std::string across =
      i == j ? ", on the diagonal"
             : fmt::format(", but entry ({}, {}) is {}", j + 1, i + 1, format_number(a(j, i), a.complex));
  throw InvalidInput(fmt::format("{}: the matrix is not {}, as {} needs: entry ({}, {}) is {}{}", path,
                                 !a.complex              ? "symmetric"
                                 : method == Method::ldl ? "symmetric or Hermitian"
                                                         : "Hermitian",
                                 method == Method::ldl  ? "LDL"
                                 : method == Method::cg ? "CG"
                                                        : "Cholesky",
                                 i + 1, j + 1, format_number(value, a.complex), across));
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

Problem read_square(const std::string& path, ReadOptions options) {
  options.square = true;
  options.may_be_vector = false;
  Problem problem{read_matrix(path, options), Op::none, 0, std::nullopt, std::nullopt, {}};
  if (const FileMatrix& a = problem.a; a.rows != a.columns) {
    throw InvalidInput(fmt::format("{}: the matrix is {} x {}, which is not square{}", path, a.rows,
                                   a.columns, hint_at_labels(a, a.rows - a.columns)));
  }
  return problem;
}

Problem read_files(const MatrixFlags& flags, const Resources& resources, const ReadOptions& options) {
  Problem problem =
      flags.kernel.name ? read_kernel(flags, resources, options) : read_square(flags.matrix, options);
  const auto take_notes = [&](const std::string& path, const FileMatrix& matrix) {
    for (const std::string& note : matrix.notes) problem.notes.push_back(fmt::format("{}: {}", path, note));
  };
  const auto read_vectors = [&](const std::string& path, const char* what) {
    FileMatrix vectors = read_sides(path, what, problem.a.rows,
                                    {.available_bytes = options.available_bytes,
                                     .decimal_comma = problem.a.decimal_comma,
                                     .sums = options.sums});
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
void require_same_on_all(const Communicator& ranks, std::size_t checksum) {
  if (!ranks.all_have(static_cast<Index>(checksum)))
    throw InvalidInput("the ranks found different contents in the input files");
}

void fetch_diagonal(FileMatrix& a, const Communicator& ranks) {
  constexpr Index at_once = 64;
  std::vector<Entry> found;
  ranks.together([&] {
    std::ranges::copy_if(a.entries, std::back_inserter(found),
                         [](const Entry& entry) { return entry.row == entry.column; });
    for (Index first = 0; !a.sparse && first < a.rows; first += at_once) {
      const Index count = std::min(at_once, a.rows - first);
      const FileMatrix square = a.part({first, first, count, count});
      for (Index k = 0; k < count; ++k) found.push_back({first + k, first + k, square(k, k)});
    }
  });
  if (!a.sparse) {
    // No rank reads all of a matrix that stays in its file, so its diagonal has to speak for it.
    require_same_on_all(ranks, std::hash<std::string_view>{}(bytes_of(found)));
    a.diagonal = std::move(found);
    return;
  }
  ranks.together([&, count = ranks.total(std::ssize(found))] { a.diagonal.reserve(count); });
  ranks.for_each_of_all(found, [&](int /*rank*/, const Entry& entry) { a.diagonal.push_back(entry); });
  std::ranges::sort(a.diagonal, {}, &Entry::row);
}

// Counts the entries too. With fewer than lines, one of the first lines is empty, so it looks no further.
std::optional<std::string> find_empty_line(Problem& problem, const Communicator& ranks) {
  enum : std::uint8_t { in_row = 1, in_column = 2 };
  const FileMatrix& a = problem.a;
  const Index lines = a.sparse ? std::min(a.rows, a.listed() + 1) : a.rows;
  std::vector<std::uint8_t> seen;
  Index entries = 0;
  ranks.together([&] {
    seen.resize(lines);
    a.for_each_entry([&](Index i, Index j, Complex value) {
      ++entries;
      if (value != 0.0 && i < lines) seen[i] |= in_row;
      if (value != 0.0 && j < lines) seen[j] |= in_column;
    });
  });
  problem.entries = static_cast<double>(ranks.total(entries));
  ranks.merge(seen);
  const auto empty =
      std::ranges::find_if(seen, [](std::uint8_t marks) { return marks != (in_row | in_column); });
  if (empty == seen.end()) return std::nullopt;
  return fmt::format("{} {}", (*empty & in_row) == 0 ? "row" : "column", empty - seen.begin() + 1);
}

}  // namespace

Problem read_problem(const MatrixFlags& flags, const Resources& resources, const Communicator& ranks) {
  Problem problem;
  ranks.together([&] {
    problem = read_files(flags, resources,
                         {.available_bytes = resources.host_bytes,
                          .largest_loaded = ranks.size() > 1 ? 0 : resources.host_bytes / 4,
                          .scratch = resources.scratch,
                          .scratch_bytes = resources.scratch_bytes,
                          .own = {ranks.rank(), ranks.size()},
                          .sums = ranks.size() > 1});
  });
  require_same_on_all(ranks, problem.a.checksum + 3 * (problem.b ? problem.b->checksum : 0) +
                                 5 * (problem.guess ? problem.guess->checksum : 0));
  if (problem.kernel) {
    problem.kernel->is_small = ranks.minimum(problem.kernel->is_small ? 1 : 0) == 1;
    return problem;
  }
  join_shares(problem.a, ranks);
  // An iterative method that the user names may solve a singular system.
  if (const auto line = find_empty_line(problem, ranks); line && !is_iterative(flags.method))
    throw NumericalFailure(fmt::format("{}: the matrix is singular: {} is empty", flags.matrix, *line));
  if (problem.a.elsewhere) fetch_diagonal(problem.a, ranks);
  problem.symmetry = symmetry_of(problem.a, flags.matrix, flags.method, ranks);
  return problem;
}

}  // namespace tegula::detail
