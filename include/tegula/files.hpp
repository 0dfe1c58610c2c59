#pragma once

// Matrices in files. On several ranks every call is collective, as is the end of a matrix that was read.
// The path `-` is standard input or output, and FILE:NAME is one of several arrays in a file.
// Errors in a file are InvalidInput, with its name and the line, and one that does not fit is OutOfResources.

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

/// A table is delimited text, with a line for each row. Triplets have a line for each entry: its row and its
/// column, from 1 or from 0, and its value.
enum class FileFormat { automatic, table, triplets, triplets_from_0, matrix_market, harwell_boeing, inla };
enum class DecimalMark { automatic, point, comma };

/// What a text file is, where its contents leave a doubt. A reader's refusal says which of these to set.
struct FileForm {
  FileFormat format = FileFormat::automatic;
  /// Whether a line with the columns' names stands above the rows.
  std::optional<bool> header = std::nullopt;
  /// Those to take, from any format: by name, by number from 1, or as a range such as `2-5` or `2-`.
  std::vector<std::string> columns = {};
  DecimalMark decimal = DecimalMark::automatic;
  /// If not empty, messages name flags that begin so in place of these fields.
  std::string flag_prefix = {};
};

/// A matrix of real or complex doubles that was read, or is to be written. Copies share its entries. A large
/// array may stay in its file, which must then not change, and ranks share a list.
class TEGULA_EXPORT MatrixFile {
 public:
  /// Takes the columns of a dense matrix, which follow each other and which every rank has.
  template <DoubleScalar T>
  static MatrixFile dense(const std::vector<T>& entries, Index rows, Index columns);
  /// The same for a value at each of this rank's places.
  template <DoubleScalar T>
  static MatrixFile sparse(const SparsePattern& places, const std::vector<T>& values, const Job& job = Job());
  /// The same for a square matrix whose columns `give` passes to its argument, as `Solver::inverse_columns`
  /// does. The ranks share them, or they go to the job's scratch folder.
  template <DoubleScalar T>
  static MatrixFile collected(
      Index n, const std::function<void(const std::function<void(const BlockArray<const T>&)>&)>& give,
      const Job& job = Job());

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index columns() const;
  [[nodiscard]] bool is_complex() const;
  /// Whether it is a list of entries, and how many that has on all ranks.
  [[nodiscard]] bool is_sparse() const;
  [[nodiscard]] Index listed() const;
  /// The name of the file's format.
  [[nodiscard]] const std::string& format() const;
  /// What the reader left out, or doubts.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  /// Any one rank may ask for an entry.
  [[nodiscard]] std::complex<double> operator()(Index row, Index column) const;

  /// For a solver. These two throw InvalidInput if it is complex and T is not.
  template <DoubleScalar T>
  [[nodiscard]] Matrix<T> matrix() const;
  /// All entries, one column after the other.
  template <DoubleScalar T>
  [[nodiscard]] std::vector<T> entries() const;
  /// The rows and the columns of this rank's part of those that it lists, or that are not zero.
  [[nodiscard]] std::pair<std::vector<Index>, std::vector<Index>> places() const;

  /// Rank 0 writes it, as .mtx, .npy, .csv or .txt, and compressed if .gz follows; or as text to standard
  /// output. The file appears whole or not at all.
  void write(const std::string& path, const Job& job = Job()) const;

 private:
  friend struct detail::Internals;
  MatrixFile(std::shared_ptr<const detail::FileMatrix> contents, std::string path)
      : contents_(std::move(contents)), path_(std::move(path)) {}
  [[nodiscard]] const detail::FileMatrix& storage() const { return *contents_; }

  std::shared_ptr<const detail::FileMatrix> contents_;
  std::string path_;
};

/// Reads a square matrix on the job's cores, and finds the format from the contents. An entry that is not
/// finite is refused here or, if the array stays in its file, by the solver.
TEGULA_EXPORT MatrixFile read_matrix(const std::string& path, const Job& job = Job(),
                                     const FileForm& form = {});
/// The same for a matrix of any shape, for least squares.
TEGULA_EXPORT MatrixFile read_rectangular(const std::string& path, const Job& job = Job(),
                                          const FileForm& form = {});
/// Columns of so many rows. A single row counts as one. `what` names them in messages.
TEGULA_EXPORT MatrixFile read_vectors(const std::string& path, Index rows, const Job& job = Job(),
                                      const FileForm& form = {}, const std::string& what = "right-hand side");
/// The same for the rows of `beside`, whose decimal comma they may share.
TEGULA_EXPORT MatrixFile read_vectors(const std::string& path, const MatrixFile& beside,
                                      const Job& job = Job(), const FileForm& form = {},
                                      const std::string& what = "right-hand side");
/// A row of coordinates for each point. They may also be the vertices of an .obj or .vert file.
TEGULA_EXPORT MatrixFile read_points(const std::string& path, const Job& job = Job(),
                                     const FileForm& form = {});
/// A matrix of any shape, which each rank holds whole.
TEGULA_EXPORT MatrixFile read_array(const std::string& path, const Job& job = Job(),
                                    const FileForm& form = {});

/// The file that a reader would open: the path without any :NAME.
TEGULA_EXPORT std::string file_in(const std::string& path);

/// These throw what a later write would: for a name that tells no format for a dense, or a sparse, matrix,
/// and for a place that cannot be written.
TEGULA_EXPORT void check_output_format(const std::string& path, bool sparse = false);
TEGULA_EXPORT void check_writable(const std::string& path);

}  // namespace tegula
