#include <array>

#include "codelets/iterative/sweep.hpp"
#include "core/base/anywhere.hpp"

namespace tegula::detail {
namespace {

// The strips of all a sweep's vectors stay in a core's own cache.
constexpr int strip_rows = 512;

template <class T>
T joined_parts(Reducing kind, T one, T other) {
  return kind == Reducing::largest ? joined(Join::maximum, std::real(one), std::real(other)) : one + other;
}

template <class T>
TEGULA_WIDE_VECTORS T reduced_strip(Reducing kind, int rows, const T* x, const T* y) {
  T total{};
  if (kind == Reducing::largest) {
    for (int i = 0; i < rows; ++i) total = joined_parts<T>(kind, total, std::abs(x[i]));
    return total;
  }
  // A compiler may not reorder one sum, but it vectorizes several.
  constexpr int ways = 16;
  std::array<T, ways> sums{};
  int i = 0;
  for (; i + ways <= rows; i += ways) {
    for (int k = 0; k < ways; ++k) sums[k] += plain_product(conjugate(x[i + k]), y[i + k]);
  }
  for (; i < rows; ++i) total += plain_product(conjugate(x[i]), y[i]);
  for (const T sum : sums) total += sum;
  return total;
}

template <class T>
TEGULA_WIDE_VECTORS void combine_strip(int rows, T alpha, const T* weights, const T* x, std::optional<T> beta,
                                       T* y) {
  const auto update = [&](const auto& term) {
    if (beta) {
      for (int i = 0; i < rows; ++i) y[i] = plain_product(alpha, term(i)) + plain_product(*beta, y[i]);
    } else {
      for (int i = 0; i < rows; ++i) y[i] = plain_product(alpha, term(i));
    }
  };
  weights == nullptr ? update([&](int i) { return x[i]; })
                     : update([&](int i) { return plain_product(weights[i], x[i]); });
}

}  // namespace

template <class Device, class T>
void Sweeper<Device, T>::run(Device& /*device*/, const SweepProgram& program, const Run<T>& scalars,
                             const std::vector<Block<T>>& vectors, int columns, Block<T> parts) {
  static_assert(std::is_same_v<Device, Cpu>);
  std::array<std::array<T, strip_rows>, 2> rooms;
  for (int j = 0; j < columns; ++j) {
    if (!program.results.empty()) std::fill_n(&parts(0, j), parts.rows(), T{});
    for (int top = 0; top < vectors[0].rows(); top += strip_rows) {
      const int rows = std::min(strip_rows, vectors[0].rows() - top);
      const auto strip = [&](int k) {
        return k < 0 ? nullptr : &vectors[k](top, vectors[k].columns() > 1 ? j : 0);
      };
      for (const auto& [result, x, y, weights, alpha, beta] : program.operations) {
        if (result < 0) {
          combine_strip<T>(rows, value_of(alpha, scalars, j), strip(weights), strip(x),
                           beta.factor == 0 ? std::nullopt : std::optional(value_of(beta, scalars, j)),
                           strip(y));
        } else {
          const auto weighted = [&, w = strip(weights)](int k, T* room) -> const T* {
            if (w == nullptr) return strip(k);
            combine_strip<T>(rows, 1, w, strip(k), std::nullopt, room);
            return room;
          };
          const T* one = weighted(x, rooms[0].data());
          T& part = parts(result * lanes_in(parts), j);
          part = joined_parts(program.results[result], part,
                              reduced_strip<T>(program.results[result], rows, one,
                                               y == x ? one : weighted(y, rooms[1].data())));
        }
      }
    }
  }
}

template <class Device, class T>
void Sweeper<Device, T>::total(Device& /*device*/, const std::vector<Reducing>& kinds, const Run<T>& parts,
                               const std::vector<Out<T>>& results) {
  for (int k = 0; k < std::ssize(kinds); ++k) {
    for (int j = 0; j < results[k].columns(); ++j) {
      T total{};
      for (const In<T>& tile : parts) {
        for (int lane = 0; lane < lanes_in(tile); ++lane)
          total = joined_parts(kinds[k], total, tile(k * lanes_in(tile) + lane, j));
      }
      results[k](0, j) = kinds[k] == Reducing::length ? std::sqrt(std::real(total)) : total;
    }
  }
}

#define TEGULA_INSTANTIATE(T) template struct Sweeper<Cpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
