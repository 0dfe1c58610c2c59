#include "tegula/runtime.hpp"

#include "core/machine/openmp_places.hpp"
#include "core/runtime/context.hpp"
#include "core/runtime/forks.hpp"

namespace tegula {

namespace {

std::shared_ptr<detail::Context> start_context(const RuntimeOptions& options) {
  detail::require_workers();
  const detail::InAllOpenMpPlaces places;
  return {new detail::Context(options), [](const detail::Context* context) {
            if (!detail::has_lost_workers()) delete context;
          }};
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options) : context_(start_context(options)), is_first_(true) {}

Runtime::~Runtime() {
  if (is_first_ && !detail::has_lost_workers()) context_->callbacks().finish();
}

int Runtime::rank() const { return context_->communicator().rank(); }
int Runtime::ranks() const { return context_->communicator().size(); }
int Runtime::cpus() const { return context_->resources().cpus; }
int Runtime::gpus() const { return static_cast<int>(context_->resources().gpus.size()); }

}  // namespace tegula
