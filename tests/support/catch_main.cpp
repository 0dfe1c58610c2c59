#define CATCH_CONFIG_RUNNER
#include "tests/support/catch_main.hpp"

#include "tests/support/catch.hpp"

int tegula::test::run_tests(int argc, char** argv) { return Catch::Session().run(argc, argv); }
