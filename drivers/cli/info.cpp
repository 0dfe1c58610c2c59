#include "drivers/cli/commands.hpp"
#include "drivers/cli/hardware_report.hpp"

namespace tegula::cli {
namespace {

Json info_json(const Hardware& hardware) {
  const Hardware::Node& node = hardware.node;
  Json known;
  for (const auto& [name, version] : versions()) known[name] = version.empty() ? Json() : Json(version);
  Json gpus = Json::array();
  for (const Hardware::Card& gpu : node.gpus)
    gpus.push_back({{"name", gpu.name}, {"bytes", static_cast<Index>(gpu.bytes)}});
  return {{"versions", known},
          {"machine",
           {{"processor", node.processor},
            {"cores", node.cores},
            {"usable_cores", node.usable_cores},
            {"numa_nodes", node.numa_nodes},
            {"available_bytes", static_cast<Index>(node.available_bytes)},
            {"gpus", gpus}}},
          {"hardware", hardware_json(hardware)},
          {"schedulers", schedulers}};
}

void print_info(const Hardware& hardware) {
  const Hardware::Node& node = hardware.node;
  const auto print_line = [](std::string_view label, const std::string& text) {
    fmt::print("{:<10} {}\n", label, text);
  };
  for (const auto& [name, version] : versions()) print_line(name, version.empty() ? "not built in" : version);
  print_line("processor",
             fmt::format("{}: {}, {} usable; {}", node.processor, format_count(node.cores, "core"),
                         node.usable_cores, format_count(node.numa_nodes, "NUMA node")));
  print_line("memory", format_bytes(node.available_bytes) + " available");
  for (const Hardware::Card& gpu : node.gpus)
    print_line("gpu", fmt::format("{}, {}", gpu.name, format_bytes(gpu.bytes)));
  if (node.gpus.empty()) print_line("gpu", "none");
  print_line("schedulers", fmt::to_string(fmt::join(schedulers, ", ")));
  print_line("would use", describe_hardware(hardware));
}

}  // namespace

void run_info(const CommonFlags& common) {
  const Job job(common.runtime);
  const Hardware hardware = job.hardware();
  if (job.rank() == 0) common.json ? print_json(info_json(hardware)) : print_info(hardware);
}

}  // namespace tegula::cli
