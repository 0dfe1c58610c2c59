// A program that calls LAPACK, with the drop-in linked first. The threshold is 20, and tiles have 13 rows.

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <future>
#include <iterator>
#include <random>
#include <thread>

#include "tegula/tegula.h"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"

namespace tegula::test {
namespace {

/// An argument that LAPACK takes by reference.
auto reference_to(int& number) { return &number; }
auto reference_to(const char* letter) { return letter; }
template <class T>
auto reference_to(std::vector<T>& array) {
  return array.data();
}

void* system_lapack() { return dlopen("liblapack.so.3", RTLD_LAZY); }

/// Returns `info`.
int lapack_in(void* library, const std::string& routine, auto&&... arguments) {
  int info = -99;
  reinterpret_cast<void (*)(decltype(reference_to(arguments))..., int*, std::size_t)>(
      dlsym(library, (routine + "_").c_str()))(reference_to(arguments)..., &info, 1);
  return info;
}

int lapack(const std::string& routine, auto&&... arguments) {
  return lapack_in(RTLD_DEFAULT, routine, arguments...);
}

template <class T>
std::vector<T> uniform(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> entry(-1, 1);
  std::vector<T> values(count);
  for (T& value : values) {
    value = entry(random);
    if constexpr (!std::is_floating_point_v<T>) value.imag(entry(random));
  }
  return values;
}

template <class T>
double largest_difference(const std::vector<T>& a, const std::vector<T>& b) {
  double largest = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (!(std::abs(a[k] - b[k]) <= largest))
      largest = std::isnan(std::abs(a[k] - b[k])) ? HUGE_VAL : std::abs(a[k] - b[k]);
  }
  return largest;
}

/// Whether dposv gives all ones, as it should.
bool solves_ones(int n) {
  std::vector<double> a(n * n, 1);
  for (int i = 0; i < n; ++i) a[i + i * n] += n;
  std::vector<double> b(n, 2 * n);
  return lapack("dposv", "l", n, 1, a, n, b, n) == 0 &&
         largest_difference(b, std::vector<double>(n, 1)) < 1e-13;
}

bool has_loaded(const char* library) { return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

Outcome run_scenario(const char* name, std::vector<std::string> words = {"TEGULA_VERBOSE=1"}) {
  words.insert(words.begin(), "env");
  words.insert(words.end(), {"/proc/" + std::to_string(getpid()) + "/exe", name});
  return run_program(words);
}

}  // namespace

// The unblocked routines are the reference, since they call none that we serve.
TEMPLATE_TEST_CASE("Cholesky leaves what LAPACK's does, also at a bad pivot, and touches nothing else", "",
                   double, ComplexDouble) {
  using T = TestType;
  const std::string type = std::is_same_v<T, double> ? "d" : "z";
  const int size = std::getenv("TEGULA_TILE") != nullptr ? 45 : 2500;
  for (const char* uplo : {"L", "U"}) {
    for (const int width : {-1, 0, 7, size + 3}) {
      for (const int bad : {-1, 0, 13, size - 9}) {
        if (size > 45 && (width >= 0 || bad == 13)) continue;
        CAPTURE(uplo, width, bad);
        int n = size;
        int kd = width;
        int ld = (kd < 0 ? n : kd + 1) + 2;
        const bool lower = *uplo == 'L';
        const auto place = [&](int i, int j) { return i + j * ld + (kd < 0 ? 0 : (lower ? 0 : kd) - j); };
        std::vector<T> a = uniform<T>(ld * n, 1);
        // A complex diagonal keeps its imaginary parts, which are not to be read.
        for (int i = 0; i < n; ++i) a[place(i, i)] += i == bad ? -2.0 * n : 2.0 * n;
        std::vector<T> expected = a;
        const auto factor = [&](void* library, const char* dense, const char* band, std::vector<T>& array) {
          return kd < 0 ? lapack_in(library, type + dense, uplo, n, array, ld)
                        : lapack_in(library, type + band, uplo, n, kd, array, ld);
        };
        CHECK(factor(RTLD_DEFAULT, "potrf", "pbtrf", a) == bad + 1);
        factor(system_lapack(), "potf2", "pbtf2", expected);
        // What lies past a bad pivot differs from one LAPACK to the next.
        for (int far = bad + 1; bad >= 0 && far < n; ++far) {
          for (int near = kd < 0 ? 0 : std::max(0, far - kd); near <= far; ++near) {
            const int k = lower ? place(far, near) : place(near, far);
            expected[k] = a[k];
          }
        }
        if (bad >= 0) expected[place(bad, bad)] = std::real(expected[place(bad, bad)]);
        CHECK(largest_difference(a, expected) < 1e-10);
      }
    }
  }
}

TEST_CASE("a solve that fails leaves b as it was, and LU goes on past a zero pivot") {
  int n = 30;
  std::vector<double> a = uniform<double>(n * n, 2);
  std::fill_n(&a[17 * n], n, 0);
  const std::vector<double> given = uniform<double>(n, 3);
  std::vector<double> b = given;
  std::vector<double> expected = a;
  std::vector<int> pivots(n);
  std::vector<int> expected_pivots(n);
  CHECK(lapack("dgesv", n, 1, a, n, pivots, b, n) == 18);
  lapack_in(system_lapack(), "dgetf2", n, n, expected, n, expected_pivots);
  CHECK(pivots == expected_pivots);
  CHECK(largest_difference(a, expected) < 1e-12);
  CHECK(lapack("dpotri", "U", n, a, n) == 18);
  CHECK(lapack("dposv", "U", n, 1, a, n, b, n) > 0);
  CHECK(b == given);
}

TEST_CASE("entries that are not finite get LAPACK's info") {
  int n = 30;
  std::vector<double> identity(n * n);
  for (int i = 0; i < n; ++i) identity[i + i * n] = 1;
  const auto with = [&](double entry) {
    std::vector<double> a = identity;
    a[20 + 20 * n] = entry;
    return a;
  };
  CHECK(lapack("dpotrf", "L", n, with(std::nan("")), n) == 21);
  CHECK(lapack("dpotrf", "L", n, with(HUGE_VAL), n) == 0);
  CHECK(lapack("dgetrf", n, n, with(HUGE_VAL), n, std::vector<int>(n)) == 0);
}

TEST_CASE("threads call at once") {
  std::vector<std::future<bool>> threads;
  for (int n = 18; n < 60; n += 7) {
    threads.push_back(std::async(std::launch::async, [n] {
      bool all = true;
      for (int round = 0; round < 20; ++round) all = solves_ones(n + round) && all;
      return all;
    }));
  }
  for (std::future<bool>& thread : threads) CHECK(thread.get());
}

TEST_CASE("scenario: small", "[.]") {
  CHECK(solves_ones(19));
  CHECK(!has_loaded("libstarpu-1.4.so.6"));
}

TEST_CASE("scenario: large", "[.]") {
  for (const int n : {19, 20, 200}) CHECK(solves_ones(n));
  const auto is_started = reinterpret_cast<int (*)(int*)>(
      dlsym(dlopen(TEGULA_LIBRARY, RTLD_LAZY | RTLD_NOLOAD), "MPI_Initialized"));
  int started = 1;
  is_started(&started);
  CHECK(started == 0);
}

TEST_CASE("scenario: a runtime of its own", "[.]") {
  void* library = dlopen(TEGULA_LIBRARY, RTLD_LAZY | RTLD_GLOBAL);
  CHECK(solves_ones(200));
  tegula_runtime* runtime = nullptr;
  CHECK(reinterpret_cast<decltype(&tegula_start)>(dlsym(library, "tegula_start"))(
            1, 0, TEGULA_LOCAL, &runtime) == TEGULA_SUCCESS);
  reinterpret_cast<decltype(&tegula_stop)>(dlsym(library, "tegula_stop"))(runtime);
}

TEST_CASE("scenario: fork", "[.]") {
  CHECK(status_of_child([] { return solves_ones(40); }) == 0);
  CHECK(solves_ones(41));
  CHECK(status_of_child([] { return solves_ones(42); }) == 0);
  CHECK(solves_ones(43));
}

TEST_CASE("scenario: plug-in with wide integers", "[.]") {
  CHECK(solves_ones(10));
  const auto reaches_own_lapack = reinterpret_cast<bool (*)(std::int64_t)>(
      dlsym(dlopen(TEGULA_STAND_INS "/libwide_lapack.so", RTLD_LAZY), "reaches_own_lapack"));
  for (const int n : {4, 200}) CHECK(reaches_own_lapack(n));
  CHECK(solves_ones(200));
}

TEST_CASE("scenario: getenv", "[.]") {
  // The C library frees only a list that it has made itself.
  setenv("TEGULA_SET", "1", 1);
  const std::jthread reader([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (std::getenv("TEGULA_UNSET") != nullptr || std::getenv("TEGULA_SET") == nullptr) std::abort();
    }
  });
  CHECK(solves_ones(200));
}

TEST_CASE("scenario: the program grows", "[.]") {
  constexpr int n = 3000;
  const auto bytes_in = [](int field) {
    std::ifstream pages("/proc/self/statm");
    return *std::next(std::istream_iterator<rlim_t>(pages), field) * sysconf(_SC_PAGESIZE);
  };
  CHECK(solves_ones(1000));
  const rlim_t resident = bytes_in(1);
  CHECK(solves_ones(n));
  CHECK(bytes_in(1) < resident + sizeof(double) * n * n / 4);
  const rlimit limit{bytes_in(0) + sizeof(double) * n * n * 5 / 4, RLIM_INFINITY};
  REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
  CHECK(solves_ones(n));
}

TEST_CASE("scenario: exit", "[.]") {
  static std::atomic<bool> is_over = false;
  static std::future<bool> other;
  // This is older than the drop-in's handler, and so runs after it, but before the system's LAPACK ends.
  std::atexit([] {
    is_over = true;
    if (!other.get() || !solves_ones(50)) std::_Exit(1);
  });
  CHECK(solves_ones(50));
  other = std::async(std::launch::async, [] {
    while (!is_over) {
      if (!solves_ones(60)) return false;
    }
    return true;
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

TEST_CASE("it starts only for large calls, counts only those, and survives fork and exit") {
  const auto check = [](const Outcome& outcome, const std::string& listed) {
    INFO(outcome.out);
    CHECK(outcome.status == 0);
    CHECK(outcome.err == listed);
  };
  check(run_scenario("scenario: small"), "");
  check(run_scenario("scenario: small", {"TEGULA_LAPACK_MIN_N=few"}),
        "tegula: TEGULA_LAPACK_MIN_N is ignored, since it is no whole number from 0 to 2147483647\n");
  check(run_scenario("scenario: large"), "tegula: dposv 2\n");
  check(run_scenario("scenario: large", {"OMPI_COMM_WORLD_SIZE=2"}), "");
  check(run_scenario("scenario: a runtime of its own"), "");
  check(run_scenario("scenario: fork"), "tegula: dposv 1\ntegula: dposv 2\n");
  check(run_scenario("scenario: plug-in with wide integers"), "tegula: dposv 1\n");
  for (int run = 0; run < 5; ++run) check(run_scenario("scenario: getenv", {"TEGULA_VERBOSE=0"}), "");
  check(run_scenario("scenario: exit", {"TEGULA_VERBOSE=0"}), "");
}

TEST_CASE("it gives its memory back after a call, and forwards one for which none is left") {
  // Otherwise the C library keeps tens of freed megabytes for each thread.
  const Outcome outcome = run_scenario(
      "scenario: the program grows",
      {"TEGULA_VERBOSE=1", "TEGULA_TILE=256", "CUDA_VISIBLE_DEVICES=", "MALLOC_TRIM_THRESHOLD_=131072"});
  INFO(outcome.out);
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "tegula: dposv 2\n");
}

}  // namespace tegula::test
