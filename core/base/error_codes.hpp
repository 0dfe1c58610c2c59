#pragma once

#include <exception>
#include <string>

namespace tegula::detail {

/// A failure as bytes for another rank, where it becomes one of our error types.
std::string encode_error(const std::exception_ptr& failure);
std::exception_ptr decode_error(const std::string& code);

}  // namespace tegula::detail
