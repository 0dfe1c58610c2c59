#include "tegula/core/runtime.hpp"

#include "tegula/core/context.hpp"

namespace tegula {

Runtime::Runtime(const RuntimeOptions& options) : context_(std::make_shared<detail::Context>(options)) {}
Runtime::~Runtime() = default;

int Runtime::rank() const { return context_->communicator().rank(); }
int Runtime::ranks() const { return context_->communicator().size(); }
int Runtime::cpus() const { return context_->resources().cpus; }
int Runtime::gpus() const { return static_cast<int>(context_->resources().gpus.size()); }

}  // namespace tegula
