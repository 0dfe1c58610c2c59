// The public readers: what a file must hold for each use, and how ranks share it.

#include <fmt/format.h>

#include "core/base/internals.hpp"
#include "core/runtime/job_state.hpp"
#include "io/files/shares.hpp"
#include "io/formats/matrix_file.hpp"
#include "tegula/error.hpp"
#include "tegula/files.hpp"
#include "tegula/text.hpp"

namespace tegula {

using namespace detail;

namespace {

// A shape may be wrong because of what the reader left out. Also, spreadsheets and pandas label rows and
// columns with numbers, which nothing tells from data.
std::string hint_at_shape(const FileMatrix& matrix, Index extra_rows, const ReadOptions& options) {
  const bool is_table = matrix.format == "delimited text";
  if (extra_rows == -1 && options.form.columns.empty() &&
      (!is_table || matrix.notes.empty() || !matrix.notes.back().ends_with("row names"))) {
    const std::string first = options.setting("columns", fmt::format("1-{}", matrix.rows));
    return fmt::format("; if the last column is b, give {}{}, and if the first holds labels, {}", first,
                       options.form.flag_prefix.empty()
                           ? ""
                           : fmt::format(" --rhs FILE --rhs-columns {} with the same file", matrix.columns),
                       options.setting("columns", "2-"));
  }
  if (!is_table) return "";
  if (!matrix.notes.empty() && extra_rows != 1) return "; " + matrix.notes[0];
  return extra_rows == 1 ? "; if its first row holds labels, give " + options.setting("header", "yes") : "";
}

std::string hint_at_triplets(const FileMatrix* a, ReadOptions options) {
  if (a == nullptr || a->format != "delimited text" || a->columns != 3 || a->rows <= 3) return "";
  if (!options.form.flag_prefix.empty()) options.form.flag_prefix = "--";
  return "; if each line of the matrix is a row, a column and a value, give it " +
         options.setting("format", "triplets");
}

ReadOptions whole_on_each_rank(const Job& job, Role role, const FileForm& form) {
  const Resources& resources = Internals::storage(job)->plan().resources;
  return {.available_bytes = resources.host_bytes,
          .role = role,
          .form = form,
          .sums = job.ranks() > 1,
          .threads = resources.threads()};
}

ReadOptions shared_by_ranks(const Job& job, Role role, const FileForm& form) {
  const Resources& resources = Internals::storage(job)->plan().resources;
  ReadOptions options = whole_on_each_rank(job, role, form);
  options.largest_loaded = job.ranks() > 1 ? 0 : resources.host_bytes / 4;
  options.scratch = resources.scratch;
  options.scratch_bytes = resources.scratch_bytes;
  options.own = {job.rank(), job.ranks()};
  return options;
}

// Programs that keep one triangle of a symmetric matrix often forget to say so.
void note_empty_triangle(FileMatrix& a, const Communicator& ranks) {
  std::array<Index, 2> counts{};
  for (Index k = 0; k < a.entries.size(); ++k) {
    if (a.entries.rows[k] != a.entries.columns[k])
      ++counts.at(a.entries.rows[k] < a.entries.columns[k] ? 0 : 1);
  }
  const bool has_upper = ranks.total(counts[0]) > 0;
  if (const bool has_lower = ranks.total(counts[1]) > 0; has_upper != has_lower)
    a.notes.push_back(fmt::format(
        "the {} triangle is empty, and the matrix is taken as written; if it is half of a symmetric one, "
        "mark it so or list both triangles",
        has_upper ? "lower" : "upper"));
}

// No rank reads all of an array that stays in its file, so its diagonal has to speak for it.
std::size_t checksum_of_diagonal(const FileMatrix& a) {
  std::vector<Complex> diagonal(std::min(a.rows, a.columns));
  for (Index i = 0; i < std::ssize(diagonal); ++i) diagonal[i] = a(i, i);
  return std::hash<std::string_view>{}(bytes_of(diagonal));
}

MatrixFile read_on_all(const std::string& path, const Job& job, const ReadOptions& options,
                       const std::function<void(FileMatrix&)>& check) {
  const Communicator& ranks = Internals::storage(job)->ranks;
  // Its last owner may outlive the job, whose MPI it needs.
  const std::shared_ptr<FileMatrix> matrix(new FileMatrix, [job](const FileMatrix* done) { delete done; });
  if (ranks.size() > 1 && file_in(path) == "-")
    throw InvalidInput("only one rank has standard input; name a file");
  ranks.together([&] {
    *matrix = read_matrix_file(path, options);
    check(*matrix);
    if (ranks.size() > 1 && matrix->elsewhere && matrix->distributed == nullptr)
      matrix->checksum += checksum_of_diagonal(*matrix);
  });
  // Each rank opens the file itself, and might find another one under that name.
  if (!ranks.all_have(static_cast<Index>(matrix->checksum)))
    throw InvalidInput(path + ": the ranks found different contents in the input files");
  if (options.role == Role::square) note_empty_triangle(*matrix, ranks);
  if (options.own.count > 1) join_shares(*matrix, ranks);
  return Internals::make<MatrixFile>(matrix, path);
}

MatrixFile vectors_in(const std::string& path, Index n, const FileMatrix* beside, const Job& job,
                      const FileForm& form, const std::string& what) {
  ReadOptions options = whole_on_each_rank(job, Role::vectors, form);
  options.rows = n;
  options.decimal_comma = beside != nullptr && beside->decimal_comma;
  return read_on_all(path, job, options, [&](FileMatrix& b) {
    if (n > 1 && b.rows == 1 && b.columns == n) b.stand_up();
    if (b.rows != n) {
      throw InvalidInput(fmt::format(
          "{}: the {} has {} of {}, but the matrix has {}{}{}", path, what, format_count(b.rows, "row"),
          format_count(b.columns, "value"), format_count(n, "row"),
          hint_at_shape(b, std::max<Index>(0, b.rows - n), options), hint_at_triplets(beside, options)));
    }
    if (beside != nullptr && beside->columns == 1 && beside->may_start_with_header && b.may_start_with_header)
      throw InvalidInput(
          fmt::format("{}: both this and the other file start with a line of 0, which could be a value or a "
                      "header as pandas "
                      "writes it; give {}, or {} and {}",
                      path, options.setting("header", "no"), options.setting("header", "yes"),
                      form.flag_prefix.empty() ? "the same for that file" : "--header yes"));
    // With those rows the files would match too, but other lines would be paired. A square matrix shows that
    // it has lost none.
    if (beside != nullptr && beside->rows != beside->columns &&
        b.empty_rows.size() == beside->empty_rows.size() && b.empty_rows != beside->empty_rows)
      throw InvalidInput(
          fmt::format("{}: this and the other file have {} each, but in different places, so it is unclear "
                      "which rows belong "
                      "together; if those are missing values, remove each such row from both files",
                      path, format_count(b.empty_rows.size(), "empty row")));
    if (b.columns == 0) throw InvalidInput(fmt::format("{}: the {} has no columns", path, what));
    // A list can name more zeros than fit.
    const double bytes = static_cast<double>(n) * static_cast<double>(b.columns * b.parts()) * sizeof(double);
    if (bytes > options.available_bytes)
      throw OutOfResources(fmt::format("{}: the {} does not fit in memory: it needs {}, and {} is available",
                                       path, what, format_bytes(bytes),
                                       format_bytes(options.available_bytes)));
  });
}

}  // namespace

MatrixFile read_matrix(const std::string& path, const Job& job, const FileForm& form) {
  const ReadOptions options = shared_by_ranks(job, Role::square, form);
  return read_on_all(path, job, options, [&](const FileMatrix& a) {
    if (a.rows == a.columns) return;
    throw InvalidInput(fmt::format("{}: the matrix is {} x {}, which is not square{}; for a fit, use {}",
                                   path, a.rows, a.columns, hint_at_shape(a, a.rows - a.columns, options),
                                   options.call_for_fits()));
  });
}

MatrixFile read_rectangular(const std::string& path, const Job& job, const FileForm& form) {
  return read_on_all(path, job, shared_by_ranks(job, Role::rectangular, form),
                     [](const FileMatrix& /*a*/) {});
}

MatrixFile read_vectors(const std::string& path, Index rows, const Job& job, const FileForm& form,
                        const std::string& what) {
  return vectors_in(path, rows, nullptr, job, form, what);
}

MatrixFile read_vectors(const std::string& path, const MatrixFile& beside, const Job& job,
                        const FileForm& form, const std::string& what) {
  return vectors_in(path, beside.rows(), &Internals::storage(beside), job, form, what);
}

MatrixFile read_array(const std::string& path, const Job& job, const FileForm& form) {
  return read_on_all(path, job, whole_on_each_rank(job, Role::any, form), [](const FileMatrix& /*a*/) {});
}

MatrixFile read_points(const std::string& path, const Job& job, const FileForm& form) {
  const ReadOptions options = whole_on_each_rank(job, Role::points, form);
  return read_on_all(path, job, options, [&](const FileMatrix& points) {
    if (points.complex) throw InvalidInput(path + ": coordinates cannot be complex");
    if (points.rows == 0 || points.columns == 0) throw InvalidInput(path + ": the file has no points");
    // Its site, a diagonal entry, and its coordinates as they are read, given and scaled.
    const double bytes_per_point = 56 + 24 * static_cast<double>(points.columns);
    if (bytes_per_point * static_cast<double>(points.rows) > options.available_bytes)
      throw OutOfResources(fmt::format("{}: {} points do not fit in memory", path, points.rows));
  });
}

}  // namespace tegula
