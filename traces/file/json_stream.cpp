#include "traces/file/json_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>

namespace tegula::detail {
namespace {

class Streamer final : public nlohmann::json::json_sax_t, public std::streambuf {
 public:
  Streamer(InputFile& file, const JsonVisitor& visitor) : file_(file), visitor_(visitor) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_integer(number_integer_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return number(value); }

  bool string(string_t& value) override {
    check_length(value);
    if (!in_object() || levels_.back().is_list) return true;
    FlatObject::Field& field = add_field();
    field.is_text = true;
    field.text = value;
    return true;
  }

  bool key(string_t& name) override {
    check_length(name);
    path_.resize(levels_.back().path_length);
    if (!path_.empty()) path_ += '.';
    path_ += name;
    return true;
  }

  bool start_object(std::size_t /*count*/) override {
    if (!in_object() && !levels_.empty() && levels_.back().is_list) {
      object_depth_ = levels_.size() + 1;
      object_path_length_ = path_.size();
      object_.clear();
    }
    return enter(false);
  }

  bool end_object() override {
    const bool complete = levels_.size() == object_depth_;
    leave();
    if (!complete) return true;
    object_depth_ = 0;
    bytes_in_object_ = 0;
    visitor_.object_in_list(path_, object_);
    return true;
  }

  bool start_array(std::size_t /*count*/) override {
    if (in_object()) {
      add_field();
    } else {
      visitor_.list(path_);
    }
    return enter(true);
  }

  bool end_array() override { return leave(); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    if (ended_ && !levels_.empty()) file_.fail("the file is truncated");
    file_.fail(fmt::format("this is not a Tegula trace: it is not JSON at byte {}", position));
  }

 protected:
  int underflow() override {
    constexpr std::size_t chunk_bytes = 1U << 16U;
    chunk_ = file_.take(chunk_bytes);
    ended_ = chunk_.empty();
    if ((bytes_in_object_ += chunk_.size()) > JsonLimits::object_bytes) {
      file_.fail(fmt::format("one event or value is longer than {} MiB", JsonLimits::object_bytes >> 20U));
    }
    setg(chunk_.data(), chunk_.data(), chunk_.data() + chunk_.size());
    return ended_ ? traits_type::eof() : traits_type::to_int_type(chunk_[0]);
  }

 private:
  struct Level {
    bool is_list = false;
    std::size_t path_length = 0;
  };

  [[nodiscard]] bool in_object() const { return object_depth_ > 0; }

  void check_length(const std::string& text) const {
    if (text.size() > JsonLimits::text_bytes)
      file_.fail(fmt::format("a name is longer than {} bytes", JsonLimits::text_bytes));
  }

  FlatObject::Field& add_field() {
    if (object_.size() == JsonLimits::fields)
      file_.fail(fmt::format("an event has more than {} fields", JsonLimits::fields));
    return object_.add(std::string_view(path_).substr(std::min(path_.size(), object_path_length_ + 1)));
  }

  bool number(double value) {
    if (in_object()) {
      (levels_.back().is_list ? object_.last() : add_field()).numbers.push_back(value);
    } else if (!levels_.empty() && !levels_.back().is_list) {
      visitor_.number(path_, value);
    }
    return true;
  }

  bool enter(bool is_list) {
    if (levels_.size() == JsonLimits::depth)
      file_.fail(fmt::format("the nesting is deeper than {} levels", JsonLimits::depth));
    levels_.push_back({is_list, path_.size()});
    return true;
  }

  bool leave() {
    path_.resize(levels_.back().path_length);
    levels_.pop_back();
    return true;
  }

  InputFile& file_;
  const JsonVisitor& visitor_;
  std::string chunk_;
  bool ended_ = false;
  std::vector<Level> levels_;
  std::string path_;
  FlatObject object_;
  std::size_t object_depth_ = 0;
  std::size_t object_path_length_ = 0;
  std::size_t bytes_in_object_ = 0;
};

}  // namespace

const FlatObject::Field* FlatObject::find(std::string_view key) const {
  const auto found = std::find_if(begin(), end(), [key](const Field& field) { return field.key == key; });
  return found == end() ? nullptr : &*found;
}

FlatObject::Field& FlatObject::add(std::string_view key) {
  if (count_++ == fields_.size()) fields_.emplace_back();
  Field& field = last();
  field.key = key;
  field.is_text = false;
  field.numbers.clear();
  return field;
}

void stream_json(InputFile& file, const JsonVisitor& visitor) {
  Streamer streamer(file, visitor);
  std::istream stream(&streamer);
  nlohmann::json::sax_parse(stream, &streamer);
}

}  // namespace tegula::detail
