#include "solvers/hierarchical/h2_product.hpp"

#include "codelets/hierarchical/h2.hpp"
#include "core/runtime/context.hpp"

namespace tegula::detail {
namespace {

// With less, ranks grow tenfold; with more, the near blocks are most of the work.
constexpr double admissibility_of_products = 3;
// A reference serves for few products, so it trades their time for lower ranks.
constexpr double admissibility_of_references = 5;
// Below this part of a cell's longest column, a QR follows its own rounding errors.
constexpr double rounding_of_products = 1e-15;
constexpr int fewest_samples = 1024;
constexpr Index most_new_landmarks = 256;

}  // namespace

// Each sample stands for more rows, and each skeleton point for more columns, the more points there are.
Fidelity Fidelity::for_error(double error, Index points, std::span<const Index> outliers) {
  return {error / (10 * std::sqrt(1 + static_cast<double>(points) / fewest_samples)),
          1,
          {outliers.begin(), outliers.begin() + std::min(std::ssize(outliers), most_new_landmarks)}};
}

Fidelity Fidelity::tightened(double excess, std::span<const Index> worst) const {
  // A larger excess is due to the samples, not to the cutoff.
  constexpr double most_excess = 25;
  Fidelity closer{cutoff / (4 * std::min(excess, most_excess)), 2 * sampling, landmarks};
  std::ranges::copy(worst.first(std::min(std::ssize(worst), most_new_landmarks)),
                    std::back_inserter(closer.landmarks));
  return closer;
}

Fidelity Fidelity::of_reference() const { return {cutoff / 16, 2 * sampling, landmarks, true}; }

template <class T>
H2Product<T>::H2Product(std::shared_ptr<const Clustered<T>> a, Fidelity fidelity)
    : a_(std::move(a)), fidelity_(std::move(fidelity)) {
  require_compressible(a_->kernel());
  const Partners partners(*a_->tree(),
                          fidelity_.is_reference ? admissibility_of_references : admissibility_of_products);
  const auto top =
      std::ranges::find_if(partners.far, [](const auto& lists) { return !lists->cells.empty(); });
  tiers_ =
      nested_bases(*a_, partners,
                   {.top = static_cast<int>(top - partners.far.begin()),
                    .cutoff = {fidelity_.cutoff, rounding_of_products},
                    .samples = [&](int m) { return fidelity_.sampling * std::max(fewest_samples, 2 * m); },
                    .landmarks = fidelity_.landmarks});
  for (const Tier<T>& tier : tiers_)
    pairs_.push_back({tier.runs(), tier.size(), tier.size(),
                      (tier.parts == 0 ? partners.near : partners.far)[tier.level]});
  kept_.resize(tiers_.size());
  double entries = 0;
  for (const CellLayout& pairs : pairs_)
    entries += static_cast<double>(pairs.blocks_before(pairs.runs.cells) * pairs.block_size());
  const Context& context = *a_->context();
  const double ample_room = 4 * entries * sizeof(T) / a_->leaves().ranks;
  const bool is_on_cores = context.tuning().keeps_entries();
  const bool has_function = a_->kernel().function != nullptr;
  if (fidelity_.is_reference ? has_function && !is_on_cores
                             : has_function || (is_on_cores && context.budget().has_room(ample_room)))
    keep_pairs();
}

template <class T>
void H2Product<T>::keep_pairs() {
  for (std::size_t t = 0; t < tiers_.size(); ++t) kept_[t] = {a_->context(), pairs_[t]};
  run_flow(*a_->context(), "h2", [&](Flow& flow) {
    for (std::size_t t = 0; t < tiers_.size(); ++t) {
      for_each_run(tiers_[t].runs(), [&](const std::vector<int>& cells) {
        if (const std::vector<int> others = listed_for(cells, *pairs_[t].pairs); !others.empty())
          flow.submit(EvaluatePairs<T>{}, a_->kernel(), kept_[t].of(cells),
                      tiers_[t].sites.of(cells, others));
      });
    }
  });
}

template <class T>
Index H2Product<T>::bytes() const {
  Index total = 0;
  for (std::size_t t = 0; t < tiers_.size(); ++t)
    total += tiers_[t].sites.bytes() + tiers_[t].z.bytes() + kept_[t].bytes();
  return total;
}

template <class T>
Operator<T> H2Product<T>::bound_to(const Tiles<T>& like) const {
  std::vector<CellArrays<T>> up;
  std::vector<CellArrays<T>> down;
  for (const Tier<T>& tier : tiers_) {
    for (auto* vectors : {&up, &down})
      vectors->emplace_back(a_->context(),
                            CellLayout{tier.runs(), tier.size(), like.columns().largest_size()});
  }
  return [this, up, down](const Tiles<T>& x, const Tiles<T>& y) {
    Flow flow(*a_->context(), "h2");
    const Index top = std::ssize(tiers_) - 1;
    for (const TileIndex j : x.tile_columns()) {
      flow.next_step();
      a_->pad(flow, x, j, up[0]);
      for (Index t = 1; t <= top; ++t) {
        for_each_run(tiers_[t].runs(), [&](const std::vector<int>& cells) {
          flow.submit(GatherUp<T>{}, up[t].of(cells), tiers_[t].z.of(cells),
                      up[t - 1].of(parts_of(cells, tiers_[t].parts)));
        });
      }
      for (Index t = top; t >= 0; --t) {
        flow.next_step();
        for_each_run(tiers_[t].runs(), [&](const std::vector<int>& cells) {
          const std::vector<int> others = listed_for(cells, *pairs_[t].pairs);
          const bool is_kept = kept_[t].exists() && !others.empty();
          flow.submit(InteractCells<T>{}, a_->kernel(), down[t].of(cells),
                      is_kept ? kept_[t].of(cells) : typename CellArrays<T>::Pieces{pairs_[t], {}, {}},
                      is_kept ? tiers_[t].sites.of({}) : tiers_[t].sites.of(cells, others), up[t].of(others));
          if (t == top) return;
          const std::vector<int> wholes = wholes_of(cells, tiers_[t + 1].parts);
          flow.submit(SpreadDown<T>{}, down[t].of(cells), tiers_[t + 1].z.of(wholes), down[t + 1].of(wholes));
        });
      }
      a_->unpad(flow, down[0], y, j);
    }
  };
}

#define TEGULA_INSTANTIATE(T) template class H2Product<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
