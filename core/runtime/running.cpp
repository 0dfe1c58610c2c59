#include "core/runtime/running.hpp"

#include <cstdlib>
#include <mutex>

#include "core/machine/openmp_places.hpp"
#include "core/runtime/context.hpp"
#include "core/runtime/forks.hpp"

namespace tegula::detail {
namespace {

struct Running {
  std::mutex mutex;
  std::weak_ptr<Context> users;
  std::shared_ptr<Context> own;
  bool own_may_have_gpus = false;
};

// It is never destroyed, since the order of that and CUDA's end is unknown.
Running& running() {
  static auto* const only = new Running;
  return *only;
}

std::shared_ptr<Context> new_context(const RuntimeOptions& options) {
  const InAllOpenMpPlaces places;
  return {new Context(options), [](const Context* context) {
            if (!has_lost_workers()) delete context;
          }};
}

// Workers must stop before CUDA does, whose handlers are older than this one.
void stop_own() {
  if (has_lost_workers()) return;
  const std::lock_guard lock(running().mutex);
  running().own.reset();
}

}  // namespace

std::shared_ptr<Context> start_context(const RuntimeOptions& options) {
  require_workers();
  const std::lock_guard lock(running().mutex);
  if (running().own.use_count() == 1) running().own.reset();
  std::shared_ptr<Context> context = new_context(options);
  running().users = context;
  return context;
}

std::shared_ptr<Context> users_context() {
  if (has_lost_workers()) return nullptr;
  const std::lock_guard lock(running().mutex);
  return running().users.lock();
}

std::shared_ptr<Context> context_for(bool wants_gpus) {
  require_workers();
  auto& [mutex, users, own, own_may_have_gpus] = running();
  const std::lock_guard lock(mutex);
  if (std::shared_ptr<Context> context = users.lock()) return context;
  if (own.use_count() == 1 && wants_gpus && !own_may_have_gpus) own.reset();
  if (own) return own;
  own = new_context({.gpus = wants_gpus ? std::nullopt : std::optional(0), .local = true});
  own_may_have_gpus = wants_gpus;
  std::atexit(stop_own);
  return own;
}

}  // namespace tegula::detail
