// The bodies that are written once, over the loops of loops.hpp.

#include "codelets/loops/loops.cuh"
// The loops come first.
#include "codelets/checked/probing_bodies.hpp"
#include "codelets/checked/survey_bodies.hpp"
#include "codelets/ell/packing_bodies.hpp"
#include "codelets/fronts/users_rows_bodies.hpp"
#include "codelets/hierarchical/clustering_bodies.hpp"
#include "codelets/iterative/givens_bodies.hpp"

namespace tegula::detail {

template struct Clustering<Gpu>;
#define TEGULA_INSTANTIATE(T)        \
  template struct Assembly<Gpu, T>;  \
  template struct Probing<Gpu, T>;   \
  template struct Surveying<Gpu, T>; \
  template struct UsersRows<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE
template struct Givens<Gpu, double>;
template struct Givens<Gpu, std::complex<double>>;

}  // namespace tegula::detail
