#define CATCH_CONFIG_RUNNER
#include "tegula/tests/support/catch_main.hpp"

#include "tegula/tests/support/catch.hpp"

int tegula::test::run_tests(int argc, char** argv) { return Catch::Session().run(argc, argv); }
