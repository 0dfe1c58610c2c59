// The solver's options and its report.

#include "bindings/python/native/module.hpp"

namespace tegula::python {
namespace {

using namespace words;

std::vector<std::pair<std::string_view, Method>> all_method_names() {
  std::vector names(method_names.begin(), method_names.end());
  names.emplace_back(name_in(kernel_method_names, Method::ulv), Method::ulv);
  return names;
}

template <class Value>
void take(Value& option, const std::string& name, nb::handle given) {
  if (!nb::try_cast(given, option))
    throw nb::type_error((name + " cannot be " + nb::repr(given).c_str()).c_str());
}

void set_option(SolveOptions& options, const std::string& name, nb::handle given) {
  const auto word_among = [&](const auto& names) {
    std::string word;
    take(word, name, given);
    return chosen(name.c_str(), word, names);
  };
  if (name == "method") {
    options.method = word_among(all_method_names());
  } else if (name == "precision") {
    options.precision = word_among(precision_names);
  } else if (name == "arithmetic") {
    options.arithmetic = word_among(arithmetic_names);
  } else if (name == "pivoting") {
    options.pivoting = static_cast<bool>(nb::bool_(given)) ? Pivoting::partial : Pivoting::none;
  } else if (name == "sparse") {
    options.sparse = static_cast<bool>(nb::bool_(given));
  } else if (name == "ordering") {
    options.ordering = word_among(ordering_names);
  } else if (name == "tile") {
    take(options.tile, name, given);
  } else if (name == "allow_singular") {
    options.allow_singular = static_cast<bool>(nb::bool_(given));
  } else if (name == "tolerance") {
    take(options.tolerance, name, given);
  } else if (name == "logdet") {
    options.with_log_determinant = static_cast<bool>(nb::bool_(given));
  } else if (name == "logdet_tolerance") {
    take(options.log_determinant_tolerance, name, given);
  } else if (name == "max_iterations") {
    take(options.max_iterations, name, given);
  } else if (name == "restart") {
    take(options.restart, name, given);
  } else if (name == "preconditioner") {
    options.preconditioner = word_among(preconditioner_names);
  } else {
    throw nb::type_error(("there is no option '" + name + "'").c_str());
  }
}

nb::dict fields_of_report(const Report& report) {
  nb::dict fields;
  fields["n"] = report.n;
  fields["method"] = report.method == Method::ulv ? name_in(kernel_method_names, Method::ulv)
                                                  : name_in(method_names, report.method);
  fields["method_name"] = report.method_name;
  fields["reason"] = text_of(report.reason);
  fields["precision"] = name_in(precision_names, report.precision);
  fields["arithmetic"] = name_in(arithmetic_names, report.arithmetic);
  fields["ordering"] =
      report.ordering ? std::optional(name_in(ordering_names, *report.ordering)) : std::nullopt;
  fields["digits"] = report.digits;
  fields["backward_error"] = report.backward_error;
  fields["residual"] = report.residual;
  fields["rcond"] = report.rcond;
  fields["refinement_steps"] = report.refinement_steps;
  fields["iterations"] = report.convergence ? std::optional(report.convergence->iterations)
                         : report.mixed     ? std::optional(report.mixed->iterations)
                                            : std::nullopt;
  fields["history"] = report.convergence ? report.convergence->history : std::vector<double>();
  fields["logdet"] = report.log_determinant;
  fields["logdet_error"] =
      report.log_determinant ? std::optional(report.log_determinant_error) : std::nullopt;
  fields["logdet_failure"] = report.log_determinant_failure;
  fields["inertia"] = report.inertia
                          ? nb::object(nb::make_tuple(report.inertia->positive, report.inertia->negative,
                                                      report.inertia->zero))
                          : nb::none();
  fields["factor_bytes"] = static_cast<Index>(report.bytes);
  fields["warnings"] = report.warnings;
  fields["stage_seconds"] = fields_of(report.stage_seconds);
  return fields;
}

}  // namespace

nb::dict fields_of(const StageSeconds& seconds) {
  nb::dict fields;
  fields["start"] = seconds.start;
  fields["reading"] = seconds.reading;
  fields["analysis"] = seconds.analysis;
  fields["factor"] = seconds.factor;
  fields["solve"] = seconds.solve;
  fields["checks"] = seconds.checks;
  fields["writing"] = seconds.writing;
  return fields;
}

void define_options(nb::module_& module) {
  nb::class_<SolveOptions>(module, "Options")
      .def("__init__", [](SolveOptions* self, const nb::dict& given, bool has_guess) {
        SolveOptions options{.guess = has_guess};
        for (const auto [name, value] : given) {
          if (!value.is_none()) set_option(options, nb::cast<std::string>(name), value);
        }
        new (self) SolveOptions(options);
      });
  nb::class_<Report>(module, "Report").def_ro("warnings", &Report::warnings).def("fields", fields_of_report);
}

}  // namespace tegula::python
