#include "core/base/internals.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/listed.hpp"
#include "tiles/ell/ell_storage.hpp"

namespace tegula::test {
namespace {

template <class T>
Dense times(const EllMatrix<T>& a, const Dense& x) {
  const std::vector<T> from = array_of<T>(x, x.rows());
  std::vector<T> to(a.rows() * x.columns(), std::numeric_limits<float>::quiet_NaN());
  auto y = a.view(to.data(), a.rows(), x.columns(), a.rows());
  multiply(1, a, a.view(from.data(), x.rows(), x.columns(), x.rows()), 0, y);
  y.wait();
  return dense_of(to, a.rows(), x.columns(), a.rows());
}

template <class T>
struct Pitched {
  explicit Pitched(const EllMatrix<T>& a)
      : values((a.rows() + 2) * (a.longest_row() + 1), 7), indices(values.size(), -7), lengths(a.rows()) {
    arrays = {a.rows(),      a.columns(),    a.longest_row() + 1, a.rows() + 2,
              values.data(), indices.data(), lengths.data(),      1};
    a.copy_to(arrays);
  }

  [[nodiscard]] Dense dense() const {
    Dense a(arrays.rows, arrays.columns);
    bool in_order = true;
    for (Index i = 0; i < arrays.rows; ++i) {
      for (Index k = 0; k < arrays.width; ++k) {
        const Index place = i + k * arrays.pitch;
        a(i, indices[place] - 1) += Exact(values[place]);
        in_order = in_order && (k >= lengths[i] ? values[place] == T{}
                                                : k == 0 || indices[place - arrays.pitch] < indices[place]);
      }
    }
    CHECK(in_order);
    return a;
  }

  std::vector<T> values;
  std::vector<std::int32_t> indices;
  std::vector<std::int32_t> lengths;
  PitchedEll<T> arrays;
};

// A band, with empty rows, scattered entries, and a row that is longer than any slice.
template <class T>
Dense uneven_matrix(Index rows, Index columns) {
  return sparse_matrix(rows, columns, complex_type<T>, [](Index i, Index j) {
    return i == 40 || (i % 17 != 3 && (std::abs(i - j) < 3 || (i * 31 + j * 7) % 97 == 0));
  });
}

}  // namespace

TEGULA_SCALAR_TEST("a sparse matrix multiplies, and gives back its entries and its diagonal") {
  using T = TestType;
  const auto [rows, columns, tile] =
      GENERATE(std::tuple{300, 300, 0}, std::tuple{300, 300, 70}, std::tuple{45, 280, 64},
               std::tuple{130, 33, 32}, std::tuple{1, 1, 0});
  CAPTURE(rows, columns, tile);
  const Dense given = uneven_matrix<T>(rows, columns);
  const Listed<T> listed(given);
  const EllMatrix<T> a = listed.scrambled(1).in_ell(tile);
  CHECK(a.entries() == std::ssize(listed.values));
  const Dense x = random_matrix(columns, 7, complex_type<T>, 2);
  const double allowed = 100 * epsilon<T>;
  CHECK(distance(times(a, x), listed * x) <= allowed);

  const T alpha = rounded<T>({0.5, 2});
  const T beta = rounded<T>({-3, 1});
  const Dense old = random_matrix(rows, 7, complex_type<T>, 3);
  auto y = tiled<T>(shared_runtime(), old, {.tile = 100});
  multiply(alpha, a, tiled<T>(shared_runtime(), x, {}), beta, y);
  CHECK(distance(dense_of(y), combined(alpha, listed * x, beta, old)) <= 3 * allowed);

  const Dense found = dense_of(diagonal(a));
  Dense expected(std::min(rows, columns), 1);
  for (Index i = 0; i < expected.rows(); ++i) expected(i, 0) = given(i, i);
  REQUIRE(found.rows() == expected.rows());
  CHECK(distance(found, expected) == 0);

  const Pitched<T> pitched(a);
  CHECK(distance(pitched.dense(), given) == 0);
  CHECK(pitched.indices[rows] == -7);
  CHECK(distance(times(EllMatrix<T>(shared_runtime(), pitched.arrays, 50), x), listed * x) <= allowed);
}

TEST_CASE("random sparse matrices multiply as their lists do, in at most twice CSR's storage") {
  const unsigned seed = GENERATE(1, 2, 3, 4, 5, 6, 7, 8);
  std::mt19937 random(seed);
  Listed<float> listed(64 + random() % 900, 1 + random() % 900);
  const double power = 0.3 * seed;
  for (Index i = 0; i < listed.m; ++i) {
    const double length = std::pow(std::uniform_real_distribution(1e-9, 1.0)(random), -1 / power) - seed % 2;
    for (Index k = 0; k < static_cast<Index>(std::min(length, 400.0)); ++k)
      listed.append(i, random() % listed.n, static_cast<float>(random() % 9) - 4);
  }
  const EllMatrix<float> a = listed.in_ell(seed % 3 == 0 ? 0 : 64 + random() % 300);
  CAPTURE(seed);
  CHECK(a.bytes() <= 2 * (8 * a.entries() + 4 * (a.rows() + 1)));
  const Dense x = random_matrix(listed.n, 1 + seed % 3, false, seed);
  // These sums are exact.
  CHECK(distance(times(a, x), listed * x) == 0);
}

TEST_CASE("a stencil takes about CSR's storage, and one dense row adds only its own") {
  Listed<double> listed = grid_matrix<double>(200);
  const EllMatrix<double> stencil = listed.in_ell();
  CHECK(static_cast<double>(stencil.bytes()) <
        1.05 * static_cast<double>(12 * stencil.entries() + 4 * stencil.rows()));
  for (Index j = 0; j < listed.n; ++j) listed.append(777, j, 1);
  const EllMatrix<double> a = listed.in_ell();
  CHECK(a.longest_row() == listed.n);
  CHECK(a.bytes() - stencil.bytes() < 21 * listed.n);
  const Dense x = random_matrix(listed.n, 1, false, 1);
  CHECK(distance(times(a, x), listed * x) == 0);
}

TEST_CASE("blocks grow where a rank would have over 1024") {
  const EllMatrix<double> a = Listed<double>(Index{3072} * shared_runtime().ranks(), 1).in_ell(1);
  CHECK(detail::Internals::storage(a)->blocks().block == 3);
}

TEST_CASE("compressed rows and columns count from 0 or 1") {
  const int base = GENERATE(0, 1);
  const auto format = GENERATE(SparseFormat::compressed_rows, SparseFormat::compressed_columns);
  const std::vector<std::int32_t> pointers{base, base + 3, base + 3, base + 4};
  const std::vector<Index> indices{base + 2, base, base + 2, base + 1};
  const std::vector<double> values{1, 2, 4, 8};
  const bool by_rows = format == SparseFormat::compressed_rows;
  const SparsePattern pattern{format,
                              3,
                              3,
                              by_rows ? Indices(pointers) : Indices(indices),
                              by_rows ? Indices(indices) : Indices(pointers),
                              base};
  const Dense expected = dense_of<double>({2, 0, 5, 0, 0, 0, 0, 8, 0}, 3, 3, 3);
  const Pitched<double> found(EllMatrix<double>(shared_runtime(), pattern, values.data()));
  CHECK(distance(found.dense(), applied(by_rows ? Op::transpose : Op::none, expected)) == 0);
}

TEST_CASE("random compressed matrices, with long and empty lines, are built from several portions") {
  const unsigned seed = GENERATE(1, 2, 3, 4);
  std::mt19937 random(seed);
  const bool by_rows = seed % 2 == 0;
  const int base = seed > 2 ? 1 : 0;
  constexpr Index lines = 700;
  constexpr Index across = 450;
  Listed<double> listed(by_rows ? lines : across, by_rows ? across : lines);
  std::vector<Index> pointers{base};
  std::vector<std::int32_t> indices;
  for (Index line = 0; line < lines; ++line) {
    const Index length = line / 50 % 3 == 1 ? 0 : line % 200 == 0 ? 900 : random() % 4;
    for (Index k = 0; k < length; ++k) {
      const Index other = random() % across;
      indices.push_back(static_cast<std::int32_t>(other + base));
      listed.append(by_rows ? line : other, by_rows ? other : line, static_cast<double>(1 + random() % 9));
    }
    pointers.push_back(base + std::ssize(indices));
  }
  SparsePattern pattern{SparseFormat::compressed_rows, listed.m, listed.n, pointers, indices, base};
  if (!by_rows) pattern = {SparseFormat::compressed_columns, listed.m, listed.n, indices, pointers, base};
  CAPTURE(seed);
  const Dense x = random_matrix(listed.n, 2, false, seed);
  CHECK(distance(times(EllMatrix<double>(shared_runtime(), pattern, listed.values.data(), 64), x),
                 listed * x) == 0);

  indices[2000] = across + base;
  CHECK_FAILS(InvalidInput, EllMatrix<double>(shared_runtime(), pattern, listed.values.data(), 64),
              by_rows ? "the column index of entry 2001" : "the row index of entry 2001");
}

TEST_CASE("repeats are added up in the order in which they are listed") {
  constexpr Index n = 256;
  Listed<double> listed(n, n);
  for (const double term : {1.0, 1e30, -1e30, 2.0}) {
    for (Index i = n - 1; i >= 0; --i) listed.append(i, i, term);
  }
  const Dense x = random_matrix(n, 1, false, 1);
  CHECK(distance(times(listed.in_ell(32), x), combined(2, x, 0, x)) == 0);
}

TEST_CASE("a sparse matrix may have no entries, rows or columns") {
  const auto [rows, columns] = GENERATE(std::pair{70, 50}, std::pair{0, 5}, std::pair{5, 0}, std::pair{0, 0});
  const EllMatrix<double> a = Listed<double>(rows, columns).in_ell(32);
  CHECK(a.longest_row() == 0);
  CHECK(distance(times(a, random_matrix(columns, 2, false, 1)), Dense(rows, 2)) == 0);
  CHECK(distance(dense_of(diagonal(a)), Dense(std::min(rows, columns), 1)) == 0);
}

TEST_CASE("an infinity or a NaN in x reaches only the rows that have its column") {
  constexpr Index n = 100;
  const double poison = GENERATE(HUGE_VAL, std::numeric_limits<double>::quiet_NaN());
  const Index column = GENERATE(0, 41, 63, 99);
  const Dense given = uneven_matrix<double>(n, n);
  Dense x = random_matrix(n, 1, false, 1);
  x(column, 0) = poison;
  const Dense y = times(Listed<double>(given).in_ell(64), x);
  Index wrong = 0;
  for (Index i = 0; i < n; ++i) {
    const auto entry = rounded<double>(y(i, 0));
    const bool has_it = given(i, column) != Exact{};
    wrong += std::isinf(entry) != (has_it && std::isinf(poison)) ||
             std::isnan(entry) != (has_it && std::isnan(poison));
  }
  CHECK(wrong == 0);
}

TEGULA_SCALAR_TEST("values are overwritten or added to in place, and only on the pattern") {
  using T = TestType;
  constexpr Index n = 270;
  Dense expected = uneven_matrix<T>(n, n);
  EllMatrix<T> a = Listed<T>(expected).in_ell(96);
  const Dense changes = sparse_matrix(
      n, n, complex_type<T>, [&](Index i, Index j) { return expected(i, j) != Exact{} && (i + j) % 3 > 0; });
  const Listed<T> listed = Listed<T>(changes).scrambled(2);
  a.add(listed.pattern(), listed.values.data());
  CHECK(distance(Pitched<T>(a).dense(), combined(1, expected, 1, changes)) == 0);
  a.assign(listed.pattern(), listed.values.data());
  CHECK(distance(Pitched<T>(a).dense(), expected) == 0);

  for (const auto& [i, j] : {std::pair{3, 3}, {0, 5}, {0, 268}, {269, 0}}) {
    Listed<T> outside = listed;
    outside.append(i, j, 1);
    CHECK_FAILS(InvalidInput, a.add(outside.pattern(), outside.values.data()),
                "no entry at (" + std::to_string(i + 1) + ", " + std::to_string(j + 1) + ")");
  }
  CHECK(distance(Pitched<T>(a).dense(), expected) == 0);
}

TEST_CASE("malformed sparse arrays and products are refused") {
  Runtime& runtime = shared_runtime();
  Listed<double> listed = grid_matrix<double>(3);
  EllMatrix<double> a = listed.in_ell();
  auto y = a.zeros(9, 1);
  CHECK_FAILS(InvalidInput, multiply(1, a, a.zeros(8, 1), 0, y), "a 9 x 9 matrix times a 8 x 1 one");
  CHECK_FAILS(InvalidInput, multiply(1, a, y, 0, y), "cannot overwrite an input");
  CHECK_FAILS(InvalidInput, a.add(Listed<double>(9, 8).pattern(), nullptr), "the pattern is 9 x 8");
  CHECK_FAILS(InvalidInput, EllMatrix<double>(runtime, listed.pattern(), nullptr), "null pointer");
  CHECK_FAILS(InvalidInput, (void)listed.in_ell(-1), "a block must have from 1");
  CHECK_FAILS(OutOfResources, (void)Listed<double>(Index{1} << 50U, 1).in_ell(), "does not fit");
  CHECK_FAILS(InvalidInput, (void)Listed<double>(1, Index{1} << 31U).in_ell(), "at most 2147483647");

  Pitched<double> pitched(a);
  PitchedEll<double> narrow = pitched.arrays;
  narrow.width = 4;
  CHECK_FAILS(InvalidInput, a.copy_to(narrow), "the width is 4, but a row has 5 entries");
  CHECK_FAILS(InvalidInput, EllMatrix<double>(runtime, narrow),
              "the length of row 5 is 5, but must be from 0 to 4");
  pitched.indices[2] = 10;
  CHECK_FAILS(InvalidInput, EllMatrix<double>(runtime, pitched.arrays),
              "entry 1 in row 3 is 10, but must be from 1 to 9");
  Listed<double> without_rows(0, 1);
  without_rows.append(0, 0, 1);
  CHECK_FAILS(InvalidInput, (void)without_rows.in_ell(), "the row index of entry 1 is 0");
  listed.columns[4] = 9;
  CHECK_FAILS(InvalidInput, (void)listed.in_ell(), "the column index of entry 5 is 9");
}

}  // namespace tegula::test
