#pragma once

// The columns that a user takes from a file.

#include "io/formats/formats.hpp"

namespace tegula::detail {

/// Their places, from 0, among so many. Those that have names are the last.
std::vector<Index> chosen_columns(const InputFile& file, const ReadOptions& options, Index count,
                                  const std::vector<std::string>& names = {});

/// What `read` gives, or those columns of it.
FileMatrix with_columns(InputFile& file, const ReadOptions& options,
                        const std::function<FileMatrix(InputFile&, const ReadOptions&)>& read);

}  // namespace tegula::detail
