#pragma once

#include <map>
#include <memory>

#include "core/tasks/task.hpp"

namespace tegula::detail {

/// Several tasks, which one worker runs in turn.
class FusedTask final : public Task {
 public:
  explicit FusedTask(const char* name) : name_(name) {}

  void append(std::span<const Operand> operands, std::unique_ptr<Task> task) {
    Step& step = steps_.emplace_back(Step{std::move(task), {}});
    for (const Operand& operand : operands) {
      const auto [found, is_new] = numbers_.try_emplace({operand.set, operand.tag()}, operands_.size());
      if (is_new) operands_.push_back(operand);
      Operand& shared = operands_[found->second];
      if (operand.writes() && !shared.writes()) shared.access = Access::read_write;
      step.tiles.push_back(found->second);
    }
  }
  /// Each tile once.
  [[nodiscard]] const std::vector<Operand>& operands() const { return operands_; }

  [[nodiscard]] const char* name() const override { return name_; }
  [[nodiscard]] double flops() const override {
    double sum = 0;
    for (const Step& step : steps_) sum += step.task->flops();
    return sum;
  }
  void run(Cpu& cpu, std::span<const RawBlock> tiles) override {
    for (const Step& step : steps_) step.task->run(cpu, step.own_of(tiles));
  }
  void run(Gpu& gpu, Cpu& cpu, std::span<const RawBlock> tiles) override {
    for (const Step& step : steps_) step.task->run(gpu, cpu, step.own_of(tiles));
  }

 private:
  struct Step {
    std::unique_ptr<Task> task;
    std::vector<std::size_t> tiles;

    [[nodiscard]] std::vector<RawBlock> own_of(std::span<const RawBlock> all) const {
      std::vector<RawBlock> own(tiles.size());
      for (std::size_t k = 0; k < own.size(); ++k) own[k] = all[tiles[k]];
      return own;
    }
  };

  const char* name_;
  std::vector<Step> steps_;
  std::vector<Operand> operands_;
  std::map<std::pair<const TileSet*, Index>, std::size_t> numbers_;
};

}  // namespace tegula::detail
