// The CPU bodies against cases that can be checked by hand.

#include <numeric>

#include "codelets/dense/dense.hpp"
#include "codelets/dense/inversion.hpp"
#include "codelets/operations/entrywise.hpp"
#include "core/device/cpu.hpp"
#include "tests/support/catch.hpp"

namespace tegula::test {

using namespace detail;
using Values = std::vector<double>;

namespace {

template <class Parameter, class T>
Parameter two_rows(std::vector<T>& values) {
  return {{values.data(), 2, static_cast<int>(values.size() / 2), 2, {}}};
}

}  // namespace

TEST_CASE("potrf factors the triangle that it sees, and names a bad pivot") {
  Cpu cpu;
  Values failed(Pivots::doubles, 9);
  Values a{4, 2, 99, 10};
  Potrf<double>::run(cpu, two_rows<InOut<double>>(a), two_rows<Out<double>>(failed));
  CHECK(a == Values{2, 1, 99, 3});
  CHECK(failed[0] == 0);
  CHECK(std::abs(failed[1] - std::log(6)) < 1e-15);
  a = {4, 99, 2, 10};
  Potrf<double>::run(cpu, two_rows<InOut<double>>(a).seen(as_transpose), two_rows<Out<double>>(failed));
  CHECK(a == Values{2, 99, 1, 3});
  for (const double last : {1.0, 0.5, double{NAN}, double{INFINITY}}) {
    a = {4, 2, 99, last};
    Potrf<double>::run(cpu, two_rows<InOut<double>>(a), two_rows<Out<double>>(failed));
    CHECK(failed[0] == 2);
    CHECK(std::isnan(a[3]));
  }
}

TEST_CASE("trsm, herk, gemm and gemv on two rows") {
  Cpu cpu;
  Values l{2, 1, 99, 4};
  Values a{1, 3, 2, 4};
  Values b{2, 9, 4, 14};
  Trsm<double>::run(cpu, Side::left, Triangle::lower, two_rows<In<double>>(l), two_rows<InOut<double>>(b));
  CHECK(b == Values{1, 2, 2, 3});
  Values c{10, 20, 99, 30};
  Herk<double>::run(cpu, -1, two_rows<In<double>>(a), 1, two_rows<InOut<double>>(c));
  CHECK(c == Values{5, 9, 99, 5});
  c = {1, 1, 1, 1};
  Gemm<double>::run(cpu, 2, two_rows<In<double>>(a), two_rows<In<double>>(b), -1,
                    two_rows<InOut<double>>(c).seen(as_transpose));
  CHECK(c == Values{9, 15, 21, 35});
  Values x{1, -1};
  Values y{NAN, NAN};
  Gemv<double>::run(cpu, 1, two_rows<In<double>>(a).seen(as_transpose), two_rows<In<double>>(x), 0,
                    two_rows<InOut<double>>(y));
  CHECK(y == Values{-2, -2});
}

TEST_CASE("trtri, trmm, hemm and her2k on two rows") {
  Cpu cpu;
  Values l{2, 1, 99, 4};
  Values a{1, 3, 2, 4};
  Values w(4, NAN);
  Trtri<double>::run(cpu, two_rows<In<double>>(l), two_rows<Out<double>>(w));
  CHECK(w == Values{0.5, -0.125, 0, 0.25});
  Values c(4, NAN);
  Trmm<double>::run(cpu, two_rows<In<double>>(a), two_rows<In<double>>(l), two_rows<Out<double>>(c));
  CHECK(c == Values{4, 10, 8, 16});
  Hemm<double>::run(cpu, -1, two_rows<In<double>>(l), two_rows<In<double>>(a), 1, two_rows<InOut<double>>(c));
  CHECK(c == Values{-1, -3, 0, -2});
  Her2k<double>::run(cpu, 0.5, two_rows<In<double>>(a), two_rows<In<double>>(c), two_rows<InOut<double>>(l));
  CHECK(l == Values{1, -4, 99, -13});
}

TEST_CASE("a Hermitian tile unfolds with conjugates and a real diagonal") {
  using T = ComplexDouble;
  Cpu cpu;
  std::vector<T> a{{1, 5}, {2, 3}, {NAN, NAN}, {4, 0}};
  std::vector<T> b(4, NAN);
  Unfold<T>::run(cpu, two_rows<In<T>>(a), {false, Triangle::lower, true}, two_rows<Out<T>>(b));
  CHECK(b == std::vector<T>{{1, 0}, {2, 3}, {2, -3}, {4, 0}});
}

TEST_CASE("a copy of a long band sets its entries, and nothing else in band storage") {
  constexpr Index rows = 5000;
  constexpr Index source_ld = 12;
  constexpr Index target_ld = 9;
  constexpr Index margin = 8;
  const Index columns = GENERATE(2, 100, 4998, 5000, 5001, 5020);
  const Diagonals only{GENERATE(0, -3), GENERATE(0, 1, 4)};
  Values source(2 * margin + rows + columns * source_ld);
  std::iota(source.begin(), source.end(), 1);
  Values target(2 * margin + rows + columns * target_ld);
  Values expected = target;
  for (Index j = 0; j < columns; ++j) {
    for (Index i = std::max<Index>(0, j + only.lowest); i < rows && i <= j + only.highest; ++i)
      expected[margin + i + j * target_ld] = source[margin + i + j * source_ld];
  }
  const auto matrix_in = [&](Values& storage, Index ld) {
    return RawBlock{column_of(storage).at(margin, 0), rows, columns, ld, sizeof(double), {}};
  };
  Cpu().copy(matrix_in(source, source_ld), matrix_in(target, target_ld), only);
  CHECK(target == expected);
}

}  // namespace tegula::test
