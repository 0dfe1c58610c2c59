# The extension module, as pyproject.toml builds it. The backend then adds the libraries that it needs.
cmake_minimum_required(VERSION 3.22)
project(TegulaPython LANGUAGES C CXX)

option(TEGULA_INSTALLED "Take the library that find_package finds, and do not build it" OFF)
option(TEGULA_MPI "Run on several ranks" OFF)
option(TEGULA_WARNINGS_AS_ERRORS "Treat warnings as errors" OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
get_filename_component(root ../.. ABSOLUTE)
if(TEGULA_INSTALLED)
  find_package(Tegula REQUIRED)
else()
  add_subdirectory(${root} tegula EXCLUDE_FROM_ALL)
endif()

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS
  native/calls.cpp native/files.cpp native/kernels.cpp native/lstsq.cpp native/module.cpp native/options.cpp
  native/runtime.cpp native/solver.cpp)
target_include_directories(_native PRIVATE ${root})
target_link_libraries(_native PRIVATE Tegula::tegula)
target_compile_options(_native PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${TEGULA_WARNINGS_AS_ERRORS}>:-Werror>)
set_target_properties(_native PROPERTIES UNITY_BUILD ON INSTALL_RPATH $<TARGET_FILE_DIR:Tegula::tegula>)
install(TARGETS _native LIBRARY DESTINATION tegula)
