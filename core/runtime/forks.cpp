#include "core/runtime/forks.hpp"

#include <link.h>
#include <pthread.h>
#include <starpu.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <vector>

#include "core/device/cuda.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

/// StarPU's global variables. It cannot be stopped without its threads, so a child sets these back to what
/// they were before it first ran.
class StarpuImage {
 public:
  StarpuImage() {
    dl_iterate_phdr(find_variables, &variables_);
    at_first_.assign(variables_.begin(), variables_.end());
  }

  [[nodiscard]] bool was_found() const { return !variables_.empty(); }
  void restore() const { std::ranges::copy(at_first_, variables_.begin()); }

 private:
  // They are in the segment that ends in zeros, after the part that the loader has made read-only.
  static int find_variables(dl_phdr_info* library, std::size_t /*size*/, void* found) {
    if (std::strstr(library->dlpi_name, "libstarpu-1") == nullptr) return 0;
    ElfW(Addr) first = 0;
    ElfW(Addr) end = 0;
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type == PT_GNU_RELRO) first = std::max(first, segment.p_vaddr + segment.p_memsz);
      if (segment.p_type != PT_LOAD || segment.p_memsz == segment.p_filesz) continue;
      first = std::max(first, segment.p_vaddr);
      end = segment.p_vaddr + segment.p_memsz;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader keeps addresses as integers
    auto* start = reinterpret_cast<std::byte*>(library->dlpi_addr + first);
    *static_cast<std::span<std::byte>*>(found) = {start, end - std::min(first, end)};
    return 1;
  }

  std::span<std::byte> variables_;
  std::vector<std::byte> at_first_;
};

int forks_so_far = 0;
std::atomic<bool> is_claimed = false;
bool is_inherited = false;
const StarpuImage* unstarted = nullptr;
bool is_hosts = false;

void begin_child() {
  ++forks_so_far;
  is_inherited = is_claimed.exchange(false) || is_inherited;
  set_home_gpu(-1);
}

}  // namespace

HomeProcess::HomeProcess() : forks_(forks_so_far) {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, begin_child);
}

bool HomeProcess::is_lost() const { return forks_ != forks_so_far; }

void HomeProcess::require() const {
  if (!is_lost()) return;
  throw InvalidInput(
      "this process was forked from the one that made this matrix or runtime, and has none of its workers; "
      "make another");
}

bool has_inherited_starpu() { return is_inherited; }

bool claim_starpu(bool is_attached) {
  if (is_inherited && (is_attached || is_hosts || unstarted == nullptr || !unstarted->was_found()))
    throw InvalidInput("this process was forked from one with a running StarPU, and has none of its workers");
  if (is_claimed.exchange(true)) return false;
  if (std::exchange(is_inherited, false)) unstarted->restore();
  is_hosts = starpu_is_initialized() != 0;
  if (!is_hosts && unstarted == nullptr) unstarted = new StarpuImage;
  return true;
}

void release_starpu() { is_claimed = false; }

}  // namespace tegula::detail
