#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace tegula::detail {

using Json = nlohmann::ordered_json;

/// Names of files and machines need not be UTF-8, so such bytes are replaced.
inline std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}
inline std::string one_line(const Json& json) { return json_text(json, -1); }

}  // namespace tegula::detail
