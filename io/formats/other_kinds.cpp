// Kinds of file that users try, and that are not read.

#include <fmt/format.h>

#include "core/files/factor_file.hpp"
#include "io/formats/formats.hpp"

namespace tegula::detail {
namespace {

using namespace std::string_view_literals;

struct ForeignKind {
  std::string_view mark;
  const char* kind;
  const char* remedy;
};

constexpr const char* as_csv = "save the sheet as CSV";
constexpr const char* by_numpy = "load it in Python, and write it with numpy.save or scipy.sparse.save_npz";
constexpr const char* as_lines = "write a line for each row, with commas or spaces between its numbers";
constexpr const char* download_again = "download the matrix itself";

constexpr std::array by_start{
    ForeignKind{factor_file_magic, "a saved factor",
                "give it in the matrix's place by its path alone, not compressed or through a pipe"},
    ForeignKind{factor_file_magic.substr(0, 4), "a saved factor that is damaged",
                "copy it again, as a binary file"},
    ForeignKind{"\xD0\xCF\x11\xE0", "an Excel workbook", as_csv},
    ForeignKind{"\x89HDF\r\n", "an HDF5, NetCDF 4 or JLD file", by_numpy},
    ForeignKind{"CDF\1", "a NetCDF file", by_numpy}, ForeignKind{"CDF\2", "a NetCDF file", by_numpy},
    ForeignKind{"PAR1\x15", "a Parquet file", by_numpy},
    ForeignKind{"ARROW1\0"sv, "an Arrow or Feather file", by_numpy},
    ForeignKind{"\x80\2", "a Python pickle", by_numpy}, ForeignKind{"\x80\3", "a Python pickle", by_numpy},
    ForeignKind{"\x80\4", "a Python pickle", by_numpy}, ForeignKind{"\x80\5", "a Python pickle", by_numpy},
    ForeignKind{"RDX3\n", "an R workspace", "write the matrix with write.csv or Matrix::writeMM"},
    ForeignKind{"X\n\0\0"sv, "an R object", "write the matrix with write.csv or Matrix::writeMM"},
    ForeignKind{"Octave-1-", "in Octave's binary format", "save it with -v7 or -text"},
    ForeignKind{"Mat Object:", "PETSc's display of a matrix", "write it with -mat_view binary:FILE"},
    ForeignKind{"BZh9", "compressed with bzip2", "unpack it with bunzip2"},
    ForeignKind{"\xFD"
                "7zXZ",
                "compressed with xz", "unpack it with unxz"},
    ForeignKind{"\x28\xB5\x2F\xFD", "compressed with zstd", "unpack it with unzstd"},
    ForeignKind{"7z\xBC\xAF", "a 7-Zip archive", "unpack it with 7z x"},
    // The outermost of these is read.
    ForeignKind{"\x1F\x8B", "compressed twice", "unpack it once"},
    ForeignKind{"PK\3\4", "an archive within an archive", "unpack the outer one"},
    ForeignKind{"MATLAB 5.0 MAT", "a MATLAB file that is truncated, or within an archive",
                "give the whole file itself"},
    ForeignKind{"MATLAB 7.3 MAT", "a MATLAB file that is truncated, or within an archive",
                "give the whole file itself"},
    ForeignKind{"%PDF-", "a PDF document", as_lines}, ForeignKind{"\x89PNG", "a picture", as_lines},
    ForeignKind{"\xFF\xD8\xFF", "a picture", as_lines},
    ForeignKind{"{\\rtf", "formatted text", "save it as plain text"},
    ForeignKind{"{", "JSON, or a list in braces", as_lines},
    ForeignKind{"[[", "JSON, or a list in brackets", as_lines},
    ForeignKind{"array([", "NumPy's display of an array", "write it with numpy.save"},
    ForeignKind{"<!DOCTYPE", "a web page", download_again},
    ForeignKind{"<!doctype", "a web page", download_again},
    ForeignKind{"<html", "a web page", download_again}, ForeignKind{"<?xml", "XML", as_lines},
    ForeignKind{"version https://git-lfs", "a pointer of Git LFS", "fetch the file with git lfs pull"}};

constexpr std::array by_end_of_member{
    ForeignKind{"[Content_Types].xml", "an Excel workbook", as_csv},
    ForeignKind{"META-INF/manifest.xml", "an OpenDocument spreadsheet", as_csv},
    ForeignKind{"/data.pkl", "a file of PyTorch's", by_numpy}};

[[noreturn]] void refuse_as(const InputFile& file, const ForeignKind& foreign) {
  file.fail(fmt::format("this seems to be {}; {}", foreign.kind, foreign.remedy));
}

}  // namespace

void refuse_foreign(InputFile& file) {
  for (const ForeignKind& foreign : by_start) {
    if (file.peek(foreign.mark.size()) == foreign.mark) refuse_as(file, foreign);
  }
}

void refuse_foreign_member(const InputFile& file, std::string_view name) {
  for (const ForeignKind& foreign : by_end_of_member) {
    if (name.ends_with(foreign.mark)) refuse_as(file, foreign);
  }
}

}  // namespace tegula::detail
