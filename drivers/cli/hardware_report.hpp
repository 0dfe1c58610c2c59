#pragma once

#include <fmt/format.h>

#include <string>

#include "core/base/json.hpp"
#include "core/base/units.hpp"
#include "core/machine/resources.hpp"

namespace tegula::detail {

inline void print_json(const Json& json) { fmt::print("{}\n", json_text(json, 2)); }

inline std::string describe_hardware(const Machine& machine, const Resources& resources, int ranks) {
  std::string text = format_count(resources.cpus, "core");
  if (!resources.gpus.empty()) {
    text += fmt::format(" and {} x {} with {}", resources.gpus.size(), machine.gpus[resources.gpus[0]].name,
                        format_count(resources.workers_per_gpu, "stream"));
  }
  if (ranks > 1) text = fmt::format("{} ranks, the first on {}", ranks, text);
  text += fmt::format(", scheduler {}", resources.scheduler);
  for (const std::string& limit : {resources.cpus_limit, resources.gpus_limit}) {
    if (!limit.empty()) text += "; " + limit;
  }
  return text;
}

inline Json hardware_json(const Resources& resources, int ranks) {
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"ranks", ranks},
          {"cpus", resources.cpus},
          {"cpus_limit", text_or_null(resources.cpus_limit)},
          {"gpus", resources.gpus.size()},
          {"gpus_limit", text_or_null(resources.gpus_limit)},
          {"workers_per_gpu", resources.workers_per_gpu},
          {"scheduler", resources.scheduler}};
}

}  // namespace tegula::detail
