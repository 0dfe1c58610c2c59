#include "bindings/c/calls.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct tegula_runtime {
  tegula::Runtime runtime;
};

struct tegula_factor : tegula::detail::SharedFactor<tegula::Solver> {};
// NOLINTEND(readability-identifier-naming)

namespace tegula::detail {
namespace {

/// 0 would stand for no gap.
Index stated(Index ld) { return ld == 0 ? -1 : ld; }

int factor_alone(tegula_runtime* runtime, const tegula_matrix& a, tegula_factor** factor) {
  return status_of([&] {
    *not_null(factor, "place for the factor") = nullptr;
    not_null(runtime, "runtime");
    place_among(a.structure, TEGULA_GENERAL, TEGULA_HERMITIAN_UPPER, "structure");
    const SolveOptions options{.method = a.structure == TEGULA_GENERAL ? Method::lu : Method::cholesky,
                               .sparse = a.format != TEGULA_BY_COLUMNS};
    with_type(a.type, [&]<class T>(T /*type*/) {
      Solver<T> solver(matrix_from_c<T>(a), options);
      solver.release_matrix();
      *factor = new tegula_factor{{std::move(solver)}};
    });
  });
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

int tegula_solve_system(const tegula_matrix* a, int64_t columns, const void* b, int64_t ldb, void* x,
                        int64_t ldx, const tegula_options* options, tegula_report* report) {
  return status_of([&] {
    with_type(not_null(a, "matrix")->type, [&]<class T>(T /*type*/) {
      report_to_c(solve(matrix_from_c<T>(*a), {static_cast<const T*>(b), columns, ldb},
                        {static_cast<T*>(x), columns, ldx}, options_from_c(options)),
                  report);
    });
  });
}

int tegula_factor_matrix(const tegula_matrix* a, const tegula_options* options, tegula_factor** factor) {
  return status_of([&] {
    *not_null(factor, "place for the factor") = nullptr;
    with_type(not_null(a, "matrix")->type, [&]<class T>(T /*type*/) {
      *factor = new tegula_factor{{Solver<T>(matrix_from_c<T>(*a), options_from_c(options))}};
    });
  });
}

int tegula_solve_checked(const tegula_factor* factor, int op, int64_t columns, const void* b, int64_t ldb,
                         void* x, int64_t ldx, tegula_report* report) {
  return with_factor(factor, [&]<class T>(Solver<T>& solver) {
    report_to_c(solver.solve({static_cast<const T*>(b), columns, ldb}, {static_cast<T*>(x), columns, ldx},
                             op_from_c(op)),
                report);
  });
}

int tegula_refactor(tegula_factor* factor, const void* values) {
  return with_factor(factor,
                     [&]<class T>(Solver<T>& solver) { solver.refactor(static_cast<const T*>(values)); });
}

int tegula_save(const tegula_factor* factor, const char* path) {
  return with_factor(factor, [&](auto& solver) { solver.save(not_null(path, "path")); });
}

int tegula_load(const char* path, int type, const tegula_options* options, int64_t* n,
                tegula_factor** factor) {
  return status_of([&] {
    *not_null(factor, "place for the factor") = nullptr;
    with_type(type, [&]<class T>(T /*type*/) {
      Solver<T> solver = Solver<T>::load(not_null(path, "path"), options_from_c(options));
      if (n != nullptr) *n = solver.report().n;
      *factor = new tegula_factor{{std::move(solver)}};
    });
  });
}

int tegula_factor_dense(tegula_runtime* runtime, int type, int structure, int64_t n, const void* a,
                        int64_t ld, tegula_factor** factor) {
  return factor_alone(runtime,
                      {type, structure, TEGULA_BY_COLUMNS, n, a, stated(ld), 0, 0, 0, nullptr, nullptr, 0, 0},
                      factor);
}

int tegula_factor_band(tegula_runtime* runtime, int type, int structure, int64_t n, int64_t half_bandwidth,
                       const void* a, int64_t ld, tegula_factor** factor) {
  const int64_t below = structure == TEGULA_HERMITIAN_UPPER ? 0 : half_bandwidth;
  const int64_t above = structure == TEGULA_HERMITIAN_LOWER ? 0 : half_bandwidth;
  return factor_alone(
      runtime, {type, structure, TEGULA_BAND, n, a, ld, below, above, 0, nullptr, nullptr, 0, 0}, factor);
}

int tegula_factor_sparse(tegula_runtime* runtime, int type, int structure, int format, int64_t n,
                         int64_t entries, const int32_t* row_indices, const int32_t* column_indices, int base,
                         const void* values, tegula_factor** factor) {
  const int status = status_of([&] {
    *not_null(factor, "place for the factor") = nullptr;
    place_among(format, TEGULA_COORDINATE, TEGULA_COMPRESSED_COLUMNS, "format");
  });
  if (status != TEGULA_SUCCESS) return status;
  return factor_alone(
      runtime, {type, structure, format, n, values, 0, 0, 0, entries, row_indices, column_indices, base, 0},
      factor);
}

void tegula_free(tegula_factor* factor) { delete factor; }

int tegula_solve(const tegula_factor* factor, int64_t columns, void* b, int64_t ld) {
  return tegula_solve_checked(factor, TEGULA_AS_IT_IS, columns, b, stated(ld), b, stated(ld), nullptr);
}

int tegula_log_determinant(const tegula_factor* factor, double* logarithm, void* sign) {
  return with_factor(factor, [&]<class T>(Solver<T>& solver) {
    *not_null(logarithm, "place for the logarithm") = solver.log_determinant();
    if (sign != nullptr) *static_cast<T*>(sign) = solver.sign();
  });
}

int tegula_inertia(const tegula_factor* factor, int64_t* counts) {
  return with_factor(factor, [&]<class T>(Solver<T>& solver) {
    not_null(counts, "place for the counts");
    const auto [positive, negative, zero] = solver.inertia();
    std::ranges::copy(std::array{positive, negative, zero}, counts);
  });
}

int tegula_inverse_diagonal(const tegula_factor* factor, void* diagonal) {
  return with_factor(factor, [&]<class T>(Solver<T>& solver) {
    if (solver.report().n > 0) not_null(diagonal, "place for the diagonal");
    std::ranges::copy(solver.inverse_diagonal(), static_cast<T*>(diagonal));
  });
}
