#include "solvers/dense/integer_updates.hpp"

#include <deque>

#include "solvers/dense/integer_plan.hpp"
#include "tiles/matrix/arrays.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {
namespace {

Index sites_in_rank(const Context& context) { return std::max<Index>(context.common().gpus, 1); }

/// The tiles for residues. Each site, which is a GPU or a rank without one, has its own, and makes the
/// residues that it needs from the factor's tiles. A slot's next use waits for its last, which paces them.
class ResidueSlots {
 public:
  ResidueSlots(const std::shared_ptr<Context>& context, const IntegerPlan& plan)
      : sites_(sites_in_rank(*context)),
        each_(plan.slots),
        rank_(context->communicator().rank()),
        tiles_(Tiles<std::int8_t>::from(
            context,
            geometry_of_arrays(std::vector(context->communicator().size() * sites_ * each_, plan.slot_bytes),
                               [in_rank = sites_ * each_](Index k) { return static_cast<int>(k / in_rank); }),
            Structure::general,
            {.on_gpus = context->common().any_has_gpus,
             .homes = [sites = sites_, each = each_](
                          TilePosition slot) { return static_cast<int>(number(slot.row) / each % sites); }})),
        free_(sites_) {
    for (Index k = 0; k < sites_ * each_; ++k) free_[k / each_].push_back(rank_ * sites_ * each_ + k);
  }

  /// That which updates this tile. Another rank counts as one.
  [[nodiscard]] Index site_of(const Tile& tile) const {
    return tile.owner() * sites_ +
           (tile.owner() == rank_ ? tile.set->home_gpu(tile.position).value_or(0) % sites_ : 0);
  }

  /// A slot for tile (i, k), unless it has one. Of another rank's we need only know that it is there.
  std::optional<TileRef<std::int8_t>> take(Index site, TileIndex i, TileIndex k) {
    const auto [found, is_new] = taken_.try_emplace({i, k, site}, site * each_);
    if (!is_new) return std::nullopt;
    if (site / sites_ == rank_) {
      found->second = free_[site % sites_].at(0);
      free_[site % sites_].pop_front();
    }
    return (*this)(site, i, k);
  }

  TileRef<std::int8_t> operator()(Index site, TileIndex i, TileIndex k) const {
    const TileIndex slot{taken_.at({i, k, site})};
    return tiles_(slot, slot);
  }

  void free_rows_up_to(TileIndex i) {
    for (; !taken_.empty() && std::get<0>(taken_.begin()->first) <= i; taken_.erase(taken_.begin())) {
      const Index site = std::get<2>(taken_.begin()->first);
      if (site / sites_ == rank_) free_[site % sites_].push_back(taken_.begin()->second);
    }
  }

 private:
  Index sites_;
  Index each_;
  int rank_;
  Tiles<std::int8_t> tiles_;
  std::vector<std::deque<Index>> free_;
  std::map<std::tuple<TileIndex, TileIndex, Index>, Index> taken_;
};

template <class T>
class IntegerUpdates final : public DeferredUpdates {
 public:
  IntegerUpdates(const Tiles<T>& a, const IntegerPlan& plan)
      : a_(a),
        plan_(plan),
        units_(Figures::beside_diagonal(a, a.rows().largest_size())),
        slots_(a.context(), plan) {}

  void prepare(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) override {
    if (j == a_.below(k).front()) {
      for (const TileIndex i : a_.below(k)) {
        if (a_.first_in_row(i) == k) find_units(flow, i);
      }
    }
    const auto split_for = [&](TileIndex i) {
      for (const TileIndex row : {j, i}) {
        if (const auto slot = slots_.take(slots_.site_of(a_(i, j)), row, k))
          flow.submit(SplitIntoResidues<T>{}, a_(row, k), units_(row), *slot);
      }
    };
    split_for(j);
    std::ranges::for_each(rows, split_for);
  }

  void submit_due(Flow& flow, TileIndex k) override {
    flow.set_aside(units_(k));
    const Index next = number(k) + 1;
    const Index end =
        next % plan_.width == 0 ? a_.columns().count() : std::min(next + 1, a_.columns().count());
    for (Index j = next; j < end; ++j) {
      const std::span<const TileIndex> terms = terms_of(a_, plan_.width, TileIndex{j}, next);
      if (terms.empty()) continue;
      for (const TileIndex i : a_.column(TileIndex{j})) submit_tile(flow, i, TileIndex{j}, terms);
      slots_.free_rows_up_to(TileIndex{j});
    }
  }

 private:
  // They go to all ranks at once, since their owner does not see every update.
  void find_units(Flow& flow, TileIndex i) const {
    flow.submit(FindUnits<T>{}, a_(i, i), units_(i));
    for (int rank = 0; rank < a_.context()->communicator().size(); ++rank) {
      if (rank != units_(i).owner())
        flow.submit({"join", [](Cpu& /*cpu*/, const RawBlock& /*units*/) {}, rank},
                    {units_(i), Access::read});
    }
  }

  // All its operands are its owner's, so no other rank needs to know.
  void submit_tile(Flow& flow, TileIndex i, TileIndex j, std::span<const TileIndex> of_column) const {
    if (a_(i, j).owner() != a_.context()->communicator().rank()) return;
    const Index site = slots_.site_of(a_(i, j));
    std::vector<TileIndex> terms;
    std::ranges::set_intersection(of_column, steps_on(a_, i), std::back_inserter(terms));
    const Index count = std::ssize(terms);
    const Index tasks = divided_up(count, plan_.terms);
    for (Index task = 0; task < tasks; ++task) {
      std::vector<int> columns;
      std::vector<TileRef<std::int8_t>> down;
      std::vector<TileRef<std::int8_t>> across;
      for (Index term = count * task / tasks; term < count * (task + 1) / tasks; ++term) {
        columns.push_back(a_.columns().size(terms[term]));
        down.push_back(slots_(site, i, terms[term]));
        if (i != j) across.push_back(slots_(site, j, terms[term]));
      }
      flow.submit(IntegerUpdate<T>{}, columns, down, across, a_(i, j));
    }
  }

  const Tiles<T>& a_;
  IntegerPlan plan_;
  Figures units_;
  ResidueSlots slots_;
};

// Of one site. The residues take no more than the factor does, but for an allowance that serves small ones.
template <class T>
double room_for_residues(const Tiles<T>& a) {
  constexpr double allowance = 2e9;
  const Context& context = *a.context();
  const auto sites = static_cast<double>(sites_in_rank(context));
  const double own = a.storage().entries() * sizeof(T) / context.communicator().size();
  // A view's tiles have reserved nothing, and are copied to the GPUs unless they are all on the only one.
  const bool may_be_copied = a.storage().is_on_host() || sites * context.communicator().size() > 1;
  const double room = context.budget().room_to_work(context.common().gpus, may_be_copied ? own : 0);
  // The elimination's small tiles must not be refused for our sake.
  const double spare =
      2 * a.largest_column() * sizeof(T) + 4 * bytes_per_tile * static_cast<double>(a.columns().count());
  return std::min(room - spare, own + allowance) / sites;
}

}  // namespace

template <DoubleScalar T>
std::unique_ptr<DeferredUpdates> integer_updates(const Tiles<T>& a, Arithmetic wanted) {
  const std::optional<IntegerPlan> plan = plan_integers(a, wanted, [&] { return room_for_residues(a); });
  if (!plan || largest_front(a) > working_bytes_of_all(*a.context())) return nullptr;
  try {
    return std::make_unique<IntegerUpdates<T>>(a, *plan);
  } catch (const OutOfResources&) {
    // The memory was measured anew.
    return nullptr;
  }
}

template <DoubleScalar T>
bool would_take_integers(const Tiles<T>& a, Arithmetic wanted) {
  return plan_integers(a, wanted, [] { return HUGE_VAL; }).has_value();
}

#define TEGULA_INSTANTIATE(T)                                                             \
  template std::unique_ptr<DeferredUpdates> integer_updates(const Tiles<T>&, Arithmetic); \
  template bool would_take_integers(const Tiles<T>&, Arithmetic);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
