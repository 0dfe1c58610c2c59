#include "core/tasks/pending.hpp"

#include <algorithm>

#include "core/runtime/context.hpp"

namespace tegula::detail {
namespace {

std::vector<std::shared_ptr<Progress>> work_of(const Pending& pending) {
  std::vector<std::shared_ptr<Progress>> work;
  for (const std::shared_ptr<Lineage>& call : pending.calls) {
    if (call) std::ranges::copy(call->work(*pending.context), std::back_inserter(work));
  }
  return work;
}

}  // namespace

bool has_ended(const Pending& pending) {
  Context& context = *pending.context;
  const Communicator& ranks = context.communicator();
  if (pending.callback && (ranks.size() == 1 || pending.callback->has_run()))
    return pending.callback->has_run();
  const bool here = std::ranges::all_of(
      work_of(pending), [&](const auto& progress) { return context.activity().has_ended(*progress); });
  if (!ranks.all(here)) return false;
  run_callback(pending);
  return true;
}

std::shared_ptr<const Pending> continued(const std::shared_ptr<const Pending>& pending,
                                         std::function<void()> callback) {
  if (!pending) {
    callback();
    return nullptr;
  }
  const auto next = std::make_shared<Callback>([pending, callback = std::move(callback)] {
    // The callback need not ask for the value, and must not come before it.
    run_callback(*pending);
    for (const auto& progress : work_of(*pending)) pending->context->activity().wait(*progress);
    callback();
  });
  pending->context->callbacks().add(next, work_of(*pending));
  return std::make_shared<const Pending>(Pending{pending->context, pending->calls, next});
}

void run_callback(const Pending& pending) {
  if (pending.callback) pending.callback->run();
}

}  // namespace tegula::detail
