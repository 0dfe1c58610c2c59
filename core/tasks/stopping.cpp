#include "core/tasks/stopping.hpp"

#include <utility>

#include "tegula/stop_scope.hpp"

namespace tegula {
namespace {

thread_local const std::stop_token* token_in_scope = nullptr;

}  // namespace

StopScope::StopScope(std::stop_token token)
    : token_(std::move(token)), earlier_(std::exchange(token_in_scope, &token_)) {}
StopScope::~StopScope() { token_in_scope = earlier_; }

std::stop_token detail::callers_stop_token() {
  return token_in_scope != nullptr ? *token_in_scope : std::stop_token();
}

}  // namespace tegula
