#include "core/machine/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

namespace tegula::detail {
namespace {

// setenv would free the list that another thread's getenv may be reading. So a new variable goes at the end
// of a list of ours, which has room, and neither that nor its text is ever freed.
void append_variable(const std::string& assignment) {
  constexpr std::size_t spare = 64;
  static std::mutex mutex;
  static auto& texts = *new std::set<std::string>;
  static char** list = nullptr;
  static std::size_t room = 0;
  const std::lock_guard lock(mutex);
  std::size_t count = 0;
  while (environ != nullptr && environ[count] != nullptr) ++count;
  if (environ != list || count + 1 >= room) {
    room = count + spare;
    list = new char* [room] {};
    std::copy_n(environ, count, list);
    std::atomic_ref(environ).store(list);
  }
  list[count + 1] = nullptr;
  std::atomic_ref(list[count]).store(const_cast<char*>(texts.insert(assignment).first->c_str()));
}

}  // namespace

void ScopedEnvironment::apply(const std::string& name, const std::optional<std::string>& value) {
  if (!value) {
    unsetenv(name.c_str());
  } else if (std::getenv(name.c_str()) != nullptr) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    append_variable(name + "=" + *value);
  }
}

}  // namespace tegula::detail
