// Kernel matrices, and Gaussian processes over them.

#include "bindings/python/native/arrays.hpp"
#include "bindings/python/native/calls.hpp"

namespace tegula::python {
namespace {

template <class T>
using OnHost = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const OnHost<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
std::vector<T> vector_of(const OnHost<T>& array) {
  return {array.data(), array.data() + array.size()};
}

KernelFormula formula_of(std::string_view name, const std::vector<double>& lengths, double wavenumber,
                         const OnHost<double>& diagonal, double variance, bool lon_lat, double radius) {
  const bool is_common = diagonal.ndim() == 0;
  return {chosen("the kernel", name, words::kernel_names),
          lengths.size() == 1 ? lengths[0] : 0,
          wavenumber,
          is_common ? *diagonal.data() : 0,
          variance,
          lengths.size() > 1 ? lengths : std::vector<double>(),
          is_common ? std::vector<double>() : vector_of(diagonal),
          lon_lat,
          radius};
}

AnyMatrix kernel_matrix(Runtime& runtime, const OnHost<double>& points, int dimensions,
                        const KernelFormula& formula) {
  AnyMatrix a;
  const auto make = [&]<class T>(T /*type*/) {
    a.matrix = Matrix<T>::kernel(KernelMatrix<T>(runtime, span_of(points), dimensions, formula));
  };
  call([&] { formula.kernel == Kernel::helmholtz ? make(std::complex<double>{}) : make(double{}); });
  return a;
}

template <class T>
const KernelMatrix<T>& kernel_in(const AnyMatrix& any) {
  return std::get<KernelMatrix<T>>(std::get<Matrix<T>>(any.matrix).form);
}

/// x has a row for each of its columns.
template <class T>
nb::object product_at(const AnyMatrix& a, const OnHost<double>& points, const OnHost<T>& x,
                      double tolerance) {
  std::vector<T> product;
  call([&] { product = kernel_in<T>(a).product_at(span_of(points), vector_of(x), tolerance); });
  return array_from(std::move(product));
}

class AnyProcess {
 public:
  AnyProcess(const AnyMatrix& a, const OnHost<double>& y, const SolveOptions& options) {
    call([&] { process_.emplace(kernel_in<double>(a), vector_of(y), options); });
  }

  void close() { process_.reset(); }
  [[nodiscard]] Report report() { return open().report(); }
  [[nodiscard]] nb::object weights() { return array_from(std::vector(open().weights())); }

  std::pair<double, double> log_likelihood() {
    Estimate found;
    call([&] { found = open().log_likelihood(); });
    return {found.value, found.error};
  }

  /// By the lengths, the variance and the diagonal.
  std::vector<std::pair<double, double>> gradient() {
    LikelihoodGradient found;
    call([&] { found = open().gradient(); });
    found.lengths.insert(found.lengths.end(), {found.variance, found.diagonal});
    std::vector<std::pair<double, double>> all;
    all.reserve(found.lengths.size());
    for (const auto& [value, error] : found.lengths) all.emplace_back(value, error);
    return all;
  }

  template <auto what>
  nb::object at(const OnHost<double>& points) {
    std::vector<double> found;
    call([&] { found = (open().*what)(span_of(points)); });
    return array_from(std::move(found));
  }

 private:
  GaussianProcess& open() {
    if (!process_) throw InvalidInput("the process is closed");
    return *process_;
  }

  std::optional<GaussianProcess> process_;
};

}  // namespace

void define_kernels(nb::module_& module) {
  const auto any = nb::arg();
  nb::class_<KernelFormula>(module, "Formula").def_static("of", formula_of);
  module.def("kernel_matrix", kernel_matrix);
  module.def("product_at", product_at<double>, any, any, nb::arg().noconvert(), any);
  module.def("product_at", product_at<std::complex<double>>, any, any, nb::arg().noconvert(), any);
  nb::class_<AnyProcess>(module, "Process")
      .def(nb::init<const AnyMatrix&, const OnHost<double>&, const SolveOptions&>())
      .def("close", &AnyProcess::close)
      .def("report", &AnyProcess::report)
      .def("weights", &AnyProcess::weights)
      .def("log_likelihood", &AnyProcess::log_likelihood)
      .def("gradient", &AnyProcess::gradient)
      .def("means", &AnyProcess::at<&GaussianProcess::means>)
      .def("standard_errors", &AnyProcess::at<&GaussianProcess::standard_errors>);
}

}  // namespace tegula::python
