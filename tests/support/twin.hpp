#pragma once

#include "core/device/cpu.hpp"
#include "core/device/gpu.hpp"
#include "tests/support/device_array.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {

using namespace detail;

/// A tile with padding, on both sides of the bus, that is seen as the given matrix.
template <class T>
class Twin {
 public:
  explicit Twin(const Dense& seen, Op op = Op::none)
      : Twin(applied(op, seen), op == Op::adjoint ? as_adjoint<T> : Orientation{op == Op::transpose}) {}

  template <class Kind>
  Kind on(Cpu& /*cpu*/) {
    return {{host_.data(), shape_.stored_rows, shape_.stored_columns, shape_.ld, shape_.orientation}};
  }
  template <class Kind>
  Kind on(Gpu& /*gpu*/) {
    Cpu cpu;
    Kind block = on<Kind>(cpu);
    block.data = device_.data();
    return block;
  }

  [[nodiscard]] double difference() const {
    const auto whole = [&](const std::vector<T>& values) {
      return dense_of(values, shape_.ld, shape_.stored_columns, shape_.ld);
    };
    return distance(whole(host_), whole(device_.values())) / norm_of(whole(host_), Norm::max);
  }
  [[nodiscard]] std::pair<T, T> first_entries() const { return {host_[0], device_.values()[0]}; }

 private:
  Twin(const Dense& stored, Orientation orientation)
      : shape_{nullptr, static_cast<int>(stored.rows()), static_cast<int>(stored.columns()),
               static_cast<int>(stored.rows() + 3), orientation},
        host_(array_of<T>(stored, shape_.ld, Structure::general, T{0.5})),
        device_(host_) {}

  Block<T> shape_;
  std::vector<T> host_;
  DeviceArray<T> device_;
};

/// A plain array on both sides of the bus.
template <class Entry>
struct TwinArray {
  explicit TwinArray(std::vector<Entry> entries) : host(std::move(entries)), device(host) {}
  explicit TwinArray(Index length) : TwinArray(std::vector<Entry>(length, 7)) {}

  template <template <class> class Kind, class Device>
  Kind<Entry> on(Device& /*device*/) {
    const auto length = static_cast<int>(host.size());
    return {{std::is_same_v<Device, Cpu> ? host.data() : device.data(), length, 1, length, {}}};
  }
  [[nodiscard]] bool agrees() const { return host == device.values(); }

  std::vector<Entry> host;
  DeviceArray<Entry> device;
};

template <class Kind>
std::vector<Kind> blocks_on(auto& device, auto& twins) {
  std::vector<Kind> blocks;
  blocks.reserve(twins.size());
  for (auto& twin : twins) blocks.push_back(twin.template on<Kind>(device));
  return blocks;
}

void on_both(const auto& run) {
  Cpu cpu;
  Gpu gpu(cudaStreamLegacy);
  run(cpu);
  run(gpu);
  check(cudaDeviceSynchronize());
}

template <class T>
Dense random(Index rows, Index columns, unsigned seed) {
  return random_matrix(rows, columns, complex_type<T>, seed);
}

template <class T>
constexpr double tolerance = 100 * epsilon<T>;

}  // namespace tegula::test
