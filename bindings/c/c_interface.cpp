#include <fmt/format.h>

#include <array>
#include <numeric>
#include <variant>

#include "solvers/dense/given_factor.hpp"
#include "tegula/tegula.h"
#include "tegula/tegula.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct tegula_runtime {
  tegula::Runtime runtime;
};

struct tegula_factor {
  template <class T>
  using Of = tegula::Factorization<T>;
  std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>> of_any_type;
};
// NOLINTEND(readability-identifier-naming)

namespace tegula::detail {
namespace {

// Noting a failure must not allocate.
thread_local std::array<char, 1024> last_message{};

int status_of(const auto& work) noexcept {
  const auto failed = [](int status, const char* cause) {
    std::snprintf(last_message.data(), last_message.size(), "%s", cause);
    return status;
  };
  try {
    work();
    return TEGULA_SUCCESS;
  } catch (const NumericalFailure& error) {
    return failed(TEGULA_NUMERICAL_FAILURE, error.what());
  } catch (const InvalidInput& error) {
    return failed(TEGULA_INVALID_INPUT, error.what());
  } catch (const OutOfResources& error) {
    return failed(TEGULA_OUT_OF_RESOURCES, error.what());
  } catch (const std::bad_alloc&) {
    return failed(TEGULA_OUT_OF_RESOURCES, "out of memory");
  } catch (const std::exception& error) {
    return failed(TEGULA_TASK_FAILED, error.what());
  }
}

template <class T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidInput(fmt::format("the {} is a null pointer", name));
  return pointer;
}

/// The place of a constant among those of its kind.
int place_among(int constant, int first, int last, const char* kind) {
  if (constant < first || constant > last)
    throw InvalidInput(fmt::format("{} is not one of the constants for a {}", constant, kind));
  return constant - first;
}

template <class T>
Factorization<T> waited_factor(const TileMatrix<T>& a) {
  if (a.structure() != Structure::general) {
    Cholesky<T> factor = cholesky(a);
    factor.factor().wait();
    return factor;
  }
  Lu<T> factor = lu(a);
  if (const std::optional<Index> column = factor.zero_pivot()) throw Singular(*column);
  return factor;
}

/// `matrix(runtime, layout, data)` makes a matrix of the type that its data has.
int factor_for_c(tegula_runtime* runtime, int type, int structure, const void* data, tegula_factor** factor,
                 const auto& matrix) {
  return status_of([&] {
    *not_null(factor, "place for the factor") = nullptr;
    constexpr std::array structures{Structure::general, Structure::hermitian_lower,
                                    Structure::hermitian_upper};
    const Layout layout{
        structures.at(place_among(structure, TEGULA_GENERAL, TEGULA_HERMITIAN_UPPER, "structure"))};
    with_scalar(place_among(type, TEGULA_FLOAT, TEGULA_COMPLEX_DOUBLE, "type"), [&]<class T>(T /*type*/) {
      *factor = new tegula_factor{
          waited_factor(matrix(not_null(runtime, "runtime")->runtime, layout, static_cast<const T*>(data)))};
    });
  });
}

int with_factor(const tegula_factor* factor, const auto& work) {
  return status_of([&] { std::visit(work, not_null(factor, "factor")->of_any_type); });
}

template <class T>
std::vector<T> diagonal_of_inverse(const Factorization<T>& factor) {
  const TileMatrix<T>& tiles = factor.factor();
  if (tiles.structure() != Structure::general)
    return selected_inverse(cholesky_with(input(copy(tiles)))).diagonal();
  return Internals::make<SelectedInverse<T>>(inverse(factor)).diagonal();
}

}  // namespace
}  // namespace tegula::detail

using namespace tegula;
using namespace tegula::detail;

const char* tegula_message() { return last_message.data(); }

// By this the Fortran module reports what only it can see. It is compiled into users' programs.
extern "C" TEGULA_EXPORT int tegula_fortran_refuse(const char* cause) {
  return status_of([&] { throw InvalidInput(cause); });
}

int tegula_start(int cpus, int gpus, int communicator, tegula_runtime** runtime) {
  return status_of([&] {
    *not_null(runtime, "place for the runtime") = nullptr;
    const auto chosen = [](int value) {
      return value == TEGULA_AUTOMATIC ? std::nullopt : std::optional(value);
    };
    const bool local = communicator == TEGULA_LOCAL;
    *runtime = new tegula_runtime{Runtime({.cpus = chosen(cpus),
                                           .gpus = chosen(gpus),
                                           .local = local,
                                           .communicator = local ? std::nullopt : chosen(communicator)})};
  });
}

void tegula_stop(tegula_runtime* runtime) { delete runtime; }

int tegula_factor_dense(tegula_runtime* runtime, int type, int structure, int64_t n, const void* a,
                        int64_t ld, tegula_factor** factor) {
  return factor_for_c(runtime, type, structure, a, factor,
                      [&]<class T>(Runtime& on, const Layout& layout, const T* data) {
                        return TileMatrix<T>::view(on, data, n, n, ld, layout);
                      });
}

int tegula_factor_band(tegula_runtime* runtime, int type, int structure, int64_t n, int64_t half_bandwidth,
                       const void* a, int64_t ld, tegula_factor** factor) {
  return factor_for_c(runtime, type, structure, a, factor,
                      [&]<class T>(Runtime& on, const Layout& layout, const T* data) {
                        return TileMatrix<T>::band(on, data, n, half_bandwidth, ld, layout);
                      });
}

int tegula_factor_sparse(tegula_runtime* runtime, int type, int structure, int format, int64_t n,
                         int64_t entries, const int32_t* row_indices, const int32_t* column_indices, int base,
                         const void* values, tegula_factor** factor) {
  return factor_for_c(
      runtime, type, structure, values, factor,
      [&]<class T>(Runtime& on, const Layout& layout, const T* data) {
        constexpr std::array formats{SparseFormat::coordinate, SparseFormat::compressed_rows,
                                     SparseFormat::compressed_columns};
        const SparseFormat stored =
            formats.at(place_among(format, TEGULA_COORDINATE, TEGULA_COMPRESSED_COLUMNS, "format"));
        if (std::min(n, entries) < 0 || n >= std::numeric_limits<int32_t>::max())
          throw InvalidInput(fmt::format("a sparse matrix cannot have {} rows and {} entries", n, entries));
        const auto indices = [&](const int32_t* list, SparseFormat if_pointers) {
          const Index count = stored == if_pointers ? n + 1 : entries;
          return Indices(count > 0 ? not_null(list, "list of indices") : list, count);
        };
        const SparseAnalysis analysis(on,
                                      {stored, n, n, indices(row_indices, SparseFormat::compressed_rows),
                                       indices(column_indices, SparseFormat::compressed_columns), base},
                                      layout);
        if (entries > 0) not_null(data, "list of values");
        return TileMatrix<T>::sparse(analysis, {data, data + entries});
      });
}

void tegula_free(tegula_factor* factor) { delete factor; }

int tegula_solve(const tegula_factor* factor, int64_t columns, void* b, int64_t ld) {
  return with_factor(factor, [&]<class T>(const Factorization<T>& of_a) {
    const Tiles<T> tiles = input(of_a.factor());
    auto runtime = Internals::make<Runtime>(tiles.context());
    auto x = TileMatrix<T>::view(runtime, static_cast<T*>(b), tiles.rows().entries(), columns, ld);
    of_a.solve(x);
    x.wait();
  });
}

int tegula_log_determinant(const tegula_factor* factor, double* logarithm, void* sign) {
  return with_factor(factor, [&]<class T>(const Factorization<T>& of_a) {
    *not_null(logarithm, "place for the logarithm") = of_a.log_determinant().get();
    if (sign != nullptr) *static_cast<T*>(sign) = of_a.sign().get();
  });
}

int tegula_inverse_diagonal(const tegula_factor* factor, void* diagonal) {
  return with_factor(factor, [&]<class T>(const Factorization<T>& of_a) {
    if (of_a.factor().rows() > 0) not_null(diagonal, "place for the diagonal");
    std::ranges::copy(diagonal_of_inverse(of_a), static_cast<T*>(diagonal));
  });
}
