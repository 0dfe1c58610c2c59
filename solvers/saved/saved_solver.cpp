#include "solvers/saved/saved_solver.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/runtime/job_state.hpp"
#include "core/runtime/running.hpp"
#include "core/tasks/pending.hpp"
#include "solvers/dense/lu_elimination.hpp"
#include "solvers/given/given_matrix.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/cholesky.hpp"
#include "tegula/ldl.hpp"
#include "tegula/text.hpp"
#include "tiles/fronts/front_forms.hpp"

namespace tegula::detail {
namespace {

/// A fact with one of these words, which stand for the values from `first` on.
template <class Value, std::size_t count>
struct Choice {
  const char* name;
  std::array<std::string_view, count> words;
  Value first = {};

  void write(FactorFileWriter& file, Value value) const {
    file.add_fact(name, words.at(static_cast<int>(value) - static_cast<int>(first)));
  }
  [[nodiscard]] Value in(const FactorFile& file) const {
    const auto* found = std::ranges::find(words, file.fact(name));
    file.require(found != words.end(), name);
    return static_cast<Value>(static_cast<int>(first) + (found - words.begin()));
  }
};

enum class MatrixKind { list, tiles, transposed_tiles, lower_tiles };

constexpr Choice<int, 4> scalar_fact{"scalar", {"float32", "float64", "complex64", "complex128"}};
constexpr Choice<MatrixKind, 4> form_fact{"matrix", {"list", "tiles", "transposed-tiles", "lower-tiles"}};
constexpr Choice<Method, 3> method_fact{"method", {"cholesky", "ldl", "lu"}, Method::cholesky};
constexpr Choice<Pivoting, 2> pivoting_fact{"pivoting", {"partial", "none"}};
constexpr Choice<Op, 3> symmetry_fact{"symmetry", {"none", "transpose", "adjoint"}};
constexpr Choice<Precision, 3> precision_fact{"precision", {"full", "single", "mixed"}, Precision::full};
constexpr Choice<Ordering, 6> ordering_fact{
    "ordering", {"natural", "rcm", "both-ends", "dissection", "amd", "nested"}, Ordering::natural};
constexpr Choice<bool, 2> random_fact{"randomly-scaled", {"no", "yes"}};
constexpr Choice<bool, 2> memory_fact{"saves-memory", {"no", "yes"}};

Index bytes_of_scalar(int scalar) { return (scalar % 2 == 0 ? 4 : 8) * (scalar < 2 ? 1 : 2); }

void write_facts(FactorFileWriter& file, int scalar, const Attempt& attempt, std::optional<Ordering> ordering,
                 const FactorContents& factor) {
  scalar_fact.write(file, scalar);
  file.add_fact("n",
                std::to_string(std::visit([](const auto& form) { return form.order(); }, factor.entries)));
  method_fact.write(file, attempt.method);
  pivoting_fact.write(file,
                      attempt.method == Method::lu || attempt.in_fronts ? attempt.pivoting : Pivoting::none);
  symmetry_fact.write(file, attempt.symmetry);
  // Mixed precision may have fallen back.
  const Index entry_bytes = std::visit([](const auto& form) { return form.entry_bytes(); }, factor.entries);
  precision_fact.write(file, entry_bytes == bytes_of_scalar(scalar) ? Precision::full : attempt.precision);
  if (ordering) ordering_fact.write(file, *ordering);
  random_fact.write(file, attempt.is_second_try());
  memory_fact.write(file, attempt.saves_memory);
  if (const std::optional<Determinant>& known = factor.determinant)
    file.add_array("determinant",
                   bytes_of(std::array{known->logarithm, known->sign.real(), known->sign.imag()}));
  for (const auto& [name, weights] : {std::pair{"scaling", &factor.scaling}, {"weights", &factor.weights}}) {
    if (!*weights) continue;
    file.add_array(fmt::format("{}.rows", name), bytes_of((*weights)->rows));
    file.add_array(fmt::format("{}.columns", name), bytes_of((*weights)->columns));
  }
  if (!factor.swaps.empty())
    file.add_array("swaps", bytes_of(std::vector<Index>(factor.swaps.begin(), factor.swaps.end())));
  std::visit([&](const auto& form) { form.describe(file, "factor"); }, factor.entries);
}

// The ranks' shares pass by rank 0 in turn.
void write_shares(FactorFileWriter* file, const Communicator& ranks, const char* name, std::string_view own) {
  constexpr std::size_t at_once = 1 << 24;
  std::vector<Index> sizes(ranks.size());
  sizes[ranks.rank()] = std::ssize(own);
  ranks.merge(sizes);
  Index place = file == nullptr ? 0 : file->reserve(name, std::reduce(sizes.begin(), sizes.end()));
  for (int rank = 0; rank < ranks.size(); ++rank) {
    for (Index first = 0; first < sizes[rank]; first += at_once) {
      if (rank > 0 && rank == ranks.rank()) ranks.send(0, own.substr(first, at_once));
      ranks.together([&] {
        if (file != nullptr)
          file->write(place + first, rank == 0 ? own.substr(first, at_once) : ranks.receive(rank));
      });
    }
    place += sizes[rank];
  }
}

SavedFactor facts_of(const FactorFile& file) {
  const int scalar = scalar_fact.in(file);
  const SavedFactor facts{parse_index(file.fact("n")).value_or(-1), scalar >= 2, scalar % 2 == 0,
                          precision_fact.in(file)};
  file.require(facts.n >= 0 && facts.n <= std::numeric_limits<Vertex>::max(), "n");
  file.require(!facts.is_single || facts.precision == Precision::full, "precision");
  return facts;
}

std::shared_ptr<const FactorFile> opened_by_all(const std::string& path, const Communicator* ranks) {
  std::shared_ptr<const FactorFile> file;
  const auto open = [&] { facts_of(*(file = std::make_shared<const FactorFile>(path))); };
  ranks != nullptr ? ranks->together(open) : open();
  if (ranks != nullptr && !ranks->all_have(file->checksum()))
    throw InvalidInput(path + ": the ranks found different factors under this name");
  return file;
}

std::optional<Equilibration> weights_in(const FactorFile& file, const std::string& name, Index n,
                                        bool is_single) {
  if (!file.has(name + ".rows")) return std::nullopt;
  const auto side = [&](const std::string& array) {
    std::vector<double> weights = file.array<double>(array);
    const auto is_in_range = [&](double weight) {
      return weight > 0 &&
             (is_single ? std::isnormal(static_cast<float>(std::min(weight, 1e39))) : std::isnormal(weight));
    };
    file.require(std::ssize(weights) == n && std::ranges::all_of(weights, is_in_range), array);
    return weights;
  };
  return Equilibration{side(name + ".rows"), side(name + ".columns")};
}

// An inverse updates a tile for each two of a column.
bool has_its_fill(const Pattern& lower, const Partition& cuts) {
  return std::ranges::all_of(cuts.tiles(), [&](TileIndex k) {
    const std::span<const TileIndex> below = lower.column(k).subspan(1);
    return below.empty() || std::ranges::includes(lower.column(below[0]), below);
  });
}

}  // namespace

void save_solver(const std::string& path, const Context* context, int scalar, const MatrixContents& a,
                 const Attempt& attempt, std::optional<Ordering> ordering, const FactorContents& factor) {
  std::unique_ptr<FactorFileWriter> file;
  const auto on_first_rank = [&](const std::function<void()>& work) {
    context == nullptr ? work() : context->communicator().together([&] {
      if (context->communicator().rank() == 0) work();
    });
  };
  on_first_rank([&] {
    file = std::make_unique<FactorFileWriter>(path);
    write_facts(*file, scalar, attempt, ordering, factor);
    form_fact.write(*file, !a.tiles            ? MatrixKind::list
                           : a.tiles->is_lower ? MatrixKind::lower_tiles
                           : a.is_transposed   ? MatrixKind::transposed_tiles
                                               : MatrixKind::tiles);
    if (a.tiles) a.tiles->describe(*file, "matrix");
  });
  std::visit([&](const auto& form) { form.write(file.get(), "factor"); }, factor.entries);
  if (a.tiles) {
    a.tiles->write(file.get(), "matrix");
  } else {
    write_shares(file.get(), context->communicator(), "matrix.rows", bytes_of(a.rows));
    write_shares(file.get(), context->communicator(), "matrix.columns", bytes_of(a.columns));
    write_shares(file.get(), context->communicator(), "matrix.values", a.values);
  }
  on_first_rank([&] { file->commit(); });
}

SavedSolver::SavedSolver(const std::string& path, int scalar) : context_(users_context()) {
  file_ = opened_by_all(path, context_ ? &context_->communicator() : nullptr);
  facts_ = facts_of(*file_);
  if (const int saved = scalar_fact.in(*file_); saved != scalar)
    throw InvalidInput(fmt::format("{}: the saved matrix is of {}, and not of {}", path,
                                   scalar_fact.words.at(saved), scalar_fact.words.at(scalar)));
  context_ = context_for(is_worth_starting_gpus(facts_.n));
  context_->communicator().together([&] {
    file_->verify(context_->resources().threads());
    read_factor();
    const MatrixKind form = form_fact.in(*file_);
    if (form == MatrixKind::list) return;
    dense_ = std::make_shared<const SavedTiles>(file_, "matrix", facts_.n, bytes_of_scalar(scalar),
                                                form == MatrixKind::lower_tiles);
    file_->require(!dense_->cuts().reordered() && !ordering_ &&
                       (form != MatrixKind::transposed_tiles || !facts_.is_complex),
                   "matrix");
  });
}

void SavedSolver::read_factor() {
  const FactorFile& file = *file_;
  const Index n = facts_.n;
  const Method method = method_fact.in(file);
  const bool is_full = facts_.precision == Precision::full;
  const Index entry_bytes = bytes_of_scalar(scalar_fact.in(file)) / (is_full ? 1 : 2);
  if (SavedFronts::is_in(file, "factor")) {
    file.require(file.has(ordering_fact.name), "method");
    fronts_ = std::make_shared<const SavedFronts>(*context_, file_, "factor", n, entry_bytes, method);
  } else {
    tiles_ = std::make_shared<const SavedTiles>(file_, "factor", n, entry_bytes, method != Method::lu);
    file.require(method == Method::lu || has_its_fill(tiles_->pattern(), tiles_->cuts()), "factor.rows");
  }
  attempt_ = {method,
              pivoting_fact.in(file),
              symmetry_fact.in(file),
              facts_.precision,
              "as saved",
              random_fact.in(file),
              weights_in(file, "weights", n, false),
              std::nullopt,
              memory_fact.in(file)};
  attempt_.in_fronts = fronts_ && method != Method::cholesky;
  if (attempt_.in_fronts) std::swap(attempt_.randomly_scaled, attempt_.is_strict);
  file.require(method == Method::lu ? attempt_.symmetry == Op::none
                                    : (attempt_.pivoting == Pivoting::none || attempt_.in_fronts) &&
                                          attempt_.symmetry != Op::none,
               "symmetry");
  file.require(method == Method::cholesky ? attempt_.symmetry == Op::adjoint
                                          : is_full || method == Method::lu || fronts_,
               "method");
  if (file.has(ordering_fact.name)) ordering_ = ordering_fact.in(file);
  scaling_ = weights_in(file, "scaling", n, facts_.is_single);
  file.require(scaling_.has_value() == (method == Method::lu || attempt_.in_fronts || !is_full), "scaling");
  if (is_full) {
    const std::vector<double> parts = file.array<double>("determinant");
    file.require(
        parts.size() == 3 && std::isfinite(parts[0]) && std::abs(std::hypot(parts[1], parts[2]) - 1) < 1e-5,
        "determinant");
    determinant_ = {parts[0], {parts[1], parts[2]}};
  }
  if (attempt_.pivoting == Pivoting::partial && tiles_ && n > 0) read_swaps();
}

void SavedSolver::read_swaps() {
  const FactorFile& file = *file_;
  const Partition& cuts = tiles_->cuts();
  const std::vector<Index> swaps = file.array<Index>("swaps");
  file.require(std::ssize(swaps) == facts_.n, "swaps");
  for (const TileIndex k : cuts.tiles()) {
    Index height = 0;
    for (const TileIndex i : tiles_->pattern().column(k)) height += i >= k ? cuts.size(i) : 0;
    for (Index step = cuts.start(k); step < cuts.end(k); ++step)
      file.require(swaps[step] >= step - cuts.start(k) && swaps[step] < height, "swaps");
  }
  swaps_.assign(swaps.begin(), swaps.end());
}

SolveOptions SavedSolver::options(const SolveOptions& users) const {
  const Index tile = dense_ ? dense_->cuts().largest_size() : 0;
  return {.precision = facts_.precision,
          .sparse = ordering_.has_value(),
          .ordering = ordering_,
          .tile = dense_ && tile == tiles_->cuts().largest_size() ? tile : 0,
          .grid = users.grid,
          .allow_singular = users.allow_singular,
          .progress = users.progress,
          .names_flags = users.names_flags};
}

template <class T>
Matrix<T> SavedSolver::matrix() const {
  Matrix<T> a;
  if (dense_) {
    const auto fill = [tiles = dense_](const BlockArray<T>& block) {
      tiles->read(
          block.row, block.column,
          {reinterpret_cast<std::byte*>(block.data), block.rows, block.columns, block.ld, sizeof(T), {}});
    };
    const MatrixKind form = form_fact.in(*file_);
    a = Matrix<T>::generated(
        facts_.n, fill,
        form == MatrixKind::transposed_tiles ? MemoryOrder::by_rows : MemoryOrder::by_columns);
    a.structure = form == MatrixKind::lower_tiles ? Structure::hermitian_lower : Structure::general;
  } else {
    const auto list =
        std::make_shared<std::tuple<std::vector<std::int32_t>, std::vector<std::int32_t>, std::vector<T>>>();
    context_->budget().require_room(2.0 * static_cast<double>(file_->stretch("matrix.values").bytes));
    context_->communicator().together([&] {
      *list = {file_->array<std::int32_t>("matrix.rows"), file_->array<std::int32_t>("matrix.columns"),
               file_->array<T>("matrix.values")};
      const auto& [rows, columns, values] = *list;
      const auto is_index = [n = facts_.n](Index i) { return i >= 0 && i < n; };
      file_->require(rows.size() == values.size() && std::ranges::all_of(rows, is_index), "matrix.rows");
      file_->require(columns.size() == values.size() && std::ranges::all_of(columns, is_index),
                     "matrix.columns");
    });
    a = Matrix<T>::sparse(
        {SparseFormat::coordinate, facts_.n, facts_.n, std::get<0>(*list), std::get<1>(*list)},
        std::get<2>(*list).data());
    a.owner = list;
  }
  a.name = file_->path();
  return a;
}

Geometry SavedSolver::geometry(Grid grid) const {
  const int ranks = context_->communicator().size();
  const TileRequest request{attempt_.method == Method::lu ? Op::none : Op::adjoint, attempt_.pivoting, 0,
                            grid};
  return {tiles_->cuts(), tiles_->cuts(), tiles_->pattern(), distribution_of(request.layout(ranks), ranks)};
}

template <class T>
Fronts<T> SavedSolver::side(int number) const {
  const auto read = [fronts = fronts_, number](Cpu& cpu, TilePosition tile, Index /*row*/, Index /*column*/,
                                               const RawBlock& block) {
    fronts->read(cpu, number, tile, block);
  };
  Fronts<T> l(context_, fronts_->plan(), {.function = read}, true);
  l.tiles().storage().fill([&](TilePosition tile) { return l.plan().is_panel(tile); });
  return l;
}

template <class T>
std::pair<PivotedFronts<T>, Matched> SavedSolver::pivoted_factor() const {
  Matched matched{
      attempt_.symmetry, {}, scaling_.value()};  // NOLINT(bugprone-unchecked-optional-access): it throws
  std::vector<PivotRow<T>> d;
  context_->communicator().together([&] {
    matched.rows = fronts_->matched_rows();
    d = fronts_->pivots<T>();
    if (facts_.precision != Precision::full) matched = matched.unweighted();
    const auto is_power_of_two = [](double weight) { return weight == std::ldexp(1.0, std::ilogb(weight)); };
    const auto& [rows, columns] = matched.weights;
    file_->require(std::ranges::all_of(rows, is_power_of_two) &&
                       std::ranges::all_of(columns, is_power_of_two) &&
                       (matched.sides() == 2 || rows == columns),
                   "scaling");
  });
  std::vector<Fronts<T>> sides;
  sides.reserve(matched.sides());
  for (int number = 0; number < matched.sides(); ++number) sides.push_back(side<T>(number));
  for (const Fronts<T>& loaded : sides) loaded.tiles().storage().wait();
  return {PivotedFronts<T>(std::move(sides), matched.rule<T>(1), std::move(d)), matched};
}

template <class T>
Factorization<T> SavedSolver::factor(Grid grid) const {
  const auto once_loaded = [&](const Tiles<T>& tiles) {
    return future_of({context_, {tiles.storage().lineage()}}, [tiles, known = determinant_] {
      tiles.storage().wait();
      return known;
    });
  };
  if (fronts_) {
    const Fronts<T> l = side<T>(0);
    return Internals::make<Cholesky<T>>(matrix_in(l, Structure::lower_triangular), once_loaded(l.tiles()));
  }
  const auto read = [tiles = tiles_](Index row, Index column, const RawBlock& block) {
    tiles->read(row, column, block);
  };
  const bool is_lu = attempt_.method == Method::lu;
  const auto tiles =
      Tiles<T>::from(context_, geometry(grid), is_lu ? Structure::general : Structure::lower_triangular,
                     {.function = by_blocks(read)});
  tiles.storage().fill();
  const Future<Determinant> determinant = once_loaded(tiles);
  if (is_lu)
    return lu_with(tiles, determinant, swaps_, facts_.precision == Precision::full ? scaling_ : std::nullopt);
  if (attempt_.method == Method::ldl)
    return Internals::make<Ldl<T>>(as_matrix(tiles), determinant, attempt_.symmetry);
  return Internals::make<Cholesky<T>>(tiles, determinant);
}

#define TEGULA_INSTANTIATE(T)                                                           \
  template Matrix<T> SavedSolver::matrix<T>() const;                                    \
  template std::pair<PivotedFronts<T>, Matched> SavedSolver::pivoted_factor<T>() const; \
  template Factorization<T> SavedSolver::factor<T>(Grid) const;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

std::optional<tegula::SavedFactor> tegula::saved_factor_at(const std::string& path, const Job& job) {
  using namespace detail;
  const Communicator& ranks = Internals::storage(job)->ranks;
  if (!ranks.any(FactorFile::is_at(path))) return std::nullopt;
  return facts_of(*opened_by_all(path, &ranks));
}
