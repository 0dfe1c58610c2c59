#pragma once

namespace tegula::test {

/// Catch2 2 is slow to compile, so all test programs share one copy of it.
int run_tests(int argc, char** argv);

}  // namespace tegula::test
