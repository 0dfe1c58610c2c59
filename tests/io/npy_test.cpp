#include <numeric>

#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

template <class T>
std::string array(const std::string& type, const std::string& shape, const std::vector<T>& values,
                  const std::string& fortran = "False") {
  return npy_of("{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n",
                values);
}

}  // namespace

TEST_CASE("one array in NumPy's orders and types") {
  const std::string plain = array<double>("<f8", "(2, 3)", {1, 2, 3, 4, 5, 6});
  check_reads({{1, 2, 3}, {4, 5, 6}},
              {plain, gzipped(plain),
               plain.substr(0, 6) + '\2' + plain.substr(7, 3) + std::string(2, '\0') + plain.substr(10),
               array<double>("<f8", "(2, 3)", {1, 4, 2, 5, 3, 6}, "True"),
               array<float>("<f4", "(2L, 3L)", {1, 2, 3, 4, 5, 6}),
               array<std::uint16_t>("<f2", "(2, 3)", {0x3C00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600}),
               array<std::int64_t>("<i8", "(2, 3)", {1, 2, 3, 4, 5, 6}),
               array<std::uint8_t>("|u1", "(2, 3)", {1, 2, 3, 4, 5, 6}),
               array<std::uint8_t>(">i2", "(2, 3)", {0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6}),
               array<ComplexFloat>("<c8", "(2, 3)", {1, 2, 3, 4, 5, 6})});
  check_reads({{ComplexDouble(1, 2)}, {-3}}, {array<double>("<c16", "(2,)", {1, 2, -3, 0})});
  check_reads({{-7}}, {array<std::int32_t>("<i4", "()", {-7})});
  check_reads({{-0x1p-24}}, {array<std::uint16_t>("<f2", "(1,)", {0x8001})});
}

TEST_CASE("an array that stays in its file gives the blocks that a loaded one does") {
  constexpr Index n = 150;
  std::vector<float> values(2 * n * n);
  std::iota(values.begin(), values.end(), 0);
  const std::string contents = array("<c8", "(150, 150)", values, GENERATE("True", "False"));
  const detail::FileMatrix stored = read_text(contents, {.largest_loaded = 0});
  REQUIRE(stored.values.empty());
  std::vector<ComplexDouble> found(n * n);
  std::vector<ComplexDouble> expected(n * n);
  stored.copy_block(3, 7, 140, 70, found.data(), n);
  read_text(contents).copy_block(3, 7, 140, 70, expected.data(), n);
  CHECK(found == expected);
  CHECK(read_text(gzipped(contents), {.largest_loaded = 0}).values.size() == values.size());
}

TEST_CASE("faults in a .npy file") {
  const std::string whole = array<double>("<f8", "(2,)", {1, 2});
  check_refuses(
      {{whole.substr(0, 7), "truncated"},
       {whole.substr(0, 30), "truncated"},
       {whole.substr(0, whole.size() - 1), "truncated"},
       {whole + "x", "more data"},
       {array<double>("<f8", "(2, 2)", {1, 2, NAN, 4}), "row 2, column 1 is not a finite"},
       {array<double>("<f8", "(2, 2)", {1, 2, INFINITY, 4}, "True"), "row 1, column 2 is not a finite"},
       {array<double>("<f8", "(1, 1, 1)", {1}), "3 dimensions"},
       {array<double>("<f8", "(-1,)", {1}), "not a list of sizes"},
       {array<double>("|O", "(1,)", {1}), "Python objects"},
       {npy_of<double>("{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,), }", {1}),
        "plain array"}});
  CHECK_FAILS(OutOfResources, read_text(array<double>("<f8", "(1000000, 1000000)", {1}), {1e9}),
              "needs 8 TB");
}

}  // namespace tegula::test
