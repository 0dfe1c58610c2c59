#include "tests/support/catch_main.hpp"

int main(int argc, char** argv) { return tegula::test::run_tests(argc, argv); }
