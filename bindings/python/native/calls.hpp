#pragma once

#include <functional>

namespace tegula::python {

enum class Length { brief, any };

/// Runs a call of the library without the GIL. Unless it is brief, a signal handler that raises ends it, as
/// does the interpreter's end.
void call(const std::function<void()>& work, Length length = Length::any);

}  // namespace tegula::python
