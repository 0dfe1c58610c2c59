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
std::string hint_at_labels(const FileMatrix& matrix, Index extra_rows) {
  if (matrix.format != "delimited text") return "";
  if (std::abs(extra_rows) != 1 || !matrix.notes.empty())
    return matrix.notes.empty() ? "" : "; " + matrix.notes[0];
  return fmt::format("; if its first {} holds labels, make them text or remove it",
                     extra_rows > 0 ? "row" : "column");
}

ReadOptions whole_on_each_rank(const Job& job) {
  const Resources& resources = Internals::storage(job)->plan().resources;
  return {.available_bytes = resources.host_bytes,
          .sums = job.ranks() > 1,
          .threads = std::max(
              1, resources.cpus + static_cast<int>(resources.gpus.size()) * resources.workers_per_gpu)};
}

// No rank reads all of an array that stays in its file, so its diagonal has to speak for it.
std::size_t checksum_of_diagonal(const FileMatrix& a) {
  std::vector<Complex> diagonal(a.rows);
  for (Index i = 0; i < a.rows; ++i) diagonal[i] = a(i, i);
  return std::hash<std::string_view>{}(bytes_of(diagonal));
}

MatrixFile read_on_all(const std::string& path, const Job& job, const ReadOptions& options,
                       const std::function<void(FileMatrix&)>& check) {
  const Communicator& ranks = Internals::storage(job)->ranks;
  // Its last owner may outlive the job, whose MPI it needs.
  const std::shared_ptr<FileMatrix> matrix(new FileMatrix, [job](const FileMatrix* done) { delete done; });
  ranks.together([&] {
    *matrix = read_matrix_file(path, options);
    check(*matrix);
    if (ranks.size() > 1 && matrix->elsewhere && matrix->distributed == nullptr)
      matrix->checksum += checksum_of_diagonal(*matrix);
  });
  // Each rank opens the file itself, and might find another one under that name.
  if (!ranks.all_have(static_cast<Index>(matrix->checksum)))
    throw InvalidInput(path + ": the ranks found different contents in the input files");
  if (options.own.count > 1) join_shares(*matrix, ranks);
  return Internals::make<MatrixFile>(matrix, path);
}

}  // namespace

MatrixFile read_matrix(const std::string& path, const Job& job) {
  const Resources& resources = Internals::storage(job)->plan().resources;
  ReadOptions options = whole_on_each_rank(job);
  options.square = true;
  options.may_be_vector = false;
  options.largest_loaded = job.ranks() > 1 ? 0 : resources.host_bytes / 4;
  options.scratch = resources.scratch;
  options.scratch_bytes = resources.scratch_bytes;
  options.own = {job.rank(), job.ranks()};
  return read_on_all(path, job, options, [&](const FileMatrix& a) {
    if (a.rows == a.columns) return;
    throw InvalidInput(fmt::format("{}: the matrix is {} x {}, which is not square{}", path, a.rows,
                                   a.columns, hint_at_labels(a, a.rows - a.columns)));
  });
}

MatrixFile read_vectors(const std::string& path, const MatrixFile& beside, const Job& job,
                        const std::string& what) {
  const Index n = beside.rows();
  ReadOptions options = whole_on_each_rank(job);
  options.decimal_comma = Internals::storage(beside).decimal_comma;
  return read_on_all(path, job, options, [&](FileMatrix& b) {
    if (n > 1 && b.rows == 1 && b.columns == n) b.stand_up();
    if (b.rows != n) {
      throw InvalidInput(fmt::format("{}: the {} has {} of {}, but the matrix has {}{}", path, what,
                                     format_count(b.rows, "row"), format_count(b.columns, "value"),
                                     format_count(n, "row"),
                                     hint_at_labels(b, std::max<Index>(0, b.rows - n))));
    }
    if (b.columns == 0) throw InvalidInput(fmt::format("{}: the {} has no columns", path, what));
    // A list can name more zeros than fit.
    const double bytes = static_cast<double>(n) * static_cast<double>(b.columns * b.parts()) * sizeof(double);
    if (bytes > options.available_bytes)
      throw OutOfResources(fmt::format("{}: the {} does not fit in memory: it needs {}, and {} is available",
                                       path, what, format_bytes(bytes),
                                       format_bytes(options.available_bytes)));
  });
}

MatrixFile read_points(const std::string& path, const Job& job) {
  ReadOptions options = whole_on_each_rank(job);
  options.points = true;
  return read_on_all(path, job, options, [&](const FileMatrix& points) {
    if (points.complex) throw InvalidInput(path + ": coordinates cannot be complex");
    if (points.rows == 0 || points.columns == 0) throw InvalidInput(path + ": the file has no points");
    if (points.columns > 3)
      throw InvalidInput(fmt::format(
          "{}: a point has 1 to 3 coordinates, but the rows have {}; {}", path, points.columns,
          points.rows <= 3 ? "if each column is a point, transpose the table" : "remove the other columns"));
    // Its coordinates, its site and a diagonal entry.
    constexpr double bytes_per_point = 128;
    if (bytes_per_point * static_cast<double>(points.rows) > options.available_bytes)
      throw OutOfResources(fmt::format("{}: {} points do not fit in memory", path, points.rows));
  });
}

}  // namespace tegula
