#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/tasks/activity.hpp"

namespace tegula::detail {

class Context;

/// One call, and the calls whose results it read. A failure reaches those who wait for what it fed, and
/// nobody else. Every rank builds the same graph of these.
class Lineage {
 public:
  /// `order` rises from call to call.
  explicit Lineage(Index order) : order_(order) {}
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  ~Lineage();

  [[nodiscard]] const std::shared_ptr<Progress>& progress() const { return progress_; }
  [[nodiscard]] Index order() const { return order_; }
  void add_parent(const std::shared_ptr<Lineage>& parent);
  /// `check` runs, on all ranks, when the call's tasks have ended and somebody waits. It may throw an Error.
  void set_check(std::function<void()> check) { check_ = std::move(check); }

  /// Waits for this call and its ancestors, and throws the first failure among them. Collective.
  void wait(Context& context);
  /// What that would wait for on this rank.
  std::vector<std::shared_ptr<Progress>> work(Context& context) const;

 private:
  /// Those that are still to be settled, and their parents, by their order.
  [[nodiscard]] std::map<Index, std::shared_ptr<Lineage>> ancestors() const;
  void settle(Context& context);

  Index order_;
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  std::vector<std::shared_ptr<Lineage>> parents_;
  std::function<void()> check_;
  bool settled_ = false;
  std::exception_ptr failure_;
};

}  // namespace tegula::detail
