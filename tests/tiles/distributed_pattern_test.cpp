// Matrices of which each rank gives, and works on, only a part.

#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/listed.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

/// Of three ranks or more, the last gets nothing.
struct OwnPart {
  explicit OwnPart(const Listed<ComplexDouble>& whole) : list(whole.m, whole.n) {
    const Runtime& runtime = shared_runtime();
    const std::size_t takers = runtime.ranks() - (runtime.ranks() > 2 ? 1 : 0);
    for (std::size_t k = runtime.rank(); k < whole.values.size() && std::cmp_less(runtime.rank(), takers);
         k += takers)
      list.append(whole.rows[k], whole.columns[k], whole.values[k]);
  }
  [[nodiscard]] SparsePattern pattern() const {
    SparsePattern distributed = list.pattern();
    distributed.dealt = true;
    return distributed;
  }

  Listed<ComplexDouble> list;
};

}  // namespace

TEST_CASE(
    "a list that is distributed over the ranks is factored, and each gets its own entries of the inverse") {
  const Structure structure =
      GENERATE(Structure::hermitian_lower, Structure::hermitian_upper, Structure::general);
  const Dense a = shuffled(shaped(70, with_arrow(band_shape(4), 68), true, 1), 2);
  const OwnPart own(Listed<ComplexDouble>(a).scrambled(3));
  const SparseAnalysis analysis(shared_runtime(), own.pattern(), {structure, 8});
  Cholesky<ComplexDouble> factor = cholesky(TileMatrix<ComplexDouble>::sparse(analysis, own.list.values));
  CHECK(std::abs(factor.log_determinant().get() / log_determinant_of(a) - 1) < 1e-14);

  const Dense inverse = inverse_of(a);
  std::vector<ComplexDouble> expected;
  for (std::size_t k = 0; k < own.list.rows.size(); ++k)
    expected.push_back(rounded<ComplexDouble>(inverse(own.list.rows[k], own.list.columns[k])));
  const std::vector<ComplexDouble> found = selected_inverse(std::move(factor)).entries(own.pattern());
  CHECK(distance(found, expected) <= 1e-14);
}

TEST_CASE("a list that is distributed over the ranks makes an ELL matrix, and adds to its values") {
  const Listed<ComplexDouble> whole(
      sparse_matrix(90, 75, true, [](Index i, Index j) { return (i * j + i) % 7 == 0; }));
  const OwnPart own(whole.scrambled(4));
  EllMatrix<ComplexDouble> a(shared_runtime(), own.pattern(), own.list.values.data(), 16);
  CHECK(a.entries() == std::ssize(whole.values));
  a.add(own.pattern(), own.list.values.data());
  const Dense x = random_matrix(75, 1, true, 5);
  auto y = a.zeros(90, 1);
  multiply(0.5, a, tiled<ComplexDouble>(shared_runtime(), x, {}), 0, y);
  CHECK(distance(dense_of(y), whole * x) <= 1e-14);
}

TEST_CASE("a fault in one rank's part of a list is reported on all") {
  OwnPart own(Listed<ComplexDouble>(shaped(20, band_shape(1), true, 1)));
  const bool last = shared_runtime().rank() == shared_runtime().ranks() - 1;
  if (last) own.list.append(2, 17, 1);
  CHECK_FAILS(InvalidInput, SparseAnalysis(shared_runtime(), own.pattern()),
              "at (3, 18), outside the triangle");
  if (last) own.list.append(20, 0, 1);
  CHECK_FAILS(InvalidInput, SparseAnalysis(shared_runtime(), own.pattern()),
              "is 20, but must be from 0 to 19");
  CHECK_FAILS(InvalidInput, EllMatrix<ComplexDouble>(shared_runtime(), own.pattern(), own.list.values.data()),
              "is 20, but must be from 0 to 19");
  if (shared_runtime().ranks() == 1) return;
  own.list.m += last ? 1 : 0;
  CHECK_FAILS(InvalidInput, SparseAnalysis(shared_runtime(), own.pattern()), "patterns differ in size");
}

TEST_CASE("ranks work on their runs of a dissected band at once, and send only what meets a separator") {
  constexpr Index n = 1200;
  constexpr Index width = 6;
  Runtime& runtime = shared_runtime();
  detail::Context& context = *detail::Internals::context(runtime);
  std::vector<double> band((width + 1) * n);
  for (Index k = 0; k < std::ssize(band); ++k) band[k] = k % (width + 1) == 0 ? 2 * width + 1 : 1;
  const auto factor = [&](Ordering ordering) {
    const Index sent = context.sent_bytes();
    const double flops = context.workers().executed().flops;
    const double logarithm =
        log_determinant(TileMatrix<double>::band(runtime, band.data(), n, width, width + 1,
                                                 {Structure::hermitian_lower, width}, ordering))
            .get();
    return std::tuple{logarithm, context.communicator().total(context.sent_bytes() - sent),
                      context.workers().executed().flops - flops};
  };
  const auto [expected, sent_in_order, flops_in_order] = factor(Ordering::natural);
  const auto [found, sent, flops] = factor(Ordering::dissection);
  CHECK(std::abs(found / expected - 1) < 1e-13);
  // With each tile go the rows of the random vectors that look for singularity.
  constexpr Index probes = 16;
  CHECK(sent <= Index{3} * (runtime.ranks() - 1) * width * (width + probes) * Index{sizeof(double)});
  CHECK(10 * sent <= sent_in_order);
  CHECK(flops > 0.3 * n * width * width);
}

}  // namespace tegula::test
