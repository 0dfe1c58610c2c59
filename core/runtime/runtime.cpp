#include "tegula/runtime.hpp"

#include "core/runtime/context.hpp"
#include "core/runtime/job_state.hpp"
#include "core/runtime/running.hpp"

namespace tegula {

RuntimeOptions suited_to(Index rows, RuntimeOptions options) {
  if (!detail::is_worth_starting_gpus(rows) && !options.gpus && !options.workers_per_gpu &&
      options.cpus != 0 && !options.attach)
    options.gpus = 0;
  return options;
}

Runtime::Runtime(const RuntimeOptions& options) : context_(detail::start_context(options)), is_first_(true) {}

Runtime::~Runtime() {
  if (is_first_ && !context_->home().is_lost()) context_->callbacks().finish();
}

int Runtime::rank() const { return context_->communicator().rank(); }
int Runtime::ranks() const { return context_->communicator().size(); }
int Runtime::cpus() const { return context_->resources().cpus; }
int Runtime::gpus() const { return static_cast<int>(context_->resources().gpus.size()); }

Hardware Runtime::hardware() const {
  return detail::hardware_of(context_->machine(), context_->resources(), ranks());
}

Usage Runtime::usage() const {
  const detail::Communicator& all = context_->communicator();
  const detail::TaskCounts& executed = context_->workers().executed();
  Usage usage{all.total(executed.cpu), all.total(executed.cuda), std::vector<Index>(ranks())};
  usage.sent_bytes[rank()] = context_->sent_bytes();
  all.merge(usage.sent_bytes);
  return usage;
}

}  // namespace tegula
