// As OpenBLAS loads, it starts a thread for each core, which waits for its buffer for ever if `ulimit -v` or
// `-d` leaves no room. So this runs before the constructors of all libraries, and can use only system calls.

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <string_view>

namespace {

bool is_limited(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

int threads_of_openblas(char** environment) {
  constexpr int most_in_a_build = 64;
  cpu_set_t allowed{};
  const int cores =
      std::min(sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : most_in_a_build,
               most_in_a_build);
  for (const std::string_view name : {"OPENBLAS_NUM_THREADS=", "OMP_NUM_THREADS="}) {
    for (char** entry = environment; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      int threads = 0;
      if (text.starts_with(name)) std::from_chars(text.begin() + name.size(), text.end(), threads);
      if (threads > 0) return std::min(threads, cores);
    }
  }
  return cores;
}

void require_room_to_load(int /*count*/, char** /*arguments*/, char** environment) {
  // A buffer and a stack. The first thread's share is for the other libraries.
  constexpr std::size_t per_thread = std::size_t{140} << 20U;
  constexpr int out_of_resources = 3;
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return;
  const std::size_t bytes = per_thread * threads_of_openblas(environment);
  void* room =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room != MAP_FAILED) {
    munmap(room, bytes);
    return;
  }
  constexpr std::string_view message =
      "tegula: ulimit -v or -d leaves too little for OpenBLAS's threads; raise it, or set "
      "OPENBLAS_NUM_THREADS=1\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(out_of_resources);
}

[[gnu::used, gnu::section(".preinit_array")]] auto* const before_all_constructors = &require_room_to_load;

}  // namespace
