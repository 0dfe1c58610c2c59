#pragma once

#include "core/files/scratch_file.hpp"

namespace tegula::detail {

/// Makes the file a memory of a running StarPU, for the tiles that the host has no room for. StarPU cannot be
/// told that a tile was lost, so tasks ask the file. It must stop before the file ends.
void add_disk_to_starpu(ScratchFile& file, double bytes);

}  // namespace tegula::detail
