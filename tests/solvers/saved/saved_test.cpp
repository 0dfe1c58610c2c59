// Saved factors: those of each method, those of earlier releases, and damaged ones.

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <random>

#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {
namespace {

/// A path that all ranks have.
class SharedPath {
 public:
  SharedPath() {
    const detail::Communicator& ranks = detail::Internals::context(shared_runtime())->communicator();
    std::vector<char> letters(256);
    if (ranks.rank() == 0) scratch_.path("a.factor").copy(letters.data(), letters.size() - 1);
    ranks.merge(letters);
    path = letters.data();
  }

  std::string path;

 private:
  Scratch scratch_;
};

enum class Holding { by_columns, by_rows, upper, band, list };

struct SavedKind {
  const char* name;
  Holding holding;
  SolveOptions options;
};

const std::array<SavedKind, 19> saved_kinds{{
    {"small-cholesky", Holding::by_rows, {.method = Method::cholesky}},
    {"small-lu", Holding::by_columns, {.method = Method::lu}},
    {"cholesky", Holding::by_rows, {.method = Method::cholesky, .sparse = false, .tile = 4}},
    {"triangle", Holding::upper, {.method = Method::cholesky, .sparse = false, .tile = 4}},
    {"ldl", Holding::by_rows, {.method = Method::ldl, .sparse = false, .tile = 4}},
    {"lu", Holding::by_rows, {.method = Method::lu, .sparse = false, .tile = 4}},
    {"band-cholesky",
     Holding::band,
     {.method = Method::cholesky, .ordering = Ordering::both_ends, .tile = 2}},
    {"band-lu", Holding::band, {.method = Method::lu, .tile = 2}},
    {"sparse-cholesky", Holding::list, {.method = Method::cholesky, .ordering = Ordering::amd, .tile = 2}},
    {"unpivoted-lu",
     Holding::list,
     {.method = Method::lu, .pivoting = Pivoting::none, .ordering = Ordering::rcm, .tile = 2}},
    {"mixed-cholesky",
     Holding::by_rows,
     {.method = Method::cholesky, .precision = Precision::mixed, .sparse = false, .tile = 4}},
    {"mixed-lu",
     Holding::list,
     {.method = Method::lu, .precision = Precision::mixed, .ordering = Ordering::rcm, .tile = 2}},
    {"single-cholesky",
     Holding::list,
     {.method = Method::cholesky,
      .precision = Precision::single,
      .ordering = Ordering::both_ends,
      .tile = 2}},
    {"fronts", Holding::list, {.method = Method::cholesky, .ordering = Ordering::nested, .tile = 2}},
    {"narrow-band", Holding::band, {.method = Method::cholesky}},
    {"ldl-fronts", Holding::list, {.method = Method::ldl, .ordering = Ordering::nested, .tile = 2}},
    {"lu-fronts", Holding::list, {.method = Method::lu}},
    {"mixed-fronts", Holding::list, {.method = Method::cholesky, .precision = Precision::mixed}},
    {"single-lu-fronts", Holding::list, {.method = Method::lu, .precision = Precision::single}},
}};

// Tridiagonal. The files of earlier releases hold these, so they must never change.
Dense matrix_for(const SavedKind& kind, Index n, bool complex) {
  const Method method = kind.options.method;
  const bool exchanges = method == Method::lu && kind.options.pivoting == Pivoting::partial;
  Dense a(n, n);
  for (Index i = 0; i < n; ++i) {
    a(i, i) = exchanges                             ? 0.5L
              : method == Method::ldl && i % 2 == 1 ? -5
                                                    : 5 + static_cast<long double>(i % 7);
    if (i == 0) continue;
    a(i, i - 1) = {2, complex ? 0.5L : 0};
    a(i - 1, i) = method == Method::lu ? Exact(-1.75, complex ? 0.25L : 0) : std::conj(a(i, i - 1));
  }
  return a;
}

template <class T>
void save_as(const SavedKind& kind, const Dense& a, const std::string& path) {
  const Index n = a.rows();
  const Structure structure =
      kind.holding == Holding::upper ? Structure::hermitian_upper : Structure::general;
  const std::vector<T> array =
      array_of<T>(kind.holding == Holding::by_rows ? applied(Op::transpose, a) : a, n, structure, NAN);
  std::vector<T> band(3 * n);
  const Coordinates places(a, structure);
  const std::vector<T> values = places.values_in<T>(a);
  for (Index k = 1; k + 1 < 3 * n; ++k) band[k] = rounded<T>(a(k / 3 + k % 3 - 1, k / 3));
  Solver<T>(kind.holding == Holding::band ? Matrix<T>::band(band.data(), n, 1, 1, 3)
            : kind.holding == Holding::list
                ? Matrix<T>::sparse(places.pattern(), values.data())
                : Matrix<T>::dense(
                      array.data(), n,
                      kind.holding == Holding::by_rows ? MemoryOrder::by_rows : MemoryOrder::by_columns, n,
                      structure),
            kind.options)
      .save(path);
}

// A factor that was loaded wrongly would be refined or replaced, so this also sees that neither happens.
template <class T>
void check_loaded(const SavedKind& kind, const Dense& a, const std::string& path) {
  const Index n = a.rows();
  const Precision precision = std::max(kind.options.precision, Precision::full);
  Solver<T> solver = Solver<T>::load(path);
  const Dense b = random_matrix(n, 2, complex_type<T>, 1);
  for (const Op op : {Op::none, Op::transpose}) {
    std::vector<T> x;
    const Report report = solver.solve(array_of<T>(b, n), x, op);
    CHECK(backward_error_of(applied(op, a), dense_of(x, n, 2, n), b) <=
          (precision == Precision::single ? 1e-5 : error_bound<T>));
    CHECK((report.reason == "as saved" && report.method == kind.options.method &&
           report.precision == precision));
    CHECK((report.refinement_steps == 0 && report.stage_seconds.factor == 0 && report.digits > 1));
    if (report.mixed) CHECK((report.mixed->fallback == Fallback::none && report.mixed->iterations <= 10));
  }
  const Eliminated right(a);
  CHECK(std::abs(solver.log_determinant() - right.log_determinant()) <=
        static_cast<double>(n) * error_bound<T>);
  CHECK(std::abs(Exact(solver.sign()) - right.sign()) <= static_cast<double>(n) * error_bound<T>);
  const Dense inverse = right.inverse();
  // Cholesky's takes the factor's place, which is then loaded again.
  for (int time = 0; time < 2; ++time)
    CHECK(std::abs(Exact(solver.inverse_diagonal()[n - 2]) - inverse(n - 2, n - 2)) <= 100 * error_bound<T>);
  CHECK((solver.report().reason == "as saved") == (precision == Precision::full));
}

std::string kept_file(const SavedKind& kind) {
  return fmt::format(TEGULA_TESTS "/release/factors/{}-1.factor", kind.name);
}

constexpr Index kept_order = 10;

// With checksums that fit, as if it had been written so.
std::string resealed(std::string file) {
  const auto set = [&](std::size_t place, std::size_t first, std::size_t end) {
    const auto checksum =
        static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(&file[first]), end - first));
    std::memcpy(&file[place], &checksum, sizeof checksum);
  };
  std::size_t index = 0;
  std::memcpy(&index, &file[24], sizeof index);
  set(20, 64, index);
  set(40, index, file.size());
  set(60, 0, 60);
  return file;
}

}  // namespace

TEMPLATE_TEST_CASE("a factor of each kind is saved and loaded", "", float, ComplexDouble) {
  using T = TestType;
  const SharedPath shared;
  for (const SavedKind& kind : saved_kinds) {
    if (!DoubleScalar<T> && kind.options.precision > Precision::full) continue;
    CAPTURE(kind.name);
    const Dense a = matrix_for(kind, 13, complex_type<T>);
    save_as<T>(kind, a, shared.path);
    check_loaded<T>(kind, a, shared.path);
  }
}

TEST_CASE("a factor whose tiles are on a GPU is saved and loaded", "[.gpu]") {
  const SharedPath shared;
  for (SavedKind kind :
       {saved_kinds[2], saved_kinds[3], saved_kinds[5], saved_kinds[10], saved_kinds[13], saved_kinds[16]}) {
    CAPTURE(kind.name);
    kind.options.tile = 520;
    constexpr Index n = 1100;
    const Dense a = matrix_for(kind, n, true);
    save_as<ComplexDouble>(kind, a, shared.path);
    const Dense b = random_matrix(n, 1, true, 1);
    std::vector<ComplexDouble> x;
    const Report report = Solver<ComplexDouble>::load(shared.path).solve(array_of<ComplexDouble>(b, n), x);
    CHECK(backward_error_of(a, dense_of(x, n, 1, n), b) <= 1e-14);
    CHECK((report.reason == "as saved" && report.refinement_steps == 0 &&
           report.mixed.value_or(Refinement{}).iterations <= 10));
  }
}

TEST_CASE("factors of format 1 open whole") {
  shared_runtime();
  for (const SavedKind& kind : saved_kinds) {
    CAPTURE(kind.name);
    check_loaded<double>(kind, matrix_for(kind, kept_order, false), kept_file(kind));
  }
}

TEST_CASE("write the factors that a new format is to keep", "[.keep]") {
  shared_runtime();
  for (const SavedKind& kind : saved_kinds) {
    if (!std::filesystem::exists(kept_file(kind)))
      save_as<double>(kind, matrix_for(kind, kept_order, false), kept_file(kind));
    CHECK(saved_factor_at(kept_file(kind)).value_or(SavedFactor{}).n == kept_order);
  }
}

TEST_CASE("what cannot be saved or loaded is refused") {
  const SharedPath shared;
  const std::array a{4.0, 1.0, 1.0, 3.0};
  const auto matrix = Matrix<double>::dense(a.data(), 2);
  CHECK_FAILS(InvalidInput, Solver<double>(matrix, {.method = Method::cg}).save(shared.path),
              "CG only solves");
  Solver<double> solver(matrix);
  CHECK_FAILS(InvalidInput, solver.save(shared.path + ".gz"), "plain file");
  CHECK_FAILS(InvalidInput, solver.save(shared.path + "/none"), "cannot write");
  solver.save(shared.path);
  CHECK_FAILS(InvalidInput, Solver<float>::load(shared.path), "is of float64, and not of float32");
  CHECK_FAILS(InvalidInput, Solver<double>::load(shared.path).refactor(a.data()), "make a new one");
  CHECK_FAILS(InvalidInput, Solver<double>::load(sample_file("A.csv")), "A.csv: this is not a saved factor");
  solver.release_matrix();
  CHECK_FAILS(InvalidInput, solver.save(shared.path), "released its matrix");
  Solver<double>(Matrix<double>::dense(a.data(), 0)).save(shared.path);
  CHECK(Solver<double>::load(shared.path).log_determinant() == 0);
}

TEST_CASE("a truncated, damaged or newer factor is refused by name") {
  shared_runtime();
  const Scratch scratch;
  const auto load = [&](const std::string& contents) {
    return Solver<double>::load(scratch.write("a.factor", contents));
  };
  const std::string whole = contents_of(kept_file(saved_kinds[7]));
  for (std::size_t k = 16; k < whole.size(); k += k < 64 ? 4 : 97) {
    CAPTURE(k);
    CHECK_FAILS(InvalidInput, load(whole.substr(0, k)), "a.factor: the saved factor is truncated");
    std::string damaged = whole;
    damaged[k] ^= 1;
    CHECK_FAILS(InvalidInput, load(damaged), "a.factor: the saved factor is damaged");
  }
  std::string newer = whole;
  newer[16] = 2;
  CHECK_FAILS(InvalidInput, load(resealed(newer)), "a newer Tegula, in format 2");
}

// TEGULA_STRESS_RUNS asks for more rounds.
TEST_CASE("a factor with a wrong size or index, and right checksums, is refused or gives an answer",
          "[fuzz]") {
  if (shared_runtime().ranks() > 1) return;
  const char* asked = std::getenv("TEGULA_STRESS_RUNS");
  const Index rounds = asked == nullptr ? 150 : parse_index(asked).value_or(0);
  std::mt19937 random(1);
  const Scratch scratch;
  Index refused = 0;
  for (Index round = 0; round < rounds; ++round) {
    std::string contents = contents_of(kept_file(saved_kinds.at(round % saved_kinds.size())));
    const std::size_t place = 64 + random() % (contents.size() - 64);
    const std::array<char, 4> others{static_cast<char>(contents[place] + 1),
                                     static_cast<char>(contents[place] - 1), 0, static_cast<char>(random())};
    contents[place] = others.at(random() % others.size());
    CAPTURE(round, place);
    try {
      Solver<double> solver = Solver<double>::load(scratch.write("a.factor", resealed(contents)));
      std::vector<double> x;
      const int digits = solver.solve_for_ones(x).digits.value_or(0);
      const std::vector<double> diagonal = solver.inverse_diagonal();
      CHECK((std::abs(x[0] - 1) <= std::pow(10, -digits) && std::ssize(diagonal) == kept_order));
    } catch (const InvalidInput&) {
      ++refused;
    } catch (const NumericalFailure&) {
      ++refused;
    }
  }
  CHECK((refused > rounds / 10 && refused < rounds));
}

}  // namespace tegula::test
