#include "core/mpi/routing.hpp"

#include <fmt/format.h>

#include <limits>
#include <numeric>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

std::vector<int> starts_of(const std::vector<Index>& counts) {
  constexpr Index most = std::numeric_limits<int>::max();
  if (std::reduce(counts.begin(), counts.end()) > most)
    throw OutOfResources(fmt::format("a rank can give or take at most {} entries; use more ranks", most));
  std::vector<int> starts{0};
  for (const Index count : counts) starts.push_back(starts.back() + static_cast<int>(count));
  return starts;
}

}  // namespace

void Routing::plan(const Communicator& ranks) {
  std::vector<Index> to_each(ranks.size());
  for (const int rank : places_) ++to_each[rank];
  std::vector<Index> from_each(ranks.size());
  std::vector<int> one_each(ranks.size() + 1);
  std::iota(one_each.begin(), one_each.end(), 0);
  ranks.exchange(sizeof(Index), to_each.data(), one_each, from_each.data(), one_each);
  ranks.together([&] {
    sent_ = starts_of(to_each);
    received_ = starts_of(from_each);
  });
  std::vector<int> next = sent_;
  for (int& place : places_) place = next[place]++;
}

}  // namespace tegula::detail
