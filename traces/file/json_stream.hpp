#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/input_file.hpp"

namespace tegula::detail {

/// One JSON object, with nested objects flattened to keys such as "args.step". It reuses its memory, which a
/// tree would not, and that makes reading several times as fast.
class FlatObject {
 public:
  struct Field {
    std::string key;
    bool is_text = false;
    std::string text;
    /// A list of numbers has any count of these.
    std::vector<double> numbers;
  };

  /// Null if there is none.
  [[nodiscard]] const Field* find(std::string_view key) const;
  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.begin() + static_cast<std::ptrdiff_t>(count_); }
  [[nodiscard]] std::size_t size() const { return count_; }

  void clear() { count_ = 0; }
  Field& add(std::string_view key);
  Field& last() { return fields_[count_ - 1]; }

 private:
  std::vector<Field> fields_;
  std::size_t count_ = 0;
};

struct JsonLimits {
  static constexpr std::size_t depth = 32;
  static constexpr std::size_t fields = 256;
  /// For one object in a list, or anything else between two such.
  static constexpr std::size_t object_bytes = std::size_t{64} << 20U;
  static constexpr std::size_t text_bytes = 4096;
};

/// What a file of JSON holds, under dotted paths such as "otherData.workers".
struct JsonVisitor {
  std::function<void(std::string_view path)> list;
  std::function<void(std::string_view list_path, const FlatObject& object)> object_in_list;
  /// A number outside any list.
  std::function<void(std::string_view path, double value)> number;
};

/// Reads the file once, holding one object at a time.
void stream_json(InputFile& file, const JsonVisitor& visitor);

}  // namespace tegula::detail
