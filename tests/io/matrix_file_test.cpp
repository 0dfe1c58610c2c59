#include <sys/resource.h>

#include <bit>
#include <csignal>
#include <random>

#include "io/text/text.hpp"
#include "tegula/files.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {

using namespace detail;

namespace {

// Doubles from random bits, so of every magnitude and with all their digits.
FileMatrix random_file_matrix(Index rows, Index columns, bool complex, unsigned seed) {
  std::mt19937_64 bits(seed);
  FileMatrix matrix;
  matrix.rows = rows;
  matrix.columns = columns;
  matrix.complex = complex;
  while (std::ssize(matrix.values) < rows * columns * (complex ? 2 : 1)) {
    if (const auto value = std::bit_cast<double>(bits()); std::isfinite(value))
      matrix.values.push_back(value);
  }
  return matrix;
}

}  // namespace

TEST_CASE("what is written is read back to the last bit") {
  const Scratch scratch;
  for (const char* name : {"x.mtx", "x.npy", "x.csv", "x.TXT", "x.mtx.gz"}) {
    for (unsigned seed = 0; seed < 8; ++seed) {
      CAPTURE(name, seed);
      const FileMatrix matrix = random_file_matrix(1 + seed * 29, 1 + seed / 2 * 30, seed % 2 == 1, seed);
      write_matrix(scratch.path(name), matrix);
      CHECK((rows_of(read_matrix_file(scratch.path(name))) == rows_of(matrix)));
    }
  }
  CHECK(scratch.file_count() == 5);
  CHECK(contents_of(scratch.path("x.mtx.gz")).starts_with("\x1F\x8B"));
}

TEST_CASE("a write that fails leaves the old file, and nothing else") {
  const Scratch scratch;
  const std::string path = scratch.write("x.csv", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message =
      message_of<OutOfResources>([&] { write_matrix(path, random_file_matrix(100, 1, false, 1)); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK_CONTAINS(message, "cannot write");
  CHECK(contents_of(path) == "old");
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("files that cannot be read or written are named") {
  const Scratch scratch;
  const std::string packed = gzipped("1,2\n3,4\n");
  CHECK_FAILS(InvalidInput, read_matrix_file(scratch.path("none.mtx")), "none.mtx: No such file");
  CHECK_FAILS(InvalidInput, read_matrix_file(scratch.path("")), "Is a directory");
  CHECK_FAILS(InvalidInput, read_text(packed.substr(0, packed.size() - 5)), "truncated");
  CHECK_FAILS(InvalidInput, read_text(packed.substr(0, packed.size() - 8) + "12345678"), "damaged");
  CHECK_FAILS(InvalidInput, check_output_format("x.xlsx"), "must end in");
  CHECK_FAILS(InvalidInput, write_matrix(scratch.path("none/x.csv"), {}), "cannot write");
}

TEST_CASE("any block of a sparse or dense file can be copied out") {
  for (const char* contents :
       {"0 1 0\n2 0 3\n0 4 5\n",
        "%%MatrixMarket matrix coordinate real general\n3 3 5\n3 3 5\n1 2 1\n2 1 2\n2 3 3\n3 2 4\n"}) {
    std::vector<double> block(6, 9);
    read_text(contents).copy_block(1, 1, 2, 2, block.data(), 3);
    CHECK(block == std::vector<double>{0, 4, 9, 3, 5, 9});
  }
}

TEST_CASE("sizes as people write them") {
  for (const char* text : {"1500000", "1.5M", "1.5 mb", " 1500kB ", "1.5e6 B", "0.0015G"})
    CHECK(parse_bytes(text) == 1'500'000);
  CHECK(parse_bytes("8GiB") == Index{8} << 30U);
  for (const char* text : {"", "G", "-1G", "1,5G", "8iB", "nan", "1e30", "4GG"}) CHECK(!parse_bytes(text));
}

}  // namespace tegula::test
