// Harwell-Boeing, Rutherford-Boeing and INLA_DIST files.

#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

const Rows symmetric{{4, -1.5, 0}, {-1.5, 250, 0}, {0, 0, 1}};

std::string boeing(const std::string& shape, const std::string& formats, const std::string& lists,
                   const std::string& counts = "  3  1  1  1  0") {
  return "A title (with 3 3 3 in it)                                              KEY\n" + counts + '\n' +
         shape + '\n' + formats + '\n' + lists;
}

std::string with_values(const std::string& format, const std::string& values) {
  return boeing("RSA   3   3   4   0", "(4I2)  (4I2)  " + format, " 1 3 4 5\n 1 2 2 3\n" + values);
}

detail::FileMatrix read_inla(const std::string& contents, const std::string& name = "a") {
  return read_text(contents, {.role = detail::Role::square}, name);
}

}  // namespace

TEST_CASE("Harwell-Boeing's fields may abut, or ignore their widths") {
  check_reads(symmetric,
              {with_values("(4E10.3)", " 0.400E+01-0.150E+01 0.250E+03 0.100E+01\n"),
               with_values("(2D9.3)", "0.400D+01-.150D+01\n0.250D+030.100D+01\n"),
               with_values("(1P,2e10.2)", "  4.00E 00 -1.50E 00\r\n\r\n  2.50E 02  1.00E 00\r\n"),
               with_values("(3(1PES9.2))", "4.0000000000e0 -1.5e0 2.5e2\n1.0e0\n"),
               with_values("(1P4F8.1)", "    40.0   -15.0  2500.0    10.0\n"),
               boeing("rsa 3 3 4", "(2I1) (4I1) (4F5.0)", "13\n45\n1223\n    4 -1.5  250    1\n", "4 2 1 1"),
               boeing("RSA 3 3 4 0", "(4I2) (4I2) (4F6.1) (4F6.1)",
                      "F    1   0\n1 3 4 5\n1 2 2 3\n4. -1.5 250. 1.\n1. 2. 3.\n", "4 1 1 1 1")});
}

TEST_CASE("Harwell-Boeing's types") {
  using C = ComplexDouble;
  const auto of_type = [](const std::string& type, const std::string& values) {
    return boeing(type + " 2 2 2 0", "(3I2) (2I2) (4F4.0)", "1 3 3\n1 2\n" + values);
  };
  check_reads({{1, C(2, -3)}, {C(2, 3), 0}}, {of_type("CHA", "1 0 2 3\n")});
  check_reads({{1, C(2, 3)}, {C(2, 3), 0}}, {of_type("CSA", "1 0 2 3\n")});
  check_reads({{0, -2}, {2, 0}}, {of_type("RZA", "0 2\n")});
  check_reads({{1, 0}, {1, 0}}, {of_type("PUA", ""), of_type("RRA", "1 1\n"),
                                 boeing("iua 2 2 2 0", "(3I2) (2I2) (2I1)", "1 3 3\n1 2\n11\n")});
}

TEST_CASE("faults in a Harwell-Boeing file name their place") {
  const auto with_lists = [](const std::string& lists) {
    return boeing("RUA 2 2 2 0", "(3I2) (2I2) (2E8.1)", lists);
  };
  check_refuses({{with_lists("0 2 3\n"), "a:5: column pointer 1 is '0', but must be 1"},
                 {with_lists("1 4 3\n"), "column pointer 2 is '4', but must be from 1 to 3"},
                 {with_lists("1 2 2\n"), "column pointer 3 is '2', but must be 3"},
                 {with_lists("1 2 3 3\n"), "more column pointers"},
                 {with_lists("1 2 3\n1 3\n"), "a:6: the row index '3'"},
                 {with_lists("1 2 3\n1 2\n1.0\n"), "ends after 1 of 2 values"},
                 {with_lists("1 2 3\n1 2\n1.0 NaN\n"), "a:7: 'NaN' is not a finite"},
                 {with_lists("1 2 3\n1 2\n1.0 2\n"), "'2' has no decimal point"},
                 {with_lists("1 2 3\n1 2\n1.0 2.0\n3.0\n"), "a:8: there are more values than the 2"},
                 {boeing("RSE 2 2 2 4", "(3I2) (2I2) (2E8.1)", ""), "list of elements"},
                 {boeing("RSA 2 3 2 0", "(3I2) (2I2) (2E8.1)", ""), "not square"},
                 {boeing("RSA 2 2 2 0", "(3I2) (2I2)", ""), "a:4: expected 3 Fortran formats"},
                 {boeing("RSA 2 2 2 0", "(3I2) (2A2) (2E8.1)", ""), "'(2A2)' is not a Fortran format"}});
  CHECK_FAILS(OutOfResources, read_text(boeing("RSA 9 9 999999999999999999 0", "(3I2)", "")), "does not fit");
}

TEST_CASE("an INLA_DIST matrix that has only its lower triangle is symmetric") {
  for (const char* contents : {"3\n3\n4\n0\n1\n1\n2\n0\n2\n3\n4\n4\n-1.5\n250\n1\n",
                               "Q\r\n\r\n3 3 4\r\n0 1 1 2\r\n0 2 3 4\r\n4 -1.5 2.5D2 1\r\n",
                               "3 3 4 0 1 1 2 0 2 3 4 4 -1.5 250 1\n"}) {
    CAPTURE(contents);
    CHECK(rows_of(read_inla(contents)) == symmetric);
    CHECK_CONTAINS(read_inla(contents).notes.at(0), "taken as symmetric");
  }
  CHECK(rows_of(read_inla("2 2 2\n1 0\n0 1 2\n5 6\n")) == Rows{{0, 6}, {5, 0}});
  CHECK(rows_of(read_inla("2 1 1\n1\n0 1\n5\n", "a.dat")) == Rows{{0}, {5}});
}

TEST_CASE("tables and vectors of whole numbers are not taken for INLA_DIST's") {
  CHECK(rows_of(read_inla("3 3 1\n3 4 1\n1 1 5\n", "a.dat")) == Rows{{3, 3, 1}, {3, 4, 1}, {1, 1, 5}});
  CHECK(rows_of(read_inla("2\n2 1\n1 2\n", "a.dat")) == Rows{{2, 1}, {1, 2}});
  CHECK(read_text("1\n1\n1\n0\n0\n1\n5\n", {}, "y.dat").rows == 7);
}

TEST_CASE("faults in an INLA_DIST file name their place") {
  CHECK_FAILS(InvalidInput, read_inla("2 2 2\n0 2\n"),
              "a:2: the row index '2' is not a whole number from 0 to 1");
  CHECK_FAILS(InvalidInput, read_inla("2 2 2\n0 1\n0 3 2\n"), "a:3: column pointer 2 is '3'");
  CHECK_FAILS(InvalidInput, read_inla("2 2 2\n0 1\n0 1 2\n5\n"), "ends after 1 of 2 values");
  CHECK_FAILS(InvalidInput, read_inla("2 2 2\n0 1\n0 1 2\n5 6 7\n"), "more values than the 2");
}

TEST_CASE("a public matrix is the same in Harwell-Boeing and Matrix Market", "[.data]") {
  const auto rows = [](const char* name) {
    return rows_of(detail::read_matrix_file(test_data() / "matrices" / name));
  };
  CHECK((rows("west0479.rua") == rows("west0479.mtx")));
  CHECK(rows("qc324.cua")[0][0] == ComplexDouble(0.3907880596378435, -0.05085988217165716));
}

}  // namespace tegula::test
