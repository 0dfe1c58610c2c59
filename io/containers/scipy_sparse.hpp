#pragma once

#include <map>

#include "io/formats/formats.hpp"

namespace tegula::detail {

/// The members of an .npz file that scipy.sparse.save_npz wrote.
class ScipySparse {
 public:
  /// Whether a member of this name can be one of them.
  static bool has_member(const std::string& name);
  /// Reads it.
  void add(const std::string& name, InputFile& member, const ReadOptions& options);

  [[nodiscard]] bool is_complete() const {
    return !format_.empty() && arrays_.contains("shape.npy") && arrays_.contains("data.npy");
  }
  [[nodiscard]] FileMatrix matrix(const InputFile& file, const ReadOptions& options) const;
  /// A member as the dense array that it is if the others are missing.
  [[nodiscard]] FileMatrix dense(const InputFile& file, const std::string& name) const;

 private:
  struct Array {
    std::vector<Index> shape;
    FileMatrix values;

    [[nodiscard]] Index size() const { return values.rows * values.columns; }
    /// In the order of C.
    Complex operator[](Index k) const;
  };

  std::string format_;
  std::map<std::string, Array> arrays_;
};

}  // namespace tegula::detail
