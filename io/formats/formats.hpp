#pragma once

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

/// These give a row for each vertex.
FileMatrix read_obj(InputFile& file, const ReadOptions& options);
FileMatrix read_vert(InputFile& file, const ReadOptions& options);

/// Throws OutOfResources unless the file's matrix, which takes this much, fits.
void require_memory(const InputFile& file, double bytes, const ReadOptions& options);

/// Throws unless a number that the file gives as `text` on this line was read, and is finite.
Complex require_finite(const InputFile& file, Index line, std::string_view text,
                       std::optional<Complex> value);

}  // namespace tegula::detail
