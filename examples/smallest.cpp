// Solves a system of three equations, whose answer is 1, 2, 3.

#include <cstdio>
#include <tegula/tegula.hpp>
#include <vector>

int main() try {
  const std::vector<double> a{4, 1, 0, 1, 4, 1, 0, 1, 4};
  const std::vector<double> b{6, 12, 14};
  std::vector<double> x;

  tegula::solve(tegula::Matrix<double>::dense(a.data(), 3), b, x);
  std::printf("x = %.6f %.6f %.6f\n", x[0], x[1], x[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
