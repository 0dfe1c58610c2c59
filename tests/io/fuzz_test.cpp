// Seeded changes to sample files. TEGULA_STRESS_RUNS asks for more rounds; run those with the sanitizers.

#include <random>

#include "tegula/text.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

void check_changes_to(const std::vector<std::string>& files) {
  const char* asked = std::getenv("TEGULA_STRESS_RUNS");
  const Index rounds = asked == nullptr ? 800 : parse_index(asked).value_or(0);
  const std::array<std::string, 24> likely{"0",
                                           "1",
                                           "2",
                                           "9",
                                           "-1",
                                           "99999999999",
                                           "1e308",
                                           ",",
                                           ";",
                                           " ",
                                           "\t",
                                           "\n",
                                           "\r",
                                           "\"",
                                           "(",
                                           ")",
                                           "-",
                                           "+",
                                           ".",
                                           "e",
                                           "%",
                                           "#",
                                           std::string(1, '\0'),
                                           "\xFF"};
  std::mt19937 random(1);
  const Scratch scratch;
  Index refused = 0;
  for (Index round = 0; round < rounds; ++round) {
    std::string contents = files[round % files.size()];
    for (unsigned change = random() % 3; change < 3; ++change) {
      const std::size_t place = random() % (contents.size() + 1);
      const std::string other = random() % 8 == 0
                                    ? contents.substr(random() % (contents.size() + 1), random() % 20)
                                    : likely.at(random() % likely.size());
      contents.replace(place, random() % 2 == 0 ? other.size() : random() % 3,
                       random() % 4 == 0 ? "" : other);
    }
    detail::ReadOptions options{
        .available_bytes = 1e6, .role = static_cast<detail::Role>(random() % 4), .rows = 4};
    if (random() % 4 == 0) options.form.format = static_cast<FileFormat>(random() % 7);
    if (random() % 8 == 0) options.form.header = random() % 2 == 0;
    if (random() % 8 == 0) options.form.decimal = static_cast<DecimalMark>(random() % 3);
    if (random() % 8 == 0) options.form.columns = {random() % 2 == 0 ? "2-" : "b"};
    CAPTURE(round, contents);
    try {
      const detail::FileMatrix matrix =
          detail::read_matrix_file(scratch.write(round % 7 == 0 ? "a.vert" : "a", contents), options);
      bool is_sound =
          matrix.sparse || std::ssize(matrix.values) == matrix.rows * matrix.columns * matrix.parts();
      if (matrix.rows > 0 && matrix.columns > 0) {
        matrix.for_each_entry([&](Index i, Index j, ComplexDouble value) {
          is_sound = is_sound && std::min(i, j) >= 0 && i < matrix.rows && j < matrix.columns &&
                     std::isfinite(value.real()) && std::isfinite(value.imag());
        });
      }
      REQUIRE(is_sound);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > rounds / 10);
  CHECK(refused < rounds);
}

std::vector<std::string> samples(std::initializer_list<const char*> names) {
  std::vector<std::string> files;
  for (const char* name : names) files.push_back(contents_of(sample_file(name)));
  return files;
}

}  // namespace

TEST_CASE("a damaged table is read or refused, and nothing else", "[fuzz]") {
  std::vector files =
      samples({"A_numeric_labels.csv", "b_ids_shuffled.csv", "complex_with_spaces.csv", "decimal_comma_b.csv",
               "excel_unicode_text.txt", "points_with_station_numbers.csv", "triplets_with_size_line.txt",
               "unicode_minus.txt"});
  files.insert(files.end(), {"title\n\"\";\"a\";\"b\"\n\"1\";4,5;(1,2)\n\"2\";1D0;3-2i\n",
                             ",0,1\n0,4,1\n1,1,3\n", "2\nV1 V2\n1 4 1 + 2i\n2 1 3\n"});
  check_changes_to(files);
}

TEST_CASE("a damaged Matrix Market, Harwell-Boeing or INLA_DIST file is read or refused", "[fuzz]") {
  check_changes_to({"%%MatrixMarket matrix coordinate complex hermitian\n3 3 3\n1 1 4 0\n3 1 1 2\n2 2 5 0\n",
                    "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n",
                    "Title\n4 1 1 1 1\nCSA 2 2 2 0\n(3I2) (2I2) (1P,4E8.1)\nF 1 0\n 1 3 3\n 1 "
                    "2\n1.0E+00-2.0E+00 3.0 4.0\n1. 2.\n",
                    "3 3 4\n0 1 1 2\n0 2 3 4 4\n-1.5 250 1\n"});
}

TEST_CASE("a damaged file of Octave's or PETSc's is read or refused", "[fuzz]") {
  std::vector files =
      samples({"octave_sparse.txt", "petsc_ascii_matlab.m", "petsc_binary.bin", "petsc_wide_complex.bin"});
  files.emplace_back("# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n5\n6\n");
  check_changes_to(files);
}

TEST_CASE("a damaged file of NumPy's or SciPy's is read or refused", "[fuzz]") {
  const auto array = [](const char* shape, const std::vector<double>& values) {
    return npy_of(fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}), }}\n", shape),
                  values);
  };
  // In a tar archive, which has no checksum to stop a change.
  const auto sparse = [&](const char* format, std::vector<std::pair<std::string, std::string>> members) {
    members.insert(members.end(),
                   {{"shape", array("2,", {2, 2})},
                    {"format", npy_of<char>("{'descr': '|S3', 'fortran_order': False, 'shape': (), }",
                                            {format, format + 3})}});
    std::string archive;
    for (auto [name, bytes] : members) {
      archive += tar_header(name + ".npy", bytes.size());
      bytes.resize(512);
      archive += bytes;
    }
    return archive;
  };
  check_changes_to(
      {array("2, 1", {1, 2}),
       sparse("bsr", {{"data", array("2, 1, 2", {1, 2, 3, 4})},
                      {"indices", array("2,", {0, 0})},
                      {"indptr", array("3,", {0, 1, 2})}}),
       sparse("dia", {{"data", array("2, 2", {1, 2, 3, 4})}, {"offsets", array("2,", {0, -1})}})});
}

}  // namespace tegula::test
