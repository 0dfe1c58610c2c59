#include "core/runtime/bus_files.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/tuning/rates.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

std::string table_of(double value) {
  std::string table;
  for (int from = 0; from < STARPU_MAXNODES; ++from) {
    for (int to = 0; to < STARPU_MAXNODES; ++to) table += fmt::format("{:e}\t", from == to ? 0 : value);
    table += '\n';
  }
  return table;
}

}  // namespace

BusFiles::BusFiles(const Machine& machine) {
  std::error_code ignored;
  std::string name = (std::filesystem::temp_directory_path(ignored) / "tegula-XXXXXX").string();
  if (ignored || mkdtemp(name.data()) == nullptr) {
    throw OutOfResources("cannot make a temporary folder; set TMPDIR to one that can be written");
  }
  folder_ = name;
  std::filesystem::create_directory(folder_ / "bus", ignored);

  // StarPU measures after all if these counts differ from its own, and resets the GPUs when it does.
  const int numa_nodes = std::min(machine.numa_nodes, STARPU_MAXNUMANODES);
  const int gpus = std::min(gpus_seen_by_starpu(), STARPU_MAXCUDADEVS);
  std::string counts = fmt::format("{}\n{}\n{}\n", machine.cores, numa_nodes, gpus);
  for (int kind = STARPU_CUDA_RAM + 1; kind < STARPU_NRAM; ++kind) counts += "0\n";

  std::string affinity = "# GPU\tNUMA0\n";
  for (int gpu = 0; gpu < gpus; ++gpu) {
    affinity += std::to_string(gpu);
    for (int step = 0; step < numa_nodes; ++step) {
      affinity += fmt::format("\t{}", (gpu * numa_nodes / gpus + step) % numa_nodes);
    }
    affinity += '\n';
  }

  // Only dmdas reads the speeds, and only to compare places.
  if (!write("config", counts) || !write("affinity", affinity) ||
      !write("latency", table_of(1e6 * bus_latency)) ||
      !write("bandwidth", table_of(bus_bytes_per_second / 1e6)) || !write("platform.xml", "") ||
      !write("platform.v4.xml", "")) {
    std::filesystem::remove_all(folder_, ignored);
    throw OutOfResources(fmt::format("cannot write in {}; set TMPDIR to a folder with space", name));
  }
}

BusFiles::~BusFiles() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

bool BusFiles::write(std::string_view extension, std::string_view text) const {
  std::ofstream file(folder_ / "bus" / fmt::format("{}.{}", host, extension));
  return static_cast<bool>(file << text << std::flush);
}

}  // namespace tegula::detail
