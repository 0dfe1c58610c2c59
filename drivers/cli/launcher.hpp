#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <optional>

#include "tegula/tegula.hpp"

namespace tegula::cli {

/// How many copies of this program a launcher says that it has started.
class Launch {
 public:
  /// Such a rank has no use for MPI, which it could start only once: not again in the next line of a script.
  [[nodiscard]] bool is_of_one_rank() const { return by_mpi_ == 1; }

  /// Copies that MPI does not join would each solve the whole problem, and write the same files.
  void require_joined(int ranks) const {
    const Index copies = by_mpi_ ? *by_mpi_ : by_slurm();
    if (ranks > 1 || copies <= 1) return;
    throw InvalidInput(fmt::format(
        "the launcher has started {} processes, but MPI finds each alone; use {}the mpirun of the MPI that "
        "tegula info --local names, or give --local if they are to work alone",
        copies, by_mpi_ ? "" : "srun --mpi=pmix or "));
  }

 private:
  static std::optional<Index> number_in(const char* variable) {
    const char* text = std::getenv(variable);
    return text == nullptr ? std::nullopt : parse_index(text);
  }
  static std::optional<Index> by_mpi() {
    const std::optional<Index> size = number_in("OMPI_COMM_WORLD_SIZE");
    return size ? size : number_in("PMI_SIZE");
  }
  // A batch script is one process, though it is numbered 0 and knows the job's tasks.
  static Index by_slurm() {
    const bool is_task = number_in("SLURM_PROCID").value_or(0) > 0;
    return number_in("SLURM_STEP_NUM_TASKS").value_or(is_task ? number_in("SLURM_NTASKS").value_or(1) : 1);
  }

  std::optional<Index> by_mpi_ = by_mpi();
};

}  // namespace tegula::cli
