// The CUDA bodies of LU and LDL, against their CPU bodies.

#include <numeric>

#include "codelets/dense/pivoting.hpp"
#include "codelets/dense/unpivoted.hpp"
#include "codelets/operations/entrywise.hpp"
#include "codelets/precision/conversion.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/general.hpp"
#include "tests/support/twin.hpp"

namespace tegula::test {
namespace {

// Each column has one entry far larger than the rest, in a random row, so rounding cannot change a pivot.
template <class T>
std::vector<Twin<T>> panel_with_clear_pivots(const std::vector<Index>& heights, Index columns) {
  const Index rows = std::reduce(heights.begin(), heights.end());
  std::vector<Twin<T>> tiles;
  for (Index top = 0; const Index height : heights) {
    Dense tile = random<T>(height, columns, top);
    for (Index j = 0; j < std::min(rows, columns); ++j) {
      if (const Index i = (j * 7919 + 5) % rows - top; i >= 0 && i < height)
        tile(i, j) += j % 2 == 0 ? 60 : -60;
    }
    tiles.emplace_back(tile);
    top += height;
  }
  return tiles;
}

}  // namespace

TEMPLATE_TEST_CASE("getrf and laswp on the GPU", "[.bodies]", float, double, ComplexFloat, ComplexDouble) {
  using T = TestType;
  using Sizes = std::pair<std::vector<Index>, Index>;
  // The last has more rows than a GPU has threads for.
  const Sizes shape = GENERATE(Sizes{{1}, 1}, Sizes{{45}, 45}, Sizes{{37}, 70}, Sizes{{100, 900, 131}, 100},
                               Sizes{{3, 150'000}, 3});
  CAPTURE(shape);
  std::vector<Twin<T>> a = panel_with_clear_pivots<T>(shape.first, shape.second);
  std::vector<Twin<T>> forwards = panel_with_clear_pivots<T>(shape.first, shape.second == 3 ? 1 : 77);
  std::vector<Twin<T>> backwards = panel_with_clear_pivots<T>(shape.first, 1);
  Twin<double> swaps(Dense(std::min(shape.first[0], shape.second), 1));
  Twin<double> pivots(Dense(Pivots::doubles, 1));
  on_both([&](auto& device) {
    Getrf<T>::run(device, blocks_on<InOut<T>>(device, a), swaps.on<Out<double>>(device),
                  pivots.on<Out<double>>(device));
    Laswp<T>::run(device, swaps.on<In<double>>(device), Direction::forwards,
                  blocks_on<InOut<T>>(device, forwards));
    Laswp<T>::run(device, swaps.on<In<double>>(device), Direction::backwards,
                  blocks_on<InOut<T>>(device, backwards));
  });
  CHECK(swaps.difference() == 0);
  CHECK(pivots.difference() < tolerance<T>);
  for (std::size_t k = 0; k < a.size(); ++k) {
    CHECK(a[k].difference() < tolerance<T>);
    CHECK(forwards[k].difference() + backwards[k].difference() == 0);
  }
}

TEMPLATE_TEST_CASE("getrf on the GPU takes the first of equal pivots, and passes a zero one", "[.bodies]",
                   double, ComplexFloat) {
  using T = TestType;
  Dense matrix(1200, 40);
  for (Index j = 0; j < 40; ++j) {
    if (j != 34) matrix(1199 - j, j) = matrix(600 + j, j) = j % 2 == 0 ? 2 : -2;
  }
  std::array a{Twin<T>(matrix)};
  Twin<double> swaps(Dense(40, 1));
  Twin<double> pivots(Dense(Pivots::doubles, 1));
  on_both([&](auto& device) {
    Getrf<T>::run(device, blocks_on<InOut<T>>(device, a), swaps.on<Out<double>>(device),
                  pivots.on<Out<double>>(device));
  });
  CHECK(swaps.difference() + a[0].difference() == 0);
  CHECK(pivots.first_entries() == std::pair{35.0, 35.0});
}

TEMPLATE_TEST_CASE("LU and LDL without pivoting on the GPU", "[.bodies]", float, double, ComplexFloat,
                   ComplexDouble) {
  using T = TestType;
  const Index n = GENERATE(1, 110);
  const auto [op, symmetry] = GENERATE(std::pair{Op::none, as_transpose}, std::pair{Op::none, as_adjoint<T>},
                                       std::pair{Op::adjoint, as_adjoint<T>});
  const Dense matrix = indefinite(n, band_shape(n), complex_type<T>, 1);
  Twin<T> general(combined(2, matrix, 1, random<T>(n, n, 2)), op);
  Twin<T> symmetric(matrix, op);
  Twin<T> b(random<T>(n, 3, 3));
  std::array pivots{Twin<double>(Dense(Pivots::doubles, 1)), Twin<double>(Dense(Pivots::doubles, 1))};
  on_both([&, symmetry = symmetry](auto& device) {
    UnpivotedGetrf<T>::run(device, general.template on<InOut<T>>(device), pivots[0].on<Out<double>>(device));
    LdlFactor<T>::run(device, symmetry, symmetric.template on<InOut<T>>(device),
                      pivots[1].on<Out<double>>(device));
    Trsm<T>::run(device, Side::left, unit_lower, general.template on<In<T>>(device),
                 b.template on<InOut<T>>(device));
    Conjugate<T>::run(device, b.template on<InOut<T>>(device));
    Divide<T>::run(device, general.template on<In<T>>(device), b.template on<InOut<T>>(device));
  });
  for (const Twin<T>* result : {&general, &symmetric, &b}) CHECK(result->difference() < tolerance<T>);
  CHECK(pivots[0].first_entries() == std::pair{0.0, 0.0});
  CHECK(pivots[1].first_entries() == std::pair{0.0, 0.0});
}

TEMPLATE_TEST_CASE("weights on the GPU", "[.bodies]", float, ComplexDouble) {
  using T = TestType;
  Twin<T> a(random<T>(300, 41, 1), GENERATE(Op::none, Op::adjoint));
  Twin<T> b(random<T>(300, 9, 2));
  Twin<T> rows(random<double>(300, 1, 3));
  Twin<T> columns(random<double>(41, 1, 4));
  Twin<double> norms(Dense(300, 1));
  on_both([&](auto& device) {
    const auto in = [&](Twin<T>& tile) { return tile.template on<In<T>>(device); };
    WeightedNorms<T>::run(device, Join::sum, in(rows), in(a), in(columns), norms.on<InOut<double>>(device));
    Weigh<T>::run(device, in(rows), b.template on<InOut<T>>(device));
  });
  CHECK(std::max(norms.difference(), b.difference()) < tolerance<T>);
}

}  // namespace tegula::test
