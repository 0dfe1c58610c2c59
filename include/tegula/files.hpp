#pragma once

/// \file
/// Reading and writing matrices, in the formats of the `tegula` command.
///
/// The path `-` is standard input or output, and `FILE:NAME` picks one of several arrays in a file. An error
/// in a file is InvalidInput, with the file's name and the line. A file that does not fit in memory is
/// OutOfResources. With a Job of several ranks, every call is collective.

#include <complex>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tegula/job.hpp"
#include "tegula/matrix.hpp"

namespace tegula {

namespace detail {
struct FileMatrix;
}  // namespace detail

/// The format of a text file.
enum class FileFormat {
  /// Found from the contents.
  automatic,
  /// Delimited text, with a line for each row.
  table,
  /// A line for each entry: its row and its column, counted from 1, and its value.
  triplets,
  /// Triplets whose rows and columns count from 0.
  triplets_from_0,
  /// Matrix Market.
  matrix_market,
  /// Harwell-Boeing.
  harwell_boeing,
  /// The text format of INLA_DIST.
  inla
};

/// The decimal mark in a text file. `automatic` finds it from the contents.
enum class DecimalMark { automatic, point, comma };

/// Says how to read a text file whose contents are ambiguous. A reader refuses such a file, and its message
/// names the field to set.
struct FileForm {
  /// The file's format.
  FileFormat format = FileFormat::automatic;
  /// Whether a line of column names stands above the rows.
  std::optional<bool> header = std::nullopt;
  /// The columns to take, from any format: by name, by number from 1, or as a range such as `2-5` or `2-`. If
  /// it is empty, all are taken.
  std::vector<std::string> columns = {};
  /// The decimal mark.
  DecimalMark decimal = DecimalMark::automatic;
  /// If not empty, messages name command-line flags with this prefix in place of these fields.
  std::string flag_prefix = {};
};

/// A matrix of real or complex doubles that was read from a file, or is to be written to one. Copies share
/// the entries.
///
/// A large array may stay in its file, which must then not change. Several ranks each hold a part of a sparse
/// matrix. Their calls are collective, and so is the destruction of a matrix that was read.
class TEGULA_EXPORT MatrixFile {
 public:
  /// Makes a dense matrix to write, from its entries in column-major order. Every rank passes all of them.
  template <DoubleScalar T>
  static MatrixFile dense(const std::vector<T>& entries, Index rows, Index columns);
  /// Makes a sparse matrix to write, from a value for each of this rank's places.
  template <DoubleScalar T>
  static MatrixFile sparse(const SparsePattern& places, const std::vector<T>& values, const Job& job = Job());
  /// Makes a dense n × n matrix to write, from blocks of columns. `give` is called with a function, and
  /// passes the blocks to that, as Solver::inverse_columns() does. The ranks share the columns, or they go to
  /// the job's scratch folder.
  template <DoubleScalar T>
  static MatrixFile collected(
      Index n, const std::function<void(const std::function<void(const BlockArray<const T>&)>&)>& give,
      const Job& job = Job());

  /// The number of rows.
  [[nodiscard]] Index rows() const;
  /// The number of columns.
  [[nodiscard]] Index columns() const;
  /// Whether the entries are complex, so that matrix() and entries() need `std::complex<double>`.
  [[nodiscard]] bool is_complex() const;
  /// Whether the matrix is a list of entries, and not a dense array.
  [[nodiscard]] bool is_sparse() const;
  /// The number of entries in a sparse matrix's list, over all ranks.
  [[nodiscard]] Index listed() const;
  /// The name of the file's format.
  [[nodiscard]] const std::string& format() const;
  /// Remarks on what the reader left out, such as a header, or found doubtful.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  /// The name of each column, if the file is a table with a header. Otherwise it is empty.
  [[nodiscard]] const std::vector<std::string>& column_names() const;
  /// Gives one entry, counted from 0. This is not collective: any one rank may call it.
  [[nodiscard]] std::complex<double> operator()(Index row, Index column) const;

  /// Gives the Matrix to pass to solve(), Solver or lstsq(). Throws InvalidInput if the file is complex and T
  /// is not.
  template <DoubleScalar T>
  [[nodiscard]] Matrix<T> matrix() const;
  /// Gives all entries, in column-major order. Throws InvalidInput if the file is complex and T is not.
  template <DoubleScalar T>
  [[nodiscard]] std::vector<T> entries() const;
  /// Gives the row and column indices of this rank's part of the entries: the listed ones of a sparse matrix,
  /// or the nonzero ones of a dense matrix.
  [[nodiscard]] std::pair<std::vector<Index>, std::vector<Index>> places() const;

  /// Writes the matrix from rank 0. The extension decides the format: `.mtx`, `.npy`, `.csv` or `.txt`,
  /// compressed if `.gz` follows. The path `-` writes text to standard output. The file appears whole or not
  /// at all.
  void write(const std::string& path, const Job& job = Job()) const;

 private:
  friend struct detail::Internals;
  MatrixFile(std::shared_ptr<const detail::FileMatrix> contents, std::string path)
      : contents_(std::move(contents)), path_(std::move(path)) {}
  [[nodiscard]] const detail::FileMatrix& storage() const { return *contents_; }

  std::shared_ptr<const detail::FileMatrix> contents_;
  std::string path_;
};

/// Reads a square matrix on the job's cores, and finds the format from the contents. The path `-` is standard
/// input, and `FILE:NAME` picks one of several arrays in a file. The ranks of `job` share the matrix.
///
/// Throws InvalidInput, with the line, for a malformed or ambiguous file, and OutOfResources if it does not
/// fit. An entry that is not finite is refused here or, if the array stays in its file, by the solver.
TEGULA_EXPORT MatrixFile read_matrix(const std::string& path, const Job& job = Job(),
                                     const FileForm& form = {});

/// Reads a matrix of any shape, for lstsq(). Otherwise it acts as read_matrix() does.
TEGULA_EXPORT MatrixFile read_rectangular(const std::string& path, const Job& job = Job(),
                                          const FileForm& form = {});

/// Reads vectors of `rows` entries, one in each column. A single row of that length counts as one vector.
/// `what` names them in messages. Paths and errors are as for read_matrix().
TEGULA_EXPORT MatrixFile read_vectors(const std::string& path, Index rows, const Job& job = Job(),
                                      const FileForm& form = {}, const std::string& what = "right-hand side");

/// Reads vectors with as many rows as the matrix `beside`. If that matrix's file has decimal commas, this
/// file may have them too.
TEGULA_EXPORT MatrixFile read_vectors(const std::string& path, const MatrixFile& beside,
                                      const Job& job = Job(), const FileForm& form = {},
                                      const std::string& what = "right-hand side");

/// Reads the points of a KernelMatrix, with a row of coordinates for each. They may also be the vertices of
/// an `.obj` or `.vert` file. Paths and errors are as for read_matrix().
TEGULA_EXPORT MatrixFile read_points(const std::string& path, const Job& job = Job(),
                                     const FileForm& form = {});

/// Reads a matrix of any shape, and gives every rank all of it. Paths and errors are as for read_matrix().
TEGULA_EXPORT MatrixFile read_array(const std::string& path, const Job& job = Job(),
                                    const FileForm& form = {});

/// Gives the file that a reader would open for this path, which is the path without any `:NAME`.
TEGULA_EXPORT std::string file_in(const std::string& path);

/// Throws what MatrixFile::write() would if the path's extension names no format for a dense matrix, or for a
/// sparse one. Call it before long work.
TEGULA_EXPORT void check_output_format(const std::string& path, bool sparse = false);

/// Throws what MatrixFile::write() would if the path cannot be written. Call it before long work.
TEGULA_EXPORT void check_writable(const std::string& path);

}  // namespace tegula
