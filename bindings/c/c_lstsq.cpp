#include "bindings/c/calls.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct tegula_qr : tegula::detail::SharedFactor<tegula::Qr> {};

namespace tegula::detail {
namespace {

LstsqOptions fit_options_from_c(const tegula_lstsq_options* given) {
  LstsqOptions options;
  if (given == nullptr) return options;
  if (given->method != 0 && given->method != TEGULA_AUTOMATIC)
    options.method = static_cast<LstsqMethod>(
        1 + place_among(given->method, TEGULA_NORMAL_EQUATIONS, TEGULA_AUGMENTED, "method of least squares"));
  if (given->threshold != 0) options.threshold = given->threshold;
  options.tile = given->tile;
  return options;
}

void fit_report_to_c(const LstsqReport& report, tegula_lstsq_report* out) {
  if (out == nullptr) return;
  *out = {TEGULA_NORMAL_EQUATIONS - 1 + static_cast<int>(report.method),
          report.digits,
          report.refinement_steps,
          report.is_scaled ? 1 : 0,
          report.rank,
          report.threshold,
          report.condition,
          report.residual_norms.empty() ? 0 : std::ranges::max(report.residual_norms),
          report.backward_error,
          report.stage_seconds.total(),
          {},
          {},
          {}};
  texts_to_c(report, out);
}

}  // namespace
}  // namespace tegula::detail

using namespace tegula;
using namespace tegula::detail;

int tegula_lstsq(const tegula_matrix* a, int64_t unknowns, int64_t columns, const void* b, int64_t ldb,
                 void* x, int64_t ldx, const tegula_lstsq_options* options, tegula_lstsq_report* report,
                 double* standard_errors) {
  return status_of([&] {
    LstsqOptions chosen = fit_options_from_c(options);
    chosen.standard_errors = standard_errors != nullptr;
    with_type(not_null(a, "matrix")->type, [&]<class T>(T /*type*/) {
      const LstsqReport found =
          lstsq(matrix_from_c<T>(*a, unknowns), {static_cast<const T*>(b), columns, ldb},
                {static_cast<T*>(x), columns, ldx}, chosen);
      fit_report_to_c(found, report);
      if (standard_errors != nullptr) std::ranges::copy(found.standard_errors, standard_errors);
    });
  });
}

int tegula_qr_factor(const tegula_matrix* a, int64_t unknowns, const tegula_lstsq_options* options,
                     tegula_qr** factor) {
  return status_of([&] {
    *not_null(factor, "place for the factor") = nullptr;
    with_type(not_null(a, "matrix")->type, [&]<class T>(T /*type*/) {
      *factor = new tegula_qr{{qr(matrix_from_c<T>(*a, unknowns), fit_options_from_c(options))}};
    });
  });
}

int tegula_qr_r(const tegula_qr* factor, void* r, int64_t ld) {
  return with_factor(factor, [&]<class T>(const Qr<T>& kept) {
    kept.r({static_cast<T*>(r), kept.columns(), ld});
  });
}

int tegula_qr_thin_q(const tegula_qr* factor, void* q, int64_t ld) {
  return with_factor(factor, [&]<class T>(const Qr<T>& kept) {
    kept.thin_q({static_cast<T*>(q), std::min(kept.rows(), kept.columns()), ld});
  });
}

int tegula_qr_multiply(const tegula_qr* factor, int op, int64_t columns, void* c, int64_t ld) {
  return with_factor(factor, [&]<class T>(const Qr<T>& kept) {
    const Vectors<T> vectors{static_cast<T*>(c), columns, ld};
    kept.multiply(op_from_c(op), vectors, vectors);
  });
}

int tegula_qr_solve(const tegula_qr* factor, int64_t columns, const void* b, int64_t ldb, void* x,
                    int64_t ldx, tegula_lstsq_report* report) {
  return with_factor(factor, [&]<class T>(Qr<T>& kept) {
    fit_report_to_c(kept.solve({static_cast<const T*>(b), columns, ldb}, {static_cast<T*>(x), columns, ldx}),
                    report);
  });
}

void tegula_qr_free(tegula_qr* factor) { delete factor; }
