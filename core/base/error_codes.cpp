#include "core/base/error_codes.hpp"

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

enum class Kind : char {
  invalid_input,
  out_of_resources,
  numerical_failure,
  bad_pivot,
  stopped,
  task_failed
};

}  // namespace

std::string encode_error(const std::exception_ptr& failure) {
  const auto with = [](Kind kind, const std::string& text) { return static_cast<char>(kind) + text; };
  try {
    std::rethrow_exception(failure);
  } catch (const InvalidInput& error) {
    return with(Kind::invalid_input, error.what());
  } catch (const OutOfResources& error) {
    return with(Kind::out_of_resources, error.what());
  } catch (const std::bad_alloc&) {
    return with(Kind::out_of_resources, "out of memory");
  } catch (const NotPositiveDefinite& error) {
    return with(Kind::bad_pivot, std::to_string(error.row()));
  } catch (const NumericalFailure& error) {
    return with(Kind::numerical_failure, error.what());
  } catch (const Stopped&) {
    return with(Kind::stopped, {});
  } catch (const std::exception& error) {
    return with(Kind::task_failed, error.what());
  } catch (...) {
    return with(Kind::task_failed, "a task threw something that is not a std::exception");
  }
}

std::exception_ptr decode_error(const std::string& code) {
  const std::string text = code.substr(1);
  switch (static_cast<Kind>(code.front())) {
    case Kind::invalid_input:
      return std::make_exception_ptr(InvalidInput(text));
    case Kind::out_of_resources:
      return std::make_exception_ptr(OutOfResources(text));
    case Kind::numerical_failure:
      return std::make_exception_ptr(NumericalFailure(text));
    case Kind::bad_pivot:
      return std::make_exception_ptr(NotPositiveDefinite(std::stoll(text)));
    case Kind::stopped:
      return std::make_exception_ptr(Stopped());
    case Kind::task_failed:
      break;
  }
  return std::make_exception_ptr(TaskFailed(text));
}

}  // namespace tegula::detail
