#pragma once

#include "io/containers/plain_file.hpp"

namespace tegula::detail {

/// matio takes a file of version 5 that is cut short or damaged for one with zeros there. So this throws
/// unless each variable is whole, has the right checksum if it is compressed, and unpacks to no more than
/// fits.
void check_mat_frame(const InputFile& named, const PlainFile& plain, const ReadOptions& options);

}  // namespace tegula::detail
