#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

std::string file(const std::string& kind, const std::string& rest) {
  return "%%MatrixMarket matrix " + kind + "\n" + rest;
}

}  // namespace

TEST_CASE("one symmetric matrix in the forms of Matrix Market") {
  check_reads(
      {{4, -1}, {-1, 250}},
      {file("array real general", "2 2\n4\n-1\n-1\n250\n"), file("array real general", "2 2 4\n4 -1 -1\n250"),
       file("array integer symmetric", "2 2 3\n4\n-1\n+250\n"),
       file("array real symmetric", "2 2 4\n0.4D+01\n-1.d0\n2.5E2\n"),
       file("coordinate real symmetric", "% note\n\n2 2 3\n1 1 4 % first\n2 1 -1\n\n2 2 250\n"),
       file("coordinate double symmetric", "2 2 3\n2 2 250\n1 2 -1\n1 1 4\n"),
       file("coordinate real general", "2 2 5\n1 1 3\n2 1 -1\n1 2 -1\n2 2 250\n1 1 1\n"),
       file("coordinate complex hermitian", "2 2 3\n1 1 4 0\n2 1 -1 0\n2 2 250 0\n"),
       "\xEF\xBB\xBF  %matrixmarket MATRIX\tArray REAL Symmetric \r\n\t2\t2\r\n4\r\n-1\r\n250\r\n",
       "%%MatrixMarket matrix array real symmetric\r2 2\r4\r-1\r250\r",
       "Stiffness\n\n" + file("array real symmetric", "2 2\n4\n-1\n250\n"),
       gzipped(file("array real symmetric", "2 2\n4\n-1\n250\n"))});
}

TEST_CASE("each symmetry gives its own other triangle") {
  using C = ComplexDouble;
  check_reads({{1, C(2, -3)}, {C(2, 3), 4}},
              {file("array complex hermitian", "2 2\n1 0\n2 3\n4 0\n"),
               file("coordinate complex hermitian", "2 2 3\n1 1 1 0\n1 2 2 -3\n2 2 4 0\n")});
  check_reads({{1, C(2, 3)}, {C(2, 3), 4}}, {file("array complex symmetric", "2 2\n1 0\n2 3\n4 0\n")});
  check_reads({{0, -1, -2}, {1, 0, -3}, {2, 3, 0}},
              {file("array real skew-symmetric", "3 3\n1\n2\n3\n"),
               file("coordinate real skew-symmetric", "3 3 3\n2 1 1\n3 1 2\n3 2 3\n")});
  check_reads({{0, 1}, {1, 1}}, {file("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n")});
  check_reads({{5}, {0}, {7}}, {"%%MatrixMarket vector array real general\n3\n5\n0\n7\n",
                                "%%MatrixMarket vector coordinate real general\n3 2\n3 7\n1 5\n"});
  check_reads({}, {file("array real symmetric", "0 0\n"), file("coordinate real general", "0 0 0\n")});
}

TEST_CASE("faults in Matrix Market name their line") {
  const std::string general = "coordinate real general";
  check_refuses(
      {{file(general, ""), "ends before the line of sizes"},
       {file(general, "2 2\n"), ":2: expected the numbers of rows, columns, entries"},
       {file(general, "2 -2 1\n"), ":2: expected"},
       {file(general, "2 99999999999999999999 1\n"), ":2: expected"},
       {file(general, "2 2 2\n1 1 1\n"), ":3: the file is truncated: it ends after 1 of 2 entries"},
       {file(general, "2 2 1\n1 1 1\n2 2 1\n"), ":4: there are more entries than the 1"},
       {file(general, "2 2 1\n3 1 1\n"), ":3: the row index '3' is not a whole number from 1 to 2"},
       {file(general, "2 2 1\n1 0 1\n"), ":3: an index is 0"},
       {file(general, "2 2 1\n1 1\n"), ":3: expected 3 numbers"},
       {file(general, "2 2 1\n1 1 1 1\n"), ":3: expected 3 numbers"},
       {file(general, "2 2 1\n1 1 1,5\n"), ":3: '1,5' is not a number"},
       {file(general, "2 2 1\n1 1 NaN\n"), ":3: 'NaN' is not a finite number"},
       {file(general, "2 2 1\n1 1 -inf\n"), "not a finite number"},
       {file(general, "2 2 1\n1 1 1e999\n"), "not a finite number"},
       {file(general, "1 1 2\n1 1 1e308\n1 1 1e308\n"), "(1, 1) add up to infinity"},
       {file("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n"), "both (2, 1) and (1, 2)"},
       {file("coordinate real symmetric", "2 3 0\n"), "2 x 3 matrix is not square"},
       {file("coordinate real skew-symmetric", "2 2 1\n1 1 1\n"), "zeros on its diagonal"},
       {file("coordinate quaternion general", ""), ":1: the banner has 'quaternion'"},
       {file("array pattern general", ""), "cannot be a pattern"},
       {file("array real general", "2 2 3\n"), ":2: the line announces 3 values"},
       {file("array real general", "2 2\n1\n2\n3\n"), "ends after 3 of 4 values"},
       {file("array real symmetric", "2 2\n1\n2\n2\n4\n"), ":6: there are more values than the 3"}});
  CHECK_FAILS(InvalidInput, read_text("3 3 2\n1 1 1\n2 2 1\n", {}, "a.MTX"), "%%MatrixMarket");
}

TEST_CASE("a size costs nothing until the file backs it") {
  CHECK(read_text(file("coordinate real symmetric", "2147483647 2147483647 1\n2147483647 1 5\n"))(
            0, 2147483646) == 5.0);
  CHECK_FAILS(InvalidInput, read_text(file("coordinate real general", "2147483648 1 1\n1 1 5\n")),
              "at most 2147483647 rows");
  CHECK_FAILS(OutOfResources, read_text(file("array real general", "1000000 1000000\n1\n"), {1e9}),
              "needs 8 TB");
  CHECK_FAILS(OutOfResources,
              read_text(file("array real general", "9000000000000000000 9000000000000000000\n")),
              "does not fit");
  CHECK_FAILS(OutOfResources, read_text(file("coordinate real general", "2 2 9000000000000\n"), {1e9}),
              "does not fit");
}

TEST_CASE("public files with a symmetry equal their general forms, and all others are read", "[.data]") {
  int pairs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test_data() / "format")) {
    CAPTURE(entry.path());
    const Rows rows = rows_of(detail::read_matrix_file(entry.path()));
    CHECK_FALSE(rows.empty());
    const auto general = entry.path().parent_path() / (entry.path().stem().string() + "_general.mtx");
    if (!exists(general)) continue;
    CHECK(rows == rows_of(detail::read_matrix_file(general)));
    ++pairs;
  }
  CHECK(pairs > 0);
}

}  // namespace tegula::test
