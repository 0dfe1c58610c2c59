// The library's checked calls either fail or give a right answer, and do not fail on a well-posed system.

#include "tests/support/drawn.hpp"
#include "tests/support/listed.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {
namespace {

template <class T>
struct LibraryClaims {
  const DrawnSystem& system;
  Index tile;

  [[nodiscard]] TileMatrix<T> cut(const Dense& a) const {
    return tiled<T>(shared_runtime(), a, {.tile = tile});
  }

  void check_refined(const char* call, const auto& solve) const {
    CAPTURE(call);
    TileMatrix<T> x = cut(system.b);
    const std::string failure = message_of<NumericalFailure>([&] { solve(x); });
    CAPTURE(failure);
    const bool solved = failure == "(nothing was thrown)";
    CHECK(solved == !system.singular);
    // A backward error of 1e-14, in a norm that may be n times that of the sensitivity.
    if (solved && !system.singular)
      CHECK(system.error_of(dense_of(x)) <= 1e-13 * std::max(system.condition, system.sensitivity));
  }

  void check_iteration(Krylov method, bool as_function, bool with_jacobi) const {
    CAPTURE(method, as_function, with_jacobi);
    const EllMatrix<T> a = Listed<T>(system.a).in_ell(32);
    const auto function = [&](const TileMatrix<T>& x, TileMatrix<T>& y) { multiply(1, a, x, 0, y); };
    TileMatrix<T> x = a.zeros(a.rows(), system.b.columns());
    try {
      iterate(method, as_function ? LinearOperator<T>(function) : LinearOperator<T>(a), x, cut(system.b),
              with_jacobi ? jacobi(a) : LinearOperator<T>(), {.max_iterations = 200, .restart = 50});
      // Random products can take a row for ten times smaller or larger than it is.
      CHECK(system.residual_of(dense_of(x)) <= (as_function ? 1e-7 : 1.001e-8));
    } catch (const NotConverged& stop) {
      INFO(stop.what());
      const bool is_in_range = system.description.find("extreme") == std::string::npos;
      CHECK_FALSE((system.dominant && with_jacobi && is_in_range && system.can_meet(1e-8)));
    }
  }

  void check_all(unsigned seed) const {
    check_refined("refine", [&](TileMatrix<T>& x) {
      const TileMatrix<T> a = cut(system.a);
      const auto factor = lu(a, equilibration(a));
      factor.solve(x);
      refine(a, factor, x, cut(system.b));
    });
    check_refined("mixed", [&](TileMatrix<T>& x) {
      (system.hermitian && (system.definite || system.singular) ? mixed_cholesky<T>
                                                                : mixed_lu<T>)(cut(system.a))
          .solve(x);
    });
    if (system.hermitian && system.singular)
      CHECK_THROWS_AS(log_determinant(cut(system.a)).get(), NumericalFailure);
    if (system.definite)
      CHECK(std::abs(log_determinant(cut(system.a)).get() - system.log_determinant) <
            1e-13 * (system.condition + 1e3));
    const Krylov method = system.definite && seed % 2 == 0 ? Krylov::cg
                          : seed % 3 == 0                  ? Krylov::gmres
                                                           : Krylov::bicgstab;
    if (system.dominant || system.definite) check_iteration(method, seed % 5 < 2, seed % 7 < 4);
  }
};

}  // namespace

TEST_CASE("refinement, mixed precision and iterations keep their claims on badly scaled and singular systems",
          "[.claims]") {
  for (const unsigned seed : seeds(250)) {
    const DrawnSystem system(seed);
    CAPTURE(seed, system.description, system.condition, system.sensitivity);
    const Index tile = 11 + seed % 3 * 15;
    system.complex ? LibraryClaims<ComplexDouble>{system, tile}.check_all(seed)
                   : LibraryClaims<double>{system, tile}.check_all(seed);
  }
}

}  // namespace tegula::test
