// Least squares and QR.

#include "bindings/python/native/arrays.hpp"
#include "bindings/python/native/calls.hpp"

namespace tegula::python {
namespace {

void make_fit_options(LstsqOptions* self, std::string_view method, std::optional<double> threshold,
                      bool standard_errors, Index tile) {
  new (self)
      LstsqOptions{chosen("method", method, words::lstsq_method_names), threshold, standard_errors, tile};
}

nb::dict fields_of_fit(LstsqReport report) {
  nb::dict fields;
  fields["method"] = words::name_in(words::lstsq_method_names, report.method);
  fields["method_name"] = report.method_name;
  fields["reason"] = report.reason;
  fields["rank"] = report.rank;
  fields["threshold"] = report.threshold;
  fields["condition"] = report.condition;
  fields["scaled"] = report.is_scaled;
  fields["residual_norm"] = array_from(std::move(report.residual_norms));
  fields["digits"] = report.digits;
  fields["backward_error"] = report.backward_error;
  fields["refinement_steps"] = report.refinement_steps;
  fields["standard_errors"] = array_from(std::move(report.standard_errors));
  fields["warnings"] = report.warnings;
  fields["stage_seconds"] = fields_of(report.stage_seconds);
  return fields;
}

nb::dict fit_once(const AnyMatrix& any, const LstsqOptions& options, const Array& b, const nb::ndarray<>& x) {
  LstsqReport report;
  const auto in_its_type = [&]<class T>(const Matrix<T>& a) {
    const Vectors<const T> sides = vectors_in<const T>(b, a.n);
    const Vectors<T> answers = vectors_in<T>(Array(x), a.columns);
    call([&] { report = lstsq(a, sides, answers, options); });
  };
  std::visit(in_its_type, any.matrix);
  return fields_of_fit(std::move(report));
}

/// One thread may use it at a time.
class AnyQr {
 public:
  AnyQr(const AnyMatrix& any, const LstsqOptions& options) : arrays_(any.arrays) {
    std::visit([&](const auto& a) { call([&] { qr_ = std::make_unique<InAnyType<Qr>>(qr(a, options)); }); },
               any.matrix);
  }

  void close() {
    qr_.reset();
    arrays_.clear();
  }

  void r(const nb::ndarray<>& out) {
    with([&]<class T>(Qr<T>& factor) {
      const Vectors<T> columns = vectors_in<T>(Array(out), std::min(factor.rows(), factor.columns()));
      call([&] { factor.r(columns); });
    });
  }

  void thin_q(const nb::ndarray<>& out) {
    with([&]<class T>(Qr<T>& factor) {
      const Vectors<T> columns = vectors_in<T>(Array(out), factor.rows());
      call([&] { factor.thin_q(columns); });
    });
  }

  void multiply(bool is_adjoint, const Array& c, const nb::ndarray<>& out) {
    with([&]<class T>(Qr<T>& factor) {
      const Vectors<const T> given = vectors_in<const T>(c, factor.rows());
      const Vectors<T> product = vectors_in<T>(Array(out), factor.rows());
      call([&] { factor.multiply(is_adjoint ? Op::adjoint : Op::none, given, product); });
    });
  }

  nb::dict solve(const Array& b, const nb::ndarray<>& x) {
    LstsqReport report;
    with([&]<class T>(Qr<T>& factor) {
      const Vectors<const T> sides = vectors_in<const T>(b, factor.rows());
      const Vectors<T> answers = vectors_in<T>(Array(x), factor.columns());
      call([&] { report = factor.solve(sides, answers); });
    });
    return fields_of_fit(std::move(report));
  }

  Fingerprint fingerprint() {
    Fingerprint found;
    with([&]<class T>(Qr<T>& factor) { found = factor.fingerprint(); });
    return found;
  }

 private:
  void with(const auto& work) {
    if (!qr_) throw InvalidInput("the factor is closed");
    std::visit(work, *qr_);
  }

  std::vector<Array> arrays_;
  std::unique_ptr<InAnyType<Qr>> qr_;
};

}  // namespace

void define_lstsq(nb::module_& module) {
  const auto any = nb::arg();
  // A converted copy would not be the caller's array.
  const auto array = nb::arg().noconvert();
  nb::class_<LstsqOptions>(module, "LstsqOptions")
      .def("__init__", make_fit_options, any, nb::arg().none(), any, any);
  module.def("lstsq", fit_once, any, any, array, array);
  nb::class_<AnyQr>(module, "Qr")
      .def(nb::init<const AnyMatrix&, const LstsqOptions&>())
      .def("close", &AnyQr::close)
      .def("fingerprint", &AnyQr::fingerprint)
      .def("r", &AnyQr::r, array)
      .def("thin_q", &AnyQr::thin_q, array)
      .def("multiply", &AnyQr::multiply, any, array, array)
      .def("solve", &AnyQr::solve, array, array);
}

}  // namespace tegula::python
