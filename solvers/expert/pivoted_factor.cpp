#include "solvers/expert/pivoted_factor.hpp"

#include <fmt/format.h>

#include <numbers>

#include "core/runtime/context.hpp"
#include "solvers/checked/factor_checks.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/checked/scaled_matrix.hpp"
#include "solvers/fronts/pivot_search.hpp"

namespace tegula::detail {
namespace {

template <class Entry>
Arrays<Entry> copies_of(const auto& fronts, const std::vector<const std::vector<Entry>*>& lists) {
  const auto load = [lists](Cpu& cpu, Index k, Entry* to, Location location) {
    copy_array(cpu, lists[k]->data(), {}, to, location, std::ssize(*lists[k]));
  };
  return {fronts.context(), std::vector<Index>(lists.size(), fronts.plan().order()),
          [](Index /*k*/) { return 0; }, beside_fronts(fronts.plan(), Arrays<Entry>::loaded_by(load), {})};
}

}  // namespace

template <class T>
PivotedFactor<T>::PivotedFactor(PivotedFronts<T> fronts, FoundPivots<T> d, Matched matched)
    : fronts_(std::move(fronts)),
      d_(std::move(d)),
      matched_(std::move(matched)),
      is_permuted_(!std::ranges::is_sorted(matched_.rows)),
      replaced_(d_, plan().order(), std::bind_front(&PivotedFactor::solve_with_fronts, this),
                matched_.symmetry == Op::adjoint) {}

template <class T>
TileMatrix<T> PivotedFactor<T>::view_of(std::vector<T>& columns) const {
  return view_of_columns(context(), columns, plan().order(), vector_shape(*context(), plan()).tile);
}

template <class T>
void PivotedFactor<T>::solve_with_fronts(std::vector<T>& columns, Op op) const {
  TileMatrix<T> view = view_of(columns);
  fronts_.solve(orientation_of<T>(op), output(view));
  view.wait();
}

template <class T>
std::optional<Determinant> PivotedFactor<T>::determinant() const {
  Index gain = 0;
  for (const std::vector<double>* side : {&matched_.weights.rows, &matched_.weights.columns}) {
    for (const double weight : *side) gain += std::ilogb(weight);
  }
  Determinant all = replaced_.determinant();
  all.logarithm += static_cast<double>(d_.determinant.logarithm - gain * std::numbers::ln2_v<long double>);
  all.sign *= is_odd(matched_.rows) ? -d_.determinant.sign : d_.determinant.sign;
  if ((!is_complex<T> || matched_.symmetry == Op::adjoint) && !all.zero_pivot)
    all.sign = all.sign.real() < 0 ? -1 : 1;
  return all;
}

template <class T>
std::optional<Inertia> PivotedFactor<T>::inertia() const {
  if (matched_.symmetry != Op::adjoint) return std::nullopt;
  const Inertia more = replaced_.inertia();
  if (more.zero > 0) return std::nullopt;
  return Inertia{d_.positive + more.positive, plan().order() - d_.positive + more.negative};
}

template <class T>
bool PivotedFactor<T>::solve_on_gpu(TileMatrix<T>& view, Op op) {
  const Tiles<T> b = output(view);
  if (replaced_.count() > 0 || !moves_at_once(fronts_.sides()[0], b)) return false;
  if (!lists_)
    lists_.emplace(copies_of<int>(fronts_, {&matched_.rows}),
                   copies_of<double>(fronts_, {&matched_.weights.rows, &matched_.weights.columns}));
  RowChange in{{}, {lists_->second[0]}};
  RowChange out{{}, {lists_->second[matched_.sides() - 1]}};
  if (is_permuted_) in.rows.push_back(lists_->first[0]);
  if (op != Op::none) std::swap(in, out);
  fronts_.solve(orientation_of<T>(op), b, in, out);
  view.wait();
  return true;
}

// A⁻¹ = C B⁻¹ P R
template <class T>
void PivotedFactor<T>::solve(std::vector<T>& columns, Op op) {
  if (plan().limits().solves_on_one_gpu()) {
    if (TileMatrix<T> view = view_of(columns); solve_on_gpu(view, op)) return;
  }
  const Index n = plan().order();
  const Order& rows = matched_.rows;
  std::vector<T> before;
  context()->communicator().together([&] { before.resize(is_permuted_ ? n : 0); });
  const auto weigh = [&](const std::vector<double>& side) {
    for (Index top = 0; top < std::ssize(columns); top += n) {
      for (Index i = 0; i < n; ++i) columns[top + i] *= static_cast<Real<T>>(side[i]);
    }
  };
  const auto permute = [&] {
    for (Index top = 0; is_permuted_ && top < std::ssize(columns); top += n) {
      std::copy_n(&columns[top], n, before.begin());
      for (Index i = 0; i < n; ++i)
        op == Op::none ? columns[top + i] = before[rows[i]] : columns[top + rows[i]] = before[i];
    }
  };
  weigh(op == Op::none ? matched_.weights.rows : matched_.weights.columns);
  if (op == Op::none) permute();
  replaced_.solve(columns, op);
  if (op != Op::none) permute();
  weigh(op == Op::none ? matched_.weights.columns : matched_.weights.rows);
}

template <class T>
ListedPlaces PivotedFactor<T>::places_in_b(const SparsePattern& places) const {
  ListedPlaces listed;
  context()->communicator().together([&] {
    const Order columns = matched_.rows_in_b();
    for_each_entry(places, [&](Index /*k*/, Index i, Index j) { listed.add(i, columns[j]); });
  });
  return listed;
}

template <class T>
bool PivotedFactor<T>::covers(const SparsePattern& places) const {
  const ListedPlaces listed = places_in_b(places);
  bool has_all = true;
  for_each_entry(listed.pattern(plan().order()), [&](Index /*k*/, Index i, Index j) {
    has_all = has_all && (i == j || plan().locate(i, j));
  });
  return context()->communicator().all(has_all);
}

// The errors of later fronts reach a column through that of L⁻¹, whose norm a few random vectors show.
template <class T>
std::vector<double> PivotedFactor<T>::error_growth() const {
  const Index n = plan().order();
  std::vector<double> growth(n);
  for (const Fronts<T>& side : fronts_.sides()) {
    std::vector<T> y = random_vectors<T>(std::vector<double>(n, 1), few_columns);
    TileMatrix<T> view = view_of(y);
    solve_in_fronts(side, std::nullopt, output(view));
    view.wait();
    for (Index k = 0; k < std::ssize(y); ++k) growth[matched_.rows[k % n]] += std::norm(y[k]);
  }
  return growth;
}

template <class T>
std::vector<T> PivotedFactor<T>::inverse_at(const SparsePattern& places, bool stays) {
  const ListedPlaces listed = places_in_b(places);
  const SparsePattern in_b = listed.pattern(plan().order(), places.dealt);
  std::vector<T> entries = replaced_.corrections(in_b);
  const PivotedFronts<T> inverse = stays ? fronts_.copy() : fronts_;
  inverse.invert();
  const std::vector<T> found = inverse.entries(in_b);
  for_each_entry(in_b, [&](Index k, Index i, Index j) {
    entries[k] = static_cast<Real<T>>(matched_.weights.columns[i]) * (entries[k] + found[k]) *
                 static_cast<Real<T>>(matched_.weights.rows[matched_.rows[j]]);
  });
  return entries;
}

template <class T>
FactorContents PivotedFactor<T>::contents() {
  FrontsToSave fronts{&plan(), &fronts_.sides()[0].tiles().storage(), {}};
  if (matched_.sides() == 2) fronts.upper = &fronts_.sides()[1].tiles().storage();
  fronts.pivots = bytes_of(fronts_.pivot_rows());
  fronts.matched_rows = matched_.rows;
  return {.entries = std::move(fronts), .scaling = matched_.weights};
}

template <class T>
MatchedAnalysis& analyse_matched(SparseMatrix<T>& a, const MatchedRequest& request) {
  std::unique_ptr<MatchedAnalysis>& kept = a.matched_analysis();
  const auto key_of = [](const MatchedRequest& of) {
    return std::tie(of.symmetry, of.pivoting, of.ordering, of.moves_rows);
  };
  if (!kept || key_of(kept->request()) != key_of(request))
    kept = std::make_unique<MatchedAnalysis>(a.context(), request);
  try {
    kept->take_values(a.magnitudes(), widest_gain<T>, request.is_exact);
  } catch (const NumericalFailure& failure) {
    throw Unsolvable(failure.what());
  }
  if (request.weights) kept->take_weights(*request.weights);
  static_cast<void>(kept->analysis(a.share()));
  return *kept;
}

template <class T>
Equilibration balanced_weights(const SparseMatrix<T>& a, bool is_symmetric, Balancing start) {
  const Magnitudes magnitudes = a.magnitudes();
  Equilibration weights;
  a.context()->communicator().together([&] {
    const std::vector<double> zeros(a.order());
    const Gains first = start == Balancing::as_given ? Gains{zeros, zeros} : least_squares_gains(magnitudes);
    weights = weights_from(balanced(magnitudes, first), is_symmetric, widest_gain<T>);
  });
  return weights;
}

// One rank searches, as the others might round otherwise.
template <class T>
bool follow_trial(const SparseMatrix<T>& a, MatchedAnalysis& analysis, double least) {
  const Communicator& ranks = a.context()->communicator();
  const FrontPlan& plan = analysis.first_plan();
  // A front and its children, each with both triangles.
  if (!a.context()->budget().has_room(3 * std::pow(plan.costs().tallest, 2) * sizeof(T))) return false;
  std::vector<PlacedEntry<T>> own;
  std::vector<PlacedEntry<T>> all;
  const auto values = a.template weighted_values<T>(analysis.matched().weights);
  ranks.together([&] {
    const Order rows = analysis.matched().rows_in_b();
    for_each_entry(a.share(), [&](Index k, Index i, Index j) {
      own.push_back({plan.place_of(rows[i]), plan.place_of(j), values[k]});
    });
    all.reserve(ranks.rank() == 0 ? static_cast<std::size_t>(a.survey().entries) : 0);
  });
  ranks.for_each_of_all(own, [&](int /*rank*/, const PlacedEntry<T>& entry) {
    if (ranks.rank() == 0) all.push_back(entry);
  });
  std::optional<PivotSequence> found;
  ranks.together([&] {
    found = ranks.rank() == 0 ? search_pivots(plan, std::move(all), least)
                              : PivotSequence{Order(a.order()), Order(a.order())};
  });
  if (!ranks.all(found.has_value()) || !found) return false;
  ranks.merge(found->rows);
  ranks.merge(found->partners);
  analysis.follow(*found);
  return true;
}

template <class F, class T>
std::unique_ptr<PivotedFactor<F>> factor_matched(const SparseMatrix<T>& a, MatchedAnalysis& analysis,
                                                 bool is_strict, Index& delayed, double scale) {
  // Each costs a solve, and all together a dense factor. A few cost less than a delay.
  constexpr Index few_replaced = 32;
  constexpr Index most_replaced = 2048;
  constexpr int most_delays = 12;
  constexpr double rounding = std::numeric_limits<Real<F>>::epsilon();
  constexpr double noise = 100 * rounding;
  Matched matched = analysis.matched();
  for (std::vector<double>* side : {&matched.weights.rows, &matched.weights.columns}) {
    for (double& weight : *side) weight *= scale;
  }
  PivotRule rule = matched.rule<F>(analysis.request().pivoting == Pivoting::none ? 0
                                   : is_strict                                   ? 0.03
                                                                                 : std::cbrt(rounding));
  Index before = std::numeric_limits<Index>::max();
  bool has_searched = false;
  bool has_bounded_multipliers = false;
  for (int delays = 0;;) {
    const auto values = a.template weighted_values<F>(matched.weights);
    PivotedFronts<F> fronts(*for_fronts(TileMatrix<F>::sparse(analysis.analysis(a.share()), values.get(),
                                                              a.share().row_indices.size())),
                            rule);
    Future<FoundPivots<F>> factored = fronts.factor();
    const FoundPivots<F> d = factored.get();
    const Index count = std::ssize(d.replaced);
    const FrontCosts& costs = fronts.plan().costs();
    // A solve has the rate of the memory, and a trial elimination that of one core's BLAS.
    const bool may_search =
        (count > most_replaced || costs.flops < 32 * static_cast<double>(count) * costs.entries);
    const Index expected = std::exchange(before, count) / 8 * (may_search ? 3 : 7);
    if (count > few_replaced && !has_searched) {
      Order rows;
      for (const auto& pivot : d.replaced) rows.push_back(static_cast<Vertex>(pivot.row));
      const bool is_delayed = count < expected && delays++ < most_delays && analysis.delay(rows);
      has_searched = !is_delayed && may_search;
      has_bounded_multipliers = has_searched && follow_trial(a, analysis, noise);
      if (is_delayed || has_bounded_multipliers) {
        delayed += count;
        continue;
      }
    }
    // These pivots are A's own, with columns as small as they are.
    if (count > few_replaced && std::exchange(has_bounded_multipliers, false)) {
      rule.least = noise;
      continue;
    }
    if (count <= most_replaced)
      return std::make_unique<PivotedFactor<F>>(
          std::move(fronts), d, std::is_same_v<F, T> ? std::move(matched) : matched.unweighted());
    // Pivots that no delay has helped are those of A itself, and may have columns as small as they are.
    rule.least *= 1e-3;
    const auto is_zero = [&](const auto& pivot) { return std::abs(pivot.found) < noise; };
    if (rule.least < rounding || std::ranges::count_if(d.replaced, is_zero) > most_replaced)
      throw OutOfPivots(fmt::format("{} pivots are too small", count));
  }
}

#define TEGULA_INSTANTIATE(T)                                                   \
  template std::unique_ptr<PivotedFactor<Single<T>>> factor_matched<Single<T>>( \
      const SparseMatrix<T>&, MatchedAnalysis&, bool, Index&, double);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE
#define TEGULA_INSTANTIATE(T)                                                                            \
  template bool follow_trial(const SparseMatrix<T>&, MatchedAnalysis&, double);                          \
  template Equilibration balanced_weights(const SparseMatrix<T>&, bool, Balancing);                      \
  template class PivotedFactor<T>;                                                                       \
  template MatchedAnalysis& analyse_matched(SparseMatrix<T>&, const MatchedRequest&);                    \
  template std::unique_ptr<PivotedFactor<T>> factor_matched<T>(const SparseMatrix<T>&, MatchedAnalysis&, \
                                                               bool, Index&, double);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
