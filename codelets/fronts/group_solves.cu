// A pass through several groups in one launch. A warp has a strip of a front, with a lane for each row. It
// waits by mail for just the entries that it needs, so no level waits for another.

#include "codelets/blas/mail.cuh"
#include "codelets/fronts/groups.hpp"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

/// What shared memory has room for.
template <class T>
constexpr int warps_in_block = sizeof(T) > sizeof(double) ? 2 : 4;
/// The columns that share a reading of the panels.
constexpr int most_sides = 4;

/// A lane may write a row or a column of it, with no conflict of banks.
template <class T>
using Diagonal = SharedBlock<T, warp, warp + 1>;

template <class T>
struct DeviceSystem {
  GroupView view;
  const T* panels;
  DeviceBlock<T> x;
  /// The tiles with updates, by SmallFront::store.
  const DeviceBlock<T>* stores;
  /// The first of the rows of all its fronts, among those of all groups.
  Index first_row;
  /// Backward, each strip of other rows sends each pivot its share of the product. This is the group's first.
  Index first_share;
  int guests;
  int first_strip;
  int strips;
};

template <class T>
struct Batch {
  const DeviceSystem<T>* groups;
  int count;
  int first_column;
  Mail<T>* mail;
  /// It starts at -1, as the mail does.
  int* tickets;
};

template <class T, Pass pass, int sides>
class StripSolve {
 public:
  __device__ StripSolve(const Batch<T>& batch, const DeviceSystem<T>& group, FrontPiece strip,
                        Diagonal<T>& diagonal)
      : group_(group),
        front_(group.view.fronts[strip.front]),
        mail_(batch.mail + group.first_row * sides),
        shares_(batch.mail + (group.first_share + front_.panel / warp) * sides),
        column_(batch.first_column),
        top_(strip.row * warp),
        row_(top_ + own_lane()),
        diagonal_(diagonal),
        panel_(DeviceBlock<T>::dense(group.panels + front_.panel, front_.height(), front_.pivots)) {}

  __device__ void run() {
    if (!forward && top_ >= front_.pivots) return send_shares();
    const bool is_pivot = row_ < front_.pivots;
    // A small front's time goes into loads that wait for each other, so all that can start together do.
    const Real<T> pivot = is_pivot ? panel_.get(row_, row_).re : 1;
    if (is_pivot) read(group_.x, front_.first_pivot + row_, sums_);
    const Sources sources = row_ < front_.height() ? sources_of_row() : Sources{};
    const Real<T> scale = 1 / pivot;
    const int steps =
        top_ < front_.pivots ? least(warp, (forward ? front_.pivots : front_.height()) - top_) : 0;
    if (steps > 0) load_diagonal(forward ? steps : warp, scale);
    if (row_ < front_.height()) forward ? add_children(sources) : take_from_parent(sources);
    subtract_strips_of_pivots();
#pragma unroll
    for (Number<T>& sum : sums_) sum = sum.times(scale);
    solve_diagonal(steps);
    if (row_ < front_.height()) publish();
  }

 private:
  static constexpr bool forward = pass == Pass::forward;
  static constexpr int at_once = 8;
  static constexpr int shares_at_once = 16;
  using Row = Number<T>[sides];
  /// A lane has one row of it.
  using Square = Number<T>[warp];

  /// Forward, the row's stretch of the children's rows. Backward, the parent's first row, and this one's
  /// place after that.
  struct Sources {
    int first = 0;
    int second = 0;
  };

  [[nodiscard]] __device__ Mail<T>* mail_of(int row_in_group) const {
    return mail_ + Index{row_in_group} * sides;
  }
  __device__ void read(const DeviceBlock<T>& tile, int row, Row& values) const {
#pragma unroll
    for (int side = 0; side < sides; ++side) values[side] = tile.get_or_zero(row, column_ + side);
  }

  [[nodiscard]] __device__ Sources sources_of_row() const {
    const int* links = group_.view.child_row_starts + front_.first_row() + row_;
    if (forward) return {links[0], links[1]};
    if (row_ < front_.pivots || front_.store == SmallFront::in_own_tile) return {};
    return {group_.view.fronts[front_.parent].first_row(),
            group_.view.in_parent[front_.first_other + row_ - front_.pivots]};
  }

  __device__ void add_children(Sources links) {
    if (links.first == links.second) return;
    ChildRow next = group_.view.child_rows[links.first];
    for (int link = links.first; link < links.second; ++link) {
      const ChildRow from = next;
      next = group_.view.child_rows[least(link + 1, links.second - 1)];
      Row values;
      if (from.front < group_.guests) {
        const SmallFront guest = group_.view.fronts[from.front];
        read(group_.stores[guest.store], guest.vector + from.row - guest.first_row(), values);
      } else {
        await_all(mail_of(from.row), 1, values, true);
      }
#pragma unroll
      for (int side = 0; side < sides; ++side) sums_[side] = sums_[side] + values[side];
    }
  }

  __device__ void take_from_parent(Sources place) {
    const int other = row_ - front_.pivots;
    if (other < 0) return;
    if (front_.store == SmallFront::in_own_tile)
      return read(group_.stores[front_.store], front_.vector + other, sums_);
    await_all(mail_of(place.first + place.second), 1, sums_, true);
  }

  // Each row is divided by its pivot. In both passes a lane reads a row of the panel, as memory serves best.
  __device__ void load_diagonal(int columns, Real<T> scale) {
    const DeviceBlock<T> row = panel_.from(row_, top_);
    for (int left = 0; left < columns; left += at_once) {
      Number<T> entries[at_once];
#pragma unroll
      for (int k = 0; k < at_once; ++k)
        entries[k] = left + k < own_lane() ? row.get_or_zero(0, left + k) : Number<T>{};
#pragma unroll
      for (int k = 0; k < at_once; ++k) {
        if (forward) {
          diagonal_.set(own_lane(), left + k, entries[k].times(scale));
        } else {
          diagonal_.set(left + k, own_lane(),
                        entries[k].conjugated().times(__shfl_sync(~0U, scale, left + k)));
        }
      }
    }
  }

  [[nodiscard]] __device__ int strips_of_pivots() const { return divided_up(front_.pivots, warp); }
  [[nodiscard]] __device__ Mail<T>* share_of(int strip, int pivot) const {
    return shares_ + Index{(strip - strips_of_pivots()) * front_.pivots + pivot} * sides;
  }
  __device__ void load_square(int top, int left, Square& square) const {
    const DeviceBlock<T> row = panel_.from(top + own_lane(), left);
#pragma unroll
    for (int k = 0; k < warp; ++k) square[k] = row.get_or_zero(0, k);
  }

  // All of a front's other rows come at once, so the strips of its pivots would take their squares one after
  // the other while the whole subtree waits.
  __device__ void send_shares() {
    const Sources sources = row_ < front_.height() ? sources_of_row() : Sources{};
    int left = (strips_of_pivots() - 1) * warp;
    Square square;
    if (left >= 0) load_square(top_, left, square);
    if (row_ < front_.height()) {
      take_from_parent(sources);
      publish();
    }
    for (; left >= 0; left -= warp) {
      Row share;
      add_adjoint_product(square, sums_, share);
      if (left > 0) load_square(top_, left - warp, square);
#pragma unroll
      for (int side = 0; side < sides; ++side) {
        if (left + own_lane() < front_.pivots)
          share_of(top_ / warp, left + own_lane())[side].post(share[side]);
      }
    }
  }

  __device__ void subtract_shares() {
    const int strips = divided_up(front_.height(), warp);
    for (int first = strips_of_pivots(); first < strips && row_ < front_.pivots; first += shares_at_once) {
#pragma unroll
      for (int side = 0; side < sides; ++side) {
        Number<T> shares[shares_at_once];
        await_all(share_of(first, row_) + side, front_.pivots * sides, shares, true, strips - first);
#pragma unroll
        for (const Number<T>& share : shares) sums_[side] = sums_[side] - share;
      }
    }
  }

  // Each square is on its way before the warp waits for its part of the answer.
  __device__ void subtract_strips_of_pivots() {
    const int count = forward ? least(top_ / warp, strips_of_pivots()) : strips_of_pivots() - top_ / warp - 1;
    Row product;
    if (!forward && count == 0) subtract_shares();
    for (int done = 0; done < count; ++done) {
      const int other = forward ? done * warp : top_ + (count - done) * warp;
      // They have come by now, and no later strip waits for this one yet.
      if (!forward && done == greatest(count - 2, 0)) subtract_shares();
      Square square;
      forward ? load_square(top_, other, square) : load_square(other, top_, square);
      Row known;
      if (other + own_lane() < (forward ? front_.pivots : front_.height()))
        await_all(mail_of(front_.first_row() + other + own_lane()), 1, known, done + 2 < count);
      forward ? subtract_product(square, front_.pivots - other, known)
              : add_adjoint_product(square, known, product);
    }
#pragma unroll
    for (int side = 0; side < sides; ++side) sums_[side] = sums_[side] - product[side];
  }

  __device__ void subtract_product(const Square& square, int columns, const Row& known) {
    // Two chains of sums are half as long.
    Row more;
#pragma unroll
    for (int k = 0; k < warp; ++k) {
      if (k % at_once == 0 && k >= columns) break;
#pragma unroll
      for (int side = 0; side < sides; ++side) {
        Number<T>& sum = k % 2 == 0 ? sums_[side] : more[side];
        sum = sum - square[k] * of_lane(k, known[side]);
      }
    }
#pragma unroll
    for (int side = 0; side < sides; ++side) sums_[side] = sums_[side] + more[side];
  }

  static __device__ void add_adjoint_product(const Square& square, const Row& known, Row& sums) {
#pragma unroll
    for (int side = 0; side < sides; ++side) {
      Number<T> terms[warp];
#pragma unroll
      for (int k = 0; k < warp; ++k) terms[k] = square[k].conjugated() * known[side];
      sums[side] = sums[side] + total_for_each_lane(terms, 1);
    }
  }

  // Every lane solves for four rows at a time, since a shuffle takes three times as long as a product.
  __device__ void solve_diagonal(int steps) {
    constexpr int quad = 4;
    __syncwarp();
    const int quads = divided_up(steps, quad);
#pragma unroll 2
    for (int done = 0; done < quads; ++done) {
      const auto row_at = [&](int m) { return forward ? done * quad + m : (quads - done) * quad - 1 - m; };
#pragma unroll
      for (Number<T>& sum : sums_) {
        Number<T> solved[quad];
#pragma unroll
        for (int m = 0; m < quad; ++m) solved[m] = of_lane(row_at(m), sum);
#pragma unroll
        for (int m = 0; m < quad; ++m) {
#pragma unroll
          for (int later = m + 1; later < quad; ++later)
            solved[later] = solved[later] - diagonal_.get(row_at(later), row_at(m)) * solved[m];
          sum = sum - diagonal_.get(own_lane(), row_at(m)) * solved[m];
        }
      }
    }
  }

  __device__ void publish() const {
    const int other = row_ - front_.pivots;
    const bool leaves_group = forward ? front_.store == SmallFront::in_own_tile : front_.store >= 0;
#pragma unroll
    for (int side = 0; side < sides; ++side) {
      mail_of(front_.first_row() + row_)[side].post(sums_[side]);
      if (other < 0) {
        group_.x.set_if_there(front_.first_pivot + row_, column_ + side, sums_[side]);
      } else if (leaves_group) {
        group_.stores[front_.store].set_if_there(front_.vector + other, column_ + side, sums_[side]);
      }
    }
  }

  const DeviceSystem<T>& group_;
  SmallFront front_;
  Mail<T>* mail_;
  Mail<T>* shares_;
  int column_;
  int top_;
  int row_;
  Diagonal<T>& diagonal_;
  DeviceBlock<T> panel_;
  Row sums_;
};

// The groups take turns, so that all advance together.
template <class T, Pass pass, int sides>
__global__ void __launch_bounds__(warps_in_block<T>* warp, sides == 1 ? 5 : 3) pass_kernel(Batch<T> batch) {
  __shared__ Diagonal<T> diagonals[warps_in_block<T>];
  const int ticket = next_ticket(batch.tickets) + 1;
  const DeviceSystem<T>& group = batch.groups[ticket % batch.count];
  const int k = ticket / batch.count * warps_in_block<T> + own_warp();
  if (k >= group.strips) return;
  const FrontPiece strip =
      group.view.strips[group.first_strip + (pass == Pass::forward ? k : group.strips - 1 - k)];
  StripSolve<T, pass, sides>(batch, group, strip, diagonals[own_warp()]).run();
}

template <class T, int sides>
auto kernel_for(Pass pass) {
  return pass == Pass::forward ? pass_kernel<T, Pass::forward, sides> : pass_kernel<T, Pass::backward, sides>;
}

}  // namespace

template <class Device, class T>
void GroupSolves<Device, T>::substitute(Device& device, Pass pass,
                                        const std::vector<GroupSystem<T>>& groups) {
  std::size_t tiles = 0;
  for (const GroupSystem<T>& group : groups) tiles += std::ssize(group.children) - SmallFront::in_own_tile;
  const std::size_t system_bytes = groups.size() * sizeof(DeviceSystem<T>);
  std::vector<std::byte> table(system_bytes + tiles * sizeof(DeviceBlock<T>));
  auto* on_gpu = static_cast<std::byte*>(device.signals(table.size()));
  auto* system = reinterpret_cast<DeviceSystem<T>*>(table.data());
  auto* store = reinterpret_cast<DeviceBlock<T>*>(table.data() + system_bytes);
  Index rows = 0;
  int most_strips = 0;
  for (const auto& [layout, indices, panels, x, updates, children] : groups) {
    *store = DeviceBlock<T>(updates);
    store -= SmallFront::in_own_tile;
    const Index first_row = std::exchange(rows, rows + layout->rows);
    // A front has fewer shares than a warp's part of its entries.
    const Index shares = pass == Pass::forward ? 0 : static_cast<Index>(layout->entries) / warp;
    // Guests have nothing to do in a forward pass.
    const int first = pass == Pass::forward ? layout->levels[0].strip : 0;
    *system = {layout->view(indices),
               panels,
               DeviceBlock<T>(x),
               reinterpret_cast<const DeviceBlock<T>*>(on_gpu +
                                                       (reinterpret_cast<std::byte*>(store) - table.data())),
               first_row,
               std::exchange(rows, rows + shares),
               layout->guests,
               first,
               layout->levels.back().strip - first};
    most_strips = std::max(most_strips, system++->strips);
    for (const Block<T>& child : children) *store++ = DeviceBlock<T>(child);
  }
  check(cudaMemcpyAsync(on_gpu, table.data(), table.size(), cudaMemcpyHostToDevice, device.stream()));

  const int columns = groups[0].x.columns();
  const int sides = columns == 1 ? 1 : most_sides;
  const std::size_t mail_bytes = sizeof(Mail<T>) * (rows * sides + 1);
  const std::shared_ptr<void> room = device.room(mail_bytes);
  auto* mail = static_cast<Mail<T>*>(room.get());
  const auto count = static_cast<int>(groups.size());
  for (int first = 0; first < columns; first += sides) {
    check(cudaMemsetAsync(mail, Mail<T>::empty, mail_bytes, device.stream()));
    launch((sides == 1 ? kernel_for<T, 1> : kernel_for<T, most_sides>)(pass),
           count * blocks_for(most_strips, warps_in_block<T>), warps_in_block<T> * warp, device.stream(),
           Batch<T>{reinterpret_cast<const DeviceSystem<T>*>(on_gpu), count, first, mail,
                    reinterpret_cast<int*>(mail + rows * sides)});
  }
}

#define TEGULA_INSTANTIATE(T) template struct GroupSolves<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
