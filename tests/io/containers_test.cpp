// Binary files, archives, and files of several arrays. SciPy and h5py wrote those in files/.

#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

using detail::Role;

const Rows sample_matrix{{4, 1, 0, 0}, {2, 5, 1, 0}, {0, 1, 6, 2}, {0, 0, 3, 7}};
const Rows sample_side{{8.5}, {19}, {32.5}, {42}};

Rows imaginary(Rows rows) {
  for (auto& row : rows) {
    for (ComplexDouble& entry : row) entry *= ComplexDouble(0, 1);
  }
  return rows;
}

Rows rows_in(const std::string& name, detail::ReadOptions options = {.role = Role::square}) {
  return rows_of(detail::read_matrix_file(sample_file(name), options));
}

}  // namespace

TEST_CASE("one matrix as SciPy, NumPy, MATLAB, Octave, PETSc and the SuiteSparse collection keep it") {
  for (const char* name : {"scipy_sparse.npz",
                           "scipy_coo.npz",
                           "scipy_bsr.npz",
                           "scipy_dia.npz",
                           "numpy_one.npz",
                           "numpy_one.npz:data",
                           "numpy_two.npz:A",
                           "matlab_v4.mat",
                           "matlab_v5.mat",
                           "matlab_several.mat:K",
                           "matlab_collection.mat",
                           "matlab_collection.mat:Problem.A",
                           "matlab_v73.mat.gz",
                           "matlab_v73.mat.gz:D",
                           "collection_download.tar.gz",
                           "collection_with_b.tar.gz",
                           "collection_with_b.tar.gz:A.mtx",
                           "petsc_binary.bin",
                           "petsc_ascii_matlab.m",
                           "octave_sparse.txt",
                           "octave_sparse.txt:A",
                           "excel_unicode_text.txt",
                           "banner_without_field.mtx"}) {
    CAPTURE(name);
    CHECK(rows_in(name) == sample_matrix);
    CHECK(rows_in(name, {.role = Role::square, .largest_loaded = 0, .scratch = through_disk().scratch}) ==
          sample_matrix);
    CHECK(rows_in(name, {.role = Role::square, .form = {.columns = {"4", "2-2"}}}) ==
          Rows{{0, 1}, {0, 5}, {2, 1}, {7, 0}});
  }
  for (const char* name : {"scipy_csc_complex.npz", "matlab_several.mat:Z", "petsc_wide_complex.bin"}) {
    CAPTURE(name);
    CHECK(rows_in(name) == imaginary(sample_matrix));
  }
}

TEST_CASE("the right-hand side that a file holds beside its matrix") {
  const detail::ReadOptions as_side{.role = Role::vectors, .rows = 4};
  for (const char* name :
       {"numpy_two.npz:b", "matlab_collection.mat", "matlab_v73.mat.gz", "collection_with_b.tar.gz",
        "collection_with_b.tar.gz:A_b", "octave_sparse_b.txt", "array_one_size_b.mtx"}) {
    CAPTURE(name);
    CHECK(rows_in(name, as_side) == sample_side);
  }
  CHECK(rows_in("petsc_wide_complex.bin", as_side) == imaginary(sample_side));
  CHECK(rows_in("petsc_wide_complex.bin:vector1") == imaginary(sample_side));
}

TEST_CASE("a refusal lists a file's arrays, or says what the file is") {
  CHECK_FAILS(InvalidInput, rows_in("numpy_two.npz"), "several arrays: A, b; name one, as in ");
  CHECK_FAILS(InvalidInput, rows_in("matlab_several.mat"), "several arrays: K, f, Z;");
  CHECK_FAILS(InvalidInput, rows_in("matlab_collection.mat:A"),
              "no array is named 'A'; the file holds Problem.A, Problem.id, Problem.b");
  CHECK_FAILS(InvalidInput, rows_in("A.csv:A"), "leave out :A");
  CHECK_FAILS(InvalidInput, rows_in("workbook.xlsx"), "an Excel workbook; save the sheet as CSV");
  check_refuses({{"\x89HDF\r\n\x1A\n", "an HDF5"},
                 {"[[4, 1], [1, 3]]\n", "JSON"},
                 {"<!DOCTYPE html>\n", "a web page"},
                 {gzipped(gzipped("1\n")), "compressed twice"},
                 {std::string(16, '\0'), "raw binary data"},
                 {npy_of<char>("{'descr': '|O', 'fortran_order': False, 'shape': (), }", {}),
                  "scipy.sparse.save_npz"}});
}

TEST_CASE("Octave's variables") {
  const Scratch scratch;
  const std::string path = scratch.write(
      "a.txt",
      "# Created by Octave\n# name: s\n# type: string\n# elements: 1\n# length: 2\nab\n\n\n"
      "# name: A\n# type: complex matrix\n# rows: 2\n# columns: 2\n (1,2) (3,0)\n (0,0) (4,-1)\n\n\n"
      "# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n5\n6\n\n\n"
      "# name: S\n# type: sparse complex matrix\n# nnz: 1\n# rows: 2\n# columns: 2\n2 1 (0,7)\n\n\n"
      "# name: cut\n# type: sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 2\n2 1 7\n");
  const auto variable = [&](const char* name) { return rows_of(detail::read_matrix_file(path + name)); };
  using C = ComplexDouble;
  CHECK(variable(":A") == Rows{{C(1, 2), 3}, {0, C(4, -1)}});
  CHECK(variable(":D") == Rows{{5, 0}, {0, 6}});
  CHECK(variable(":S") == Rows{{0, 0}, {C(0, 7), 0}});
  CHECK_FAILS(InvalidInput, variable(""), "s, A, D, S, cut");
  CHECK_FAILS(InvalidInput, variable(":s"), "type 'string'");
  CHECK_FAILS(InvalidInput, variable(":cut"), "ends after 1 of 2 entries");
}

TEST_CASE("a binary file that is cut short, or a packed one with a wrong byte, gives no other matrix") {
  for (const auto& [name, has_checksum] : {std::pair{"scipy_sparse.npz", true},
                                           {"scipy_coo.npz", true},
                                           {"collection_download.tar.gz", true},
                                           {"matlab_collection.mat", true},
                                           {"matlab_v5.mat", false},
                                           {"matlab_v4.mat", false},
                                           {"petsc_binary.bin", false}}) {
    const std::string whole = contents_of(sample_file(name));
    const Scratch scratch;
    for (std::size_t k = 15; k < whole.size() * (has_checksum ? 2 : 1); k += 3) {
      std::string contents = whole.substr(0, k);
      if (k >= whole.size()) contents[k - whole.size()] ^= 4;
      CAPTURE(name, k);
      try {
        const Rows rows = rows_of(detail::read_matrix_file(scratch.write(name, contents),
                                                           {.available_bytes = 1e8, .role = Role::square}));
        CHECK(rows == sample_matrix);
      } catch (const Error& error) {
        CHECK_CONTAINS(error.what(), name);
      }
    }
  }
}

TEST_CASE("a packed file past the limit is refused") {
  CHECK_FAILS(OutOfResources, read_text(gzipped(std::string(3 << 20, '\n')), {.available_bytes = 1000}),
              "unpacks to more than 1.05 MB");
  CHECK_FAILS(OutOfResources, read_text(tar_header("a.mtx", 1U << 31U), {.available_bytes = 1e6}),
              "unpacks to more than 8 MB");
  CHECK_FAILS(OutOfResources, rows_in("matlab_v5.mat", {.available_bytes = 100}), "does not fit");
}

}  // namespace tegula::test
