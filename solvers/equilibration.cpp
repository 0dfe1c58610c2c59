#include "tegula/solvers/equilibration.hpp"

#include <cmath>

#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/scaling.hpp"

namespace tegula {

using namespace detail;

namespace {

// Both a weight and its reciprocal stay in range.
template <class T>
std::vector<double> weights_for(std::vector<double> largest) {
  constexpr int widest = std::numeric_limits<Real<T>>::max_exponent - 2;
  for (double& size : largest)
    size =
        size > 0 && std::isfinite(size) ? std::ldexp(1.0, std::clamp(-std::ilogb(size), -widest, widest)) : 1;
  return largest;
}

}  // namespace

template <Scalar T>
Equilibration equilibration(const TileMatrix<T>& a) {
  const Tiles<T> tiles = input(a);
  Equilibration weights{weights_for<T>(row_norms_of<T>(tiles, Join::maximum, nullptr)),
                        std::vector<double>(a.columns(), 1)};
  const Scaling<T> of_transpose = Scaling<T>(tiles, weights).seen(as_transpose);
  weights.columns = weights_for<T>(row_norms_of(tiles.transpose(), Join::maximum, &of_transpose));
  return weights;
}

#define TEGULA_INSTANTIATE(T) template Equilibration equilibration(const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
