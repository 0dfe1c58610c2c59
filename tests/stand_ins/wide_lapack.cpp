// A plug-in with a LAPACK of its own, whose integers have 64 bits. It factors only diagonal matrices.

#include <cmath>
#include <cstdint>
#include <vector>

namespace {

int own_calls = 0;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dpotrf_(const char* /*uplo*/, const std::int64_t* n, double* a, const std::int64_t* ld,
                        std::int64_t* info) {
  own_calls += *n > 0 ? 1 : 0;
  for (std::int64_t i = 0; i < *n; ++i) a[i + i * *ld] = std::sqrt(a[i + i * *ld]);
  *info = 0;
}

extern "C" bool reaches_own_lapack(std::int64_t n) {
  std::vector<double> a(n * n);
  for (std::int64_t i = 0; i < n; ++i) a[i + i * n] = 4;
  const int before = own_calls;
  std::int64_t info = -1;
  dpotrf_("L", &n, a.data(), &n, &info);
  return info == 0 && a.back() == 2 && own_calls == before + 1;
}
