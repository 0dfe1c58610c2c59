// LAPACK's symbols. This file needs only the C library, and takes no lock, which a fork could leave held.

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "bindings/lapack/call.hpp"
#include "bindings/lapack/system_lapack.hpp"
#include "core/tuning/thresholds.hpp"

namespace tegula::detail {
namespace {

/// A routine's name, and the place of each argument that LAPACK checks, or 0.
struct Signature {
  const char* name;
  int option, m, n, kd, nrhs, lda, ldb;
};

constexpr std::array<Signature, 10> signatures{{{"potrf", 1, 0, 2, 0, 0, 4, 0},
                                                {"potrs", 1, 0, 2, 0, 3, 5, 7},
                                                {"posv", 1, 0, 2, 0, 3, 5, 7},
                                                {"potri", 1, 0, 2, 0, 0, 4, 0},
                                                {"pbtrf", 1, 0, 2, 3, 0, 5, 0},
                                                {"pbtrs", 1, 0, 2, 3, 4, 6, 8},
                                                {"pbsv", 1, 0, 2, 3, 4, 6, 8},
                                                {"getrf", 0, 1, 2, 0, 0, 4, 0},
                                                {"getrs", 1, 0, 2, 0, 3, 5, 8},
                                                {"gesv", 0, 0, 1, 0, 2, 4, 7}}};
constexpr std::array prefixes{'s', 'd', 'c', 'z'};

struct Entry {
  KnownRoutines of_system;
  std::atomic<long> served = 0;
};
std::array<std::array<Entry, prefixes.size()>, signatures.size()> entries;

const Signature& signature_of(const LapackCall& call) { return signatures[static_cast<int>(call.routine)]; }
Entry& entry_of(const LapackCall& call) { return entries[static_cast<int>(call.routine)][call.type]; }
char upper_case(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

/// A whole number from the environment, read at the first call.
class Setting {
 public:
  static constexpr int unset = -1;
  constexpr Setting(const char* name, int most) : name_(name), most_(most) {}

  int get() {
    if (value_ == unread) value_ = read();
    return value_;
  }

 private:
  static constexpr int unread = -2;

  [[nodiscard]] int read() const {
    const char* text = std::getenv(name_);
    if (text == nullptr || *text == 0) return unset;
    char* end = nullptr;
    const long value = std::strtol(text, &end, 10);
    if (end != text && end[std::strspn(end, " \t\r")] == 0 && value >= 0 && value <= most_)
      return static_cast<int>(value);
    std::fprintf(stderr, "tegula: %s is ignored, since it is no whole number from 0 to %d\n", name_, most_);
    return unset;
  }

  const char* name_;
  int most_;
  std::atomic<int> value_ = unread;
};

constinit Setting least_n("TEGULA_LAPACK_MIN_N", INT_MAX);
constinit Setting tile("TEGULA_TILE", 32768);
constinit Setting integers("TEGULA_INTEGER_ARITHMETIC", 1);
constinit Setting verbose("TEGULA_VERBOSE", 1);

[[noreturn]] void abort_for_lack_of(const char* symbol) {
  std::fprintf(stderr, "tegula: no LAPACK of the system has %s\n", symbol);
  std::abort();
}

std::array<char, 16> symbol_of(const LapackCall& call) {
  std::array<char, 16> symbol{};
  std::snprintf(symbol.data(), symbol.size(), "%c%s_", prefixes[call.type], signature_of(call).name);
  return symbol;
}

SystemRoutine system_routine(const LapackCall& call, const void* caller) {
  KnownRoutines& known = entry_of(call).of_system;
  if (const SystemRoutine* routine = known.find(caller)) return *routine;
  const SystemRoutine routine = find_in_system(symbol_of(call).data(), caller);
  known.add(caller, routine);
  return routine;
}

bool is_worth_serving(const LapackCall& call) {
  const int n = std::min(call.m, call.n);
  if (const int least = least_n.get(); least != Setting::unset) return least == 0 || n >= least;
  const bool is_band = signature_of(call).kd != 0;
  const int width = is_band ? std::min(call.kd, n) : n;
  if (n < least_rows_for_drop_in || width < least_half_bandwidth_for_drop_in) return false;
  // A band, or a solve with few columns, may still be too little work for the way to the GPU.
  const bool only_solves =
      call.routine == Routine::potrs || call.routine == Routine::pbtrs || call.routine == Routine::getrs;
  const double products = 1.0 * n * width * (only_solves ? 2.0 * call.nrhs : width) * (is_band ? 3 : 1);
  return products >= 1.0 * least_rows_for_drop_in * least_rows_for_drop_in * least_rows_for_drop_in;
}

int first_wrong_argument(const LapackCall& call) {
  const Signature& at = signature_of(call);
  const char* options = call.routine == Routine::getrs ? "NTC" : "UL";
  const std::array<std::pair<int, bool>, 7> faults{
      {{at.option, call.option == 0 || std::strchr(options, call.option) == nullptr},
       {at.m, call.m < 0},
       {at.n, call.n < 0},
       {at.kd, call.kd < 0},
       {at.nrhs, call.nrhs < 0},
       {at.lda, at.kd != 0 ? call.lda <= call.kd : call.lda < std::max(1, call.m)},
       {at.ldb, call.ldb < std::max(1, call.n)}}};
  for (const auto& [place, is_wrong] : faults) {
    if (place != 0 && is_wrong) return place;
  }
  return 0;
}

void report_wrong_argument(const LapackCall& call, int place, const void* caller) {
  constexpr std::size_t length = 6;
  std::array<char, length + 1> name{};
  std::snprintf(name.data(), name.size(), "%c%-5.5s", prefixes[call.type], signature_of(call).name);
  std::ranges::transform(name, name.begin(), upper_case);
  void* xerbla = dlsym(RTLD_DEFAULT, "xerbla_");
  if (xerbla == nullptr) xerbla = find_in_system("xerbla_", caller).address;
  if (xerbla == nullptr) abort_for_lack_of("xerbla_");
  reinterpret_cast<void (*)(const char*, const int*, std::size_t)>(xerbla)(name.data(), &place, length);
}

int serve(LapackCall call) {
  static std::atomic<decltype(&tegula_detail_serve_lapack)> server = nullptr;
  if (server == nullptr) {
    // A program that links StarPU or Tegula may start its own runtime later, and ours would be in the way.
    if (dlsym(RTLD_DEFAULT, "starpu_init") != nullptr) return declined;
    void* library = dlopen(TEGULA_LIBRARY, RTLD_LAZY);
    if (void* found = library != nullptr ? dlsym(library, "tegula_detail_serve_lapack") : nullptr) {
      server = reinterpret_cast<decltype(&tegula_detail_serve_lapack)>(found);
    } else {
      std::fprintf(stderr, "tegula: the system's LAPACK answers all calls: %s\n", dlerror());
      server = [](const LapackCall* /*call*/) noexcept { return declined; };
    }
  }
  call.tile = std::max(0, tile.get());
  call.arithmetic = integers.get() - Setting::unset;
  return server.load()(&call);
}

/// `arguments` are the routine's own, with the hidden length of any letter among them.
template <class... Arguments>
void answer(const void* caller, const LapackCall& call, int* info, Arguments... arguments) {
  const SystemRoutine of_system = system_routine(call, caller);
  if (!of_system.is_wide && is_worth_serving(call)) {
    if (const int place = first_wrong_argument(call); place != 0) {
      *info = -place;
      return report_wrong_argument(call, place, caller);
    }
    if (const int result = std::min(call.m, call.n) == 0 ? 0 : serve(call); result != declined) {
      *info = result;
      ++entry_of(call).served;
      return;
    }
  }
  if (of_system.address == nullptr) abort_for_lack_of(symbol_of(call).data());
  reinterpret_cast<void (*)(Arguments...)>(of_system.address)(arguments...);
}

[[gnu::constructor]] void count_anew_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    for (auto& of_routine : entries) {
      for (Entry& entry : of_routine) entry.served = 0;
    }
  });
}

[[gnu::destructor]] void list_what_was_served() {
  for (std::size_t routine = 0; verbose.get() == 1 && routine < entries.size(); ++routine) {
    for (std::size_t type = 0; type < prefixes.size(); ++type) {
      if (const long count = entries[routine][type].served; count > 0)
        std::fprintf(stderr, "tegula: %c%s %ld\n", prefixes[type], signatures[routine].name, count);
    }
  }
}

using Letter = const char*;
using Number = const int*;
// C programs often leave the length out.
constexpr std::size_t one_letter = 1;

}  // namespace

#define TEGULA_ROUTINE extern "C" TEGULA_EXPORT void
#define TEGULA_ANSWER(...) answer(__builtin_return_address(0), __VA_ARGS__)

#define TEGULA_ON_TRIANGLE(prefix, type, routine)                                                            \
  TEGULA_ROUTINE prefix##routine##_(Letter uplo, Number n, void* a, Number lda, int* info) {                 \
    TEGULA_ANSWER({Routine::routine, type, upper_case(*uplo), *n, *n, 0, 0, a, *lda}, info, uplo, n, a, lda, \
                  info, one_letter);                                                                         \
  }
#define TEGULA_WITH_TRIANGLE(prefix, type, routine)                                                         \
  TEGULA_ROUTINE prefix##routine##_(Letter uplo, Number n, Number nrhs, void* a, Number lda, void* b,       \
                                    Number ldb, int* info) {                                                \
    TEGULA_ANSWER({Routine::routine, type, upper_case(*uplo), *n, *n, 0, *nrhs, a, *lda, nullptr, b, *ldb}, \
                  info, uplo, n, nrhs, a, lda, b, ldb, info, one_letter);                                   \
  }
#define TEGULA_WITH_BAND(prefix, type, routine)                                                           \
  TEGULA_ROUTINE prefix##routine##_(Letter uplo, Number n, Number kd, Number nrhs, void* a, Number lda,   \
                                    void* b, Number ldb, int* info) {                                     \
    TEGULA_ANSWER(                                                                                        \
        {Routine::routine, type, upper_case(*uplo), *n, *n, *kd, *nrhs, a, *lda, nullptr, b, *ldb}, info, \
        uplo, n, kd, nrhs, a, lda, b, ldb, info, one_letter);                                             \
  }
#define TEGULA_ROUTINES(prefix, type)                                                                        \
  TEGULA_ON_TRIANGLE(prefix, type, potrf)                                                                    \
  TEGULA_ON_TRIANGLE(prefix, type, potri)                                                                    \
  TEGULA_WITH_TRIANGLE(prefix, type, potrs)                                                                  \
  TEGULA_WITH_TRIANGLE(prefix, type, posv)                                                                   \
  TEGULA_WITH_BAND(prefix, type, pbtrs)                                                                      \
  TEGULA_WITH_BAND(prefix, type, pbsv)                                                                       \
  TEGULA_ROUTINE prefix##pbtrf_(Letter uplo, Number n, Number kd, void* a, Number lda, int* info) {          \
    TEGULA_ANSWER({Routine::pbtrf, type, upper_case(*uplo), *n, *n, *kd, 0, a, *lda}, info, uplo, n, kd, a,  \
                  lda, info, one_letter);                                                                    \
  }                                                                                                          \
  TEGULA_ROUTINE prefix##getrf_(Number m, Number n, void* a, Number lda, int* ipiv, int* info) {             \
    TEGULA_ANSWER({Routine::getrf, type, 0, *m, *n, 0, 0, a, *lda, ipiv}, info, m, n, a, lda, ipiv, info);   \
  }                                                                                                          \
  TEGULA_ROUTINE prefix##getrs_(Letter trans, Number n, Number nrhs, void* a, Number lda, int* ipiv,         \
                                void* b, Number ldb, int* info) {                                            \
    TEGULA_ANSWER({Routine::getrs, type, upper_case(*trans), *n, *n, 0, *nrhs, a, *lda, ipiv, b, *ldb},      \
                  info, trans, n, nrhs, a, lda, ipiv, b, ldb, info, one_letter);                             \
  }                                                                                                          \
  TEGULA_ROUTINE prefix##gesv_(Number n, Number nrhs, void* a, Number lda, int* ipiv, void* b, Number ldb,   \
                               int* info) {                                                                  \
    TEGULA_ANSWER({Routine::gesv, type, 0, *n, *n, 0, *nrhs, a, *lda, ipiv, b, *ldb}, info, n, nrhs, a, lda, \
                  ipiv, b, ldb, info);                                                                       \
  }

TEGULA_ROUTINES(s, 0)
TEGULA_ROUTINES(d, 1)
TEGULA_ROUTINES(c, 2)
TEGULA_ROUTINES(z, 3)

}  // namespace tegula::detail
