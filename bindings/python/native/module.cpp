#include "bindings/python/native/module.hpp"

namespace tegula::python {
namespace {

/// By the function of the package that makes such exceptions.
void raise_as(const char* kind, const std::exception& error, const nb::dict& facts = nb::dict()) {
  const nb::object raised =
      nb::module_::import_("tegula._errors").attr("from_library")(kind, text_of(error.what()), facts);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  const nb::dict facts;
  try {
    std::rethrow_exception(failure);
  } catch (const NotPositiveDefinite& error) {
    facts["row"] = error.row();
    raise_as("NotPositiveDefinite", error, facts);
  } catch (const Singular& error) {
    facts["column"] = error.column();
    raise_as("Singular", error, facts);
  } catch (const NotConverged& error) {
    facts["iterations"] = error.convergence().iterations;
    facts["residual"] = error.convergence().residual;
    raise_as("NotConverged", error, facts);
  } catch (const NumericalFailure& error) {
    raise_as("NumericalFailure", error);
  } catch (const InvalidInput& error) {
    raise_as("InvalidInput", error);
  } catch (const OutOfResources& error) {
    raise_as("OutOfResources", error);
  } catch (const Stopped& error) {
    raise_as("Stopped", error);
  }
}

}  // namespace
}  // namespace tegula::python

NB_MODULE(_native, module) {
  using namespace tegula::python;
  // Python need not free its objects before it ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  define_calls(module);
  define_options(module);
  define_runtime(module);
  define_solver(module);
  define_kernels(module);
  define_lstsq(module);
  define_files(module);
}
