// Each run either fails with its cause or has the digits or the tolerance that it claims, and a well-posed
// one does not fail.

#include <fmt/format.h>

#include "tests/support/command.hpp"
#include "tests/support/drawn.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

using Words = std::vector<std::string>;

std::string file_of(const Dense& a, bool complex) {
  std::string text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                                 complex ? "complex" : "real", a.rows(), a.columns());
  for (const ComplexDouble entry : array_of<ComplexDouble>(a, a.rows()))
    text += complex ? fmt::format("{} {}\n", entry.real(), entry.imag()) : fmt::format("{}\n", entry.real());
  return text;
}

struct Claims {
  explicit Claims(unsigned seed) : system(seed), tile(std::to_string(7 + seed % 5 * 8)) {}

  [[nodiscard]] Outcome run(const char* command, Words words) const {
    words.insert(words.begin(), {command, matrix, "--json", "--tile", tile});
    if (words[0] == "solve") words.insert(words.end(), {"--rhs", sides, "-o", scratch.path("x.npy")});
    if (test_options().gpus > 0) words.insert(words.end(), {"--gpus", "1", "--cpus", "0"});
    return run_tegula(words);
  }

  [[nodiscard]] Dense answer() const {
    const detail::FileMatrix file = detail::read_matrix_file(scratch.path("x.npy"));
    Dense x(file.rows, file.columns);
    file.for_each_entry([&](Index i, Index j, ComplexDouble value) { x(i, j) = value; });
    return x;
  }

  void check_direct(const Words& words, double rounding) const {
    CAPTURE(words);
    const Outcome outcome = run("solve", words);
    if (system.singular) return check_failure(outcome, 1, "singular");
    if (outcome.status != 0 && std::max(system.condition, system.sensitivity) * rounding > 1e-3)
      return check_failure(outcome, 1, rounding > epsilon<double> ? "--precision mixed" : "precision");
    CAPTURE(outcome.out, outcome.err);
    CHECK(outcome.status == 0);
    if (outcome.status != 0) return;
    const int digits = nlohmann::json::parse(outcome.out)["digits"];
    CHECK(digits > 0);
    CHECK(system.error_of(answer()) <= std::pow(10.0, -digits));
    CHECK(digits >= -std::log10(system.sensitivity * rounding) - 3);
  }

  void check_iteration(const Words& words) const {
    CAPTURE(words);
    const Outcome outcome = run("solve", words);
    CAPTURE(outcome.err);
    if (outcome.status == 0) {
      CHECK(system.residual_of(answer()) <= 1.001e-8);
    } else {
      check_failure(outcome, 1, "");
      CHECK_FALSE((system.dominant && system.can_meet(1e-8)));
    }
  }

  void check_determinant() const {
    const Outcome outcome = run("logdet", {});
    if (system.singular) return check_failure(outcome, 1, "singular");
    CAPTURE(outcome.err);
    CHECK(outcome.status == 0);
    if (outcome.status != 0) return;
    CHECK(std::abs(outcome.json()["logdet"].get<double>() - system.log_determinant) <=
          1e-14 * (10 * system.condition + std::abs(system.log_determinant) + 1000));
  }

  DrawnSystem system;
  std::string tile;
  Scratch scratch;
  std::string matrix = scratch.write("a.mtx", file_of(system.a, system.complex));
  std::string sides = scratch.write("b.mtx", file_of(system.b, system.complex));
};

}  // namespace

TEST_CASE("every method and precision keeps its claims on badly scaled and singular systems", "[.claims]") {
  for (const unsigned seed : seeds(30)) {
    const Claims claims(seed);
    const DrawnSystem& system = claims.system;
    CAPTURE(seed, system.description, system.condition, system.sensitivity);
    claims.check_direct({}, epsilon<double>);
    claims.check_direct({"--precision", "mixed"}, epsilon<double>);
    claims.check_direct({"--precision", "single"}, epsilon<float>);
    claims.check_direct(system.hermitian && seed % 2 == 0 ? Words{"--method", "ldl"}
                        : seed % 3 == 0                   ? Words{"--method", "lu", "--ordering", "rcm"}
                                                          : Words{"--method", "lu", "--no-pivoting"},
                        epsilon<double>);
    claims.check_determinant();
    if (system.singular) check_failure(claims.run("inverse", {"--entries", "diagonal"}), 1, "singular");
    const std::string preconditioner = seed % 4 == 0 ? "block-jacobi" : "jacobi";
    for (const std::string method : {"cg", "gmres", "bicgstab"}) {
      if (method != "cg" || system.hermitian)
        claims.check_iteration({"--method", method, "--preconditioner", preconditioner, "--restart", "50",
                                "--max-iterations", "400"});
    }
  }
}

}  // namespace tegula::test
