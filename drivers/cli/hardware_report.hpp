#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>

#include "tegula/tegula.hpp"

namespace tegula::cli {

using Json = nlohmann::ordered_json;

/// Names of files and machines need not be UTF-8, so such bytes are replaced.
inline void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

inline std::string describe_hardware(const Hardware& hardware) {
  std::string text = format_count(hardware.cpus, "core");
  if (!hardware.gpus.empty()) {
    text += fmt::format(" and {} x {} with {}", hardware.gpus.size(), hardware.gpus[0].name,
                        format_count(hardware.workers_per_gpu, "stream"));
  }
  if (hardware.ranks > 1) text = fmt::format("{} ranks, the first on {}", hardware.ranks, text);
  text += fmt::format(", scheduler {}", hardware.scheduler);
  for (const std::string& limit : {hardware.cpus_limit, hardware.gpus_limit}) {
    if (!limit.empty()) text += "; " + limit;
  }
  return text;
}

inline Json hardware_json(const Hardware& hardware) {
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"ranks", hardware.ranks},
          {"cpus", hardware.cpus},
          {"cpus_limit", text_or_null(hardware.cpus_limit)},
          {"gpus", hardware.gpus.size()},
          {"gpus_limit", text_or_null(hardware.gpus_limit)},
          {"workers_per_gpu", hardware.workers_per_gpu},
          {"scheduler", hardware.scheduler}};
}

}  // namespace tegula::cli
