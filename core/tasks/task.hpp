#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/device/cuda.hpp"
#include "core/tasks/tile_set.hpp"

namespace tegula::detail {

class Cpu;

/// The body of one task with its arguments. `tiles` are its operands, in order, where the worker finds them.
class Task {
 public:
  virtual ~Task() = default;
  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] virtual double flops() const = 0;
  virtual void run(Cpu& cpu, std::span<const RawBlock> tiles) = 0;
  /// `cpu` is the thread that drives the GPU.
  virtual void run(Gpu& gpu, Cpu& cpu, std::span<const RawBlock> tiles) = 0;
};

/// Turns the argument given at submission into a codelet's parameter. Plain values are copied.
template <class Value>
struct Binding {
  using Argument = Value;
  static void list(const Argument& /*value*/, std::vector<Operand>& /*operands*/) {}
  static Value describe(const Argument& value) { return value; }
  static void attach(Value& /*value*/, const RawBlock*& /*next*/) {}
};

template <class T, Access access>
struct Binding<Parameter<T, access>> {
  using Argument = TileRef<T>;
  static void list(const Argument& tile, std::vector<Operand>& operands) {
    operands.push_back({tile, access});
  }
  static Parameter<T, access> describe(const Argument& tile) {
    const auto [rows, columns] = tile.set->extent(tile.position);
    return {{nullptr, rows, columns, rows, tile.orientation}};
  }
  static void attach(Parameter<T, access>& block, const RawBlock*& next) {
    block.data = reinterpret_cast<T*>(next->data);
    block.ld = static_cast<int>(next->ld);
    ++next;
  }
};

/// A range of tiles: a panel, the terms of a merged update, or a batch.
template <class T, Access access>
struct Binding<std::vector<Parameter<T, access>>> {
  using One = Binding<Parameter<T, access>>;
  using Argument = std::vector<TileRef<T>>;
  static void list(const Argument& tiles, std::vector<Operand>& operands) {
    for (const auto& tile : tiles) One::list(tile, operands);
  }
  static std::vector<Parameter<T, access>> describe(const Argument& tiles) {
    std::vector<Parameter<T, access>> blocks;
    for (const auto& tile : tiles) blocks.push_back(One::describe(tile));
    return blocks;
  }
  static void attach(std::vector<Parameter<T, access>>& blocks, const RawBlock*& next) {
    for (auto& block : blocks) One::attach(block, next);
  }
};

/// Holds one parameter. std::tuple would take a third of the time that a solver takes to compile.
template <std::size_t place, class Value>
struct Slot {
  Value value;
};

template <class Codelet, class Places, class... Parameters>
class BoundTask;

template <class Codelet, std::size_t... places, class... Parameters>
class BoundTask<Codelet, std::index_sequence<places...>, Parameters...> final : public Task,
                                                                                Slot<places, Parameters>... {
 public:
  explicit BoundTask(const typename Binding<Parameters>::Argument&... arguments)
      : Slot<places, Parameters>{Binding<Parameters>::describe(arguments)}... {}

  static std::vector<Operand> operands(const typename Binding<Parameters>::Argument&... arguments) {
    std::vector<Operand> list;
    list.reserve(sizeof...(Parameters));
    (Binding<Parameters>::list(arguments, list), ...);
    return list;
  }

  [[nodiscard]] const char* name() const override { return Codelet::name; }
  [[nodiscard]] double flops() const override { return Codelet::flops(Slot<places, Parameters>::value...); }
  void run(Cpu& cpu, std::span<const RawBlock> tiles) override { run_on(cpu, tiles.data()); }
  void run([[maybe_unused]] Gpu& gpu, Cpu& /*cpu*/,
           [[maybe_unused]] std::span<const RawBlock> tiles) override {
    if constexpr (with_cuda) run_on(gpu, tiles.data());
  }

 private:
  void run_on(auto& device, const RawBlock* next) {
    (Binding<Parameters>::attach(Slot<places, Parameters>::value, next), ...);
    Codelet::run(device, Slot<places, Parameters>::value...);
  }
};

template <class Codelet, class... Parameters>
BoundTask<Codelet, std::index_sequence_for<Parameters...>, std::decay_t<Parameters>...>* task_for(
    double (*flops)(Parameters...));

/// A codelet is a type with a `name`, a function `flops` whose parameters state its access modes, and a
/// function `run` that takes a Cpu or a Gpu and then those parameters.
template <class Codelet>
using CodeletTask = std::remove_pointer_t<decltype(task_for<Codelet>(Codelet::flops))>;

}  // namespace tegula::detail
