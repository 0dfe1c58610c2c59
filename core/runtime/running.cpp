#include "core/runtime/running.hpp"

#include <pthread.h>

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

// It is never destroyed, since the order of that and CUDA's end is unknown. A forked child begins anew.
Running& running() {
  static auto* only = new Running;
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { only = new Running; });
  return *only;
}

std::shared_ptr<Context> new_context(RuntimeOptions options) {
  // The ranks are its parent's.
  if (has_inherited_starpu()) options.local = true;
  const InAllOpenMpPlaces places;
  return {new Context(options), [](const Context* context) {
            if (!context->home().is_lost()) delete context;
          }};
}

// Workers must stop before CUDA does, whose handlers are older than this one.
void stop_own() {
  const std::lock_guard lock(running().mutex);
  running().own.reset();
}

}  // namespace

std::shared_ptr<Context> start_context(const RuntimeOptions& options) {
  const std::lock_guard lock(running().mutex);
  if (running().own.use_count() == 1) running().own.reset();
  std::shared_ptr<Context> context = new_context(options);
  running().users = context;
  return context;
}

std::shared_ptr<Context> users_context() {
  const std::lock_guard lock(running().mutex);
  return running().users.lock();
}

std::shared_ptr<Context> context_for(bool wants_gpus) {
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
