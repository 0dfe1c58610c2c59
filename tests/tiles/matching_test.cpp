#include "tiles/graph/matching.hpp"

#include <numeric>
#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/drawn.hpp"

namespace tegula::test {
namespace {

using detail::Magnitudes;
using detail::Matching;
using detail::Order;

Magnitudes magnitudes_of(const std::vector<std::vector<float>>& columns) {
  Magnitudes a;
  for (const std::vector<float>& column : columns) {
    a.rows.resize(a.rows.size() + column.size());
    std::iota(a.rows.end() - std::ssize(column), a.rows.end(), 0);
    a.logarithms.insert(a.logarithms.end(), column.begin(), column.end());
    a.starts.push_back(std::ssize(a.rows));
  }
  return a;
}

Matching unscaled(Order rows) {
  const std::vector<double> none(rows.size());
  return {std::move(rows), {none, none}};
}

}  // namespace

TEST_CASE("a matching has nearly the greatest product, and its weights show that") {
  Index singular = 0;
  for (const unsigned seed : seeds(300)) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto n = static_cast<int>(1 + random() % 7);
    std::vector columns(n, std::vector<float>(n));
    for (std::vector<float>& column : columns) {
      for (float& logarithm : column)
        logarithm = random() % 2 == 0 ? -HUGE_VALF : static_cast<float>(random() % 4000) - 2000;
    }
    const auto product_of = [&](const Order& rows) {
      double sum = 0;
      for (int j = 0; j < n; ++j) sum += columns[j][rows[j]];
      return sum;
    };
    Order rows(n);
    std::iota(rows.begin(), rows.end(), 0);
    double best = product_of(rows);
    while (std::ranges::next_permutation(rows).found) best = std::max(best, product_of(rows));
    if (std::isinf(best)) {
      CHECK_FAILS(NumericalFailure, best_matching(magnitudes_of(columns), unscaled(rows)),
                  "structurally singular");
      ++singular;
      continue;
    }
    const Matching found = best_matching(magnitudes_of(columns), unscaled(rows));
    CHECK(std::ranges::is_permutation(found.rows, rows));
    CHECK(product_of(found.rows) >= best - 3 * n);
    for (int k = 0; k < n * n; ++k) {
      const double scaled = columns[k / n][k % n] + found.gains.rows[k % n] + found.gains.columns[k / n];
      CHECK((scaled <= 3.001 && (found.rows[k / n] != k % n || scaled >= -3.001)));
    }
  }
  CHECK((singular > 30 && singular < 270));
}

TEST_CASE("a matching stays until another is far better") {
  const auto rows_for = [](float beside) {
    return best_matching(magnitudes_of({{0, beside}, {beside, 0}}), unscaled({0, 1})).rows;
  };
  CHECK(rows_for(2) == Order{0, 1});
  CHECK(rows_for(10) == Order{1, 0});
}

TEST_CASE("a cycle of a matching gives pairs, and leaves the best diagonal entry single") {
  constexpr float zero = -HUGE_VALF;
  const Magnitudes a = magnitudes_of({{zero, 0, 0}, {0, -1, 0}, {0, 0, -5}});
  CHECK(partners_in(a, unscaled({1, 2, 0})) == Order{2, 1, 0});
  CHECK((!detail::is_odd({1, 2, 0}) && detail::is_odd({0, 2, 1})));
}

}  // namespace tegula::test
