// The bodies that are written once, over the loops of loops.hpp.

#include "codelets/checked/probing_bodies.hpp"
#include "codelets/checked/survey_bodies.hpp"
#include "codelets/ell/packing_bodies.hpp"
#include "codelets/fronts/users_rows_bodies.hpp"
#include "codelets/hierarchical/clustering_bodies.hpp"
#include "codelets/iterative/givens_bodies.hpp"

namespace tegula::detail {

template struct Clustering<Cpu>;
#define TEGULA_INSTANTIATE(T)        \
  template struct Assembly<Cpu, T>;  \
  template struct Probing<Cpu, T>;   \
  template struct Surveying<Cpu, T>; \
  template struct UsersRows<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE
template struct Givens<Cpu, double>;
template struct Givens<Cpu, std::complex<double>>;

}  // namespace tegula::detail
