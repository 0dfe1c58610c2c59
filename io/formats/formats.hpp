#pragma once

#include <array>

#include "core/files/input_file.hpp"
#include "core/files/output_file.hpp"
#include "io/formats/matrix_file.hpp"

namespace tegula::detail {

enum class Symmetry { general, symmetric, hermitian, skew };

inline Complex across_diagonal(Complex value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew) return -value;
  return symmetry == Symmetry::hermitian ? std::conj(value) : value;
}

bool is_matrix_market_banner(std::string_view line);
FileMatrix read_matrix_market(InputFile& file, const ReadOptions& options);
void write_matrix_market(OutputFile& file, const FileMatrix& matrix);

inline constexpr std::string_view npy_magic = "\x93NUMPY";
struct NpyHeader {
  std::string type;
  bool by_rows = true;
  std::vector<Index> shape;
};
NpyHeader read_npy_header(InputFile& file);
FileMatrix read_npy_values(InputFile& file, const NpyHeader& header, const ReadOptions& options);
FileMatrix read_npy(InputFile& file, const ReadOptions& options);
void write_npy(OutputFile& file, const FileMatrix& matrix);

/// Both take the first lines of a file, trimmed and without the blank ones.
bool starts_as_harwell_boeing(std::span<const std::string_view> lines);
FileMatrix read_harwell_boeing(InputFile& file, const ReadOptions& options);
/// Unless the file is `named_so`, the matrix must be square.
bool starts_as_inla(std::span<const std::string_view> lines, bool named_so);
FileMatrix read_inla(InputFile& file, const ReadOptions& options);

FileMatrix read_delimited(InputFile& file, const ReadOptions& options);
void write_delimited(OutputFile& file, const FileMatrix& matrix, char separator);

/// `sizes` are the rows, the columns and the entries. Without them, they are the first line's or as large as
/// the entries need.
FileMatrix read_triplets(InputFile& file, const ReadOptions& options, Index base,
                         std::optional<std::array<Index, 3>> sizes = std::nullopt);

bool starts_as_octave(std::span<const std::string_view> lines);
FileMatrix read_octave(InputFile& file, const ReadOptions& options);

bool starts_as_petsc_binary(std::string_view start);
FileMatrix read_petsc_binary(InputFile& file, const ReadOptions& options);
/// The script that PETSc writes for MATLAB.
bool starts_as_petsc_text(std::span<const std::string_view> lines);
FileMatrix read_petsc_text(InputFile& file, const ReadOptions& options);

FileMatrix read_mat(InputFile& file, const ReadOptions& options);
/// A zip or tar archive, which may be an .npz file.
FileMatrix read_archive(InputFile& file, const ReadOptions& options);
/// Any format but those two.
FileMatrix read_unpacked(InputFile& given, const ReadOptions& options);

/// Throws if the file starts as one of a kind that is known and not read.
void refuse_foreign(InputFile& file);
/// The same by the name of one of an archive's members.
void refuse_foreign_member(const InputFile& file, std::string_view name);

/// These give a row for each vertex.
FileMatrix read_obj(InputFile& file, const ReadOptions& options);
FileMatrix read_vert(InputFile& file, const ReadOptions& options);

/// Throws OutOfResources unless the file's matrix, which takes this much, fits.
void require_memory(const InputFile& file, double bytes, const ReadOptions& options);

/// Throws unless a number that the file gives as `text` on this line was read, and is finite.
Complex require_finite(const InputFile& file, Index line, std::string_view text,
                       std::optional<Complex> value);

}  // namespace tegula::detail
