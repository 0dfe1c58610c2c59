#pragma once

// What the parts of the extension module share. The package around it checks and converts the user's
// arguments.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "tegula/tegula.hpp"

namespace tegula::python {

namespace nb = nanobind;
using Path = std::filesystem::path;

void define_calls(nb::module_& module);
void define_options(nb::module_& module);
void define_solver(nb::module_& module);
void define_kernels(nb::module_& module);
void define_lstsq(nb::module_& module);
void define_files(nb::module_& module);
void define_runtime(nb::module_& module);

nb::dict fields_of(const StageSeconds& seconds);

/// Messages quote files, which may hold any bytes.
inline nb::str text_of(std::string_view bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

/// Throws InvalidInput, with the choices, for a word that is not among them.
template <class Value>
Value chosen(const char* option, std::string_view word,
             const std::vector<std::pair<std::string_view, Value>>& names) {
  std::string choices;
  for (const auto& [name, value] : names) {
    if (name == word) return value;
    choices.append(choices.empty() ? "'" : ", '").append(name).append("'");
  }
  throw InvalidInput(std::string(option) + " is '" + std::string(word) + "', but must be one of " + choices);
}

template <class Value, std::size_t count>
Value chosen(const char* option, std::string_view word, const words::Names<Value, count>& names) {
  return chosen<Value>(option, word, {names.begin(), names.end()});
}

/// A NumPy array that takes the vector over.
template <class T>
nb::object array_from(std::vector<T>&& entries) {
  auto kept = std::make_unique<std::vector<T>>(std::move(entries));
  const nb::capsule owner(kept.get(),
                          [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  std::vector<T>& owned = *kept.release();
  return nb::cast(nb::ndarray<nb::numpy, T>(owned.data(), {owned.size()}, owner));
}

}  // namespace tegula::python
