#include "core/tasks/lineage.hpp"

#include <algorithm>

#include "core/runtime/context.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

// A long loop that never waited leaves a chain too deep to destroy recursively.
Lineage::~Lineage() {
  while (!parents_.empty()) {
    const std::shared_ptr<Lineage> parent = std::move(parents_.back());
    parents_.pop_back();
    if (parent.use_count() > 1) continue;
    std::ranges::move(parent->parents_, std::back_inserter(parents_));
    parent->parents_.clear();
  }
}

void Lineage::add_parent(const std::shared_ptr<Lineage>& parent) {
  if (!parent || parent.get() == this || std::ranges::find(parents_, parent) != parents_.end()) return;
  parents_.push_back(parent);
}

std::map<Index, std::shared_ptr<Lineage>> Lineage::ancestors() const {
  std::map<Index, std::shared_ptr<Lineage>> ancestors;
  for (std::vector<std::shared_ptr<Lineage>> open = parents_; !open.empty();) {
    const std::shared_ptr<Lineage> call = std::move(open.back());
    open.pop_back();
    if (ancestors.emplace(call->order_, call).second) {
      open.insert(open.end(), call->parents_.begin(), call->parents_.end());
    }
  }
  return ancestors;
}

std::vector<std::shared_ptr<Progress>> Lineage::work(Context& context) const {
  const auto turn = context.take_turn();
  std::vector<std::shared_ptr<Progress>> work;
  for (const auto& [order, call] : ancestors()) work.push_back(call->progress_);
  work.push_back(progress_);
  return work;
}

void Lineage::wait(Context& context) {
  for (const std::shared_ptr<Progress>& progress : work(context)) context.activity().wait(*progress);
  const auto turn = context.take_turn();
  for (const auto& [order, call] : ancestors()) call->settle(context);
  settle(context);
  if (failure_) std::rethrow_exception(failure_);
}

void Lineage::settle(Context& context) {
  if (settled_) return;
  const std::exception_ptr of_tasks = context.activity().wait(*progress_);
  const std::exception_ptr loss = context.starpu().loss();
  const std::exception_ptr own = context.communicator().agree(loss ? loss : of_tasks);
  std::ranges::sort(parents_, {}, &Lineage::order_);
  const auto failed =
      std::ranges::find_if(parents_, [](const auto& parent) { return parent->failure_ != nullptr; });
  failure_ = failed == parents_.end() ? own : (*failed)->failure_;
  try {
    if (!failure_ && check_) check_();
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  settled_ = true;
  parents_.clear();
  check_ = nullptr;
}

}  // namespace tegula::detail
