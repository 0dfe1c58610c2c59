# Finds the libraries, and sets tegula_with_cuda.

include(CheckLanguage)
include(CheckSymbolExists)
include(CMakePushCheckState)

find_package(Threads REQUIRED)
set(starpu_module starpu-1.4)
if(TEGULA_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  set(starpu_module starpumpi-1.4)
endif()
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
# Headers are all that we need, and CMake's ways to find Boost differ from version to version.
find_path(BOOST_GRAPH_INCLUDE_DIR boost/graph/cuthill_mckee_ordering.hpp REQUIRED)
# Scotch 7, with integers of 32 bits. Debian's has no file for CMake or pkg-config.
find_path(SCOTCH_INCLUDE_DIR scotch.h PATH_SUFFIXES scotch REQUIRED)
find_library(SCOTCH_LIBRARY scotch REQUIRED)
find_library(SCOTCH_ERROR_LIBRARY scotcherr REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Hwloc REQUIRED IMPORTED_TARGET hwloc>=2)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
# Some builds of OpenBLAS hold LAPACKE, and others leave it to a library of its own.
pkg_check_modules(Lapacke IMPORTED_TARGET lapacke)

# tegula_optional_library(TARGET SCOPE NAME [HEADER]): if it is found, with NAME.h or that header, it is not
# linked, but opened by the path in TEGULA_LIB<NAME>.
function(tegula_optional_library target scope name)
  string(TOUPPER TEGULA_LIB${name} variable)
  find_library(${variable} NAMES ${name} lib${name}.so.1)
  find_path(${variable}_HEADERS NAMES ${name}.h ${ARGN} PATH_SUFFIXES suitesparse)
  if(${variable} AND ${variable}_HEADERS)
    # The name with the major version, which needs no package for developers.
    file(REAL_PATH ${${variable}} path)
    string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" path ${path})
    target_compile_definitions(${target} ${scope} ${variable}="${path}")
    target_include_directories(${target} SYSTEM ${scope} ${${variable}_HEADERS})
  else()
    message(STATUS "Tegula without lib${name}")
  endif()
endfunction()

# For .npz, tar and .mat files.
add_library(tegula_optional INTERFACE)
target_link_libraries(tegula_optional INTERFACE ${CMAKE_DL_LIBS})
tegula_optional_library(tegula_optional INTERFACE archive)
tegula_optional_library(tegula_optional INTERFACE matio)

if(TEGULA_CUDA AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(TEGULA_NVCC nvcc HINTS $ENV{CUDA_HOME}/bin PATHS /usr/local/cuda/bin)
  if(TEGULA_NVCC)
    set(ENV{CUDACXX} ${TEGULA_NVCC})
  endif()
endif()
set(toolkit "")
if(TEGULA_CUDA)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    string(REGEX REPLACE "/bin/[^/]*$" "" toolkit ${CMAKE_CUDA_COMPILER})
  endif()
endif()

pkg_check_modules(StarPU IMPORTED_TARGET ${starpu_module}>=1.4.7)
if(NOT StarPU_FOUND)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/setup/find-starpu ${toolkit}
    OUTPUT_VARIABLE built OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(PREPEND CMAKE_PREFIX_PATH ${built})
  pkg_check_modules(StarPU IMPORTED_TARGET ${starpu_module}>=1.4.7)
endif()
if(NOT StarPU_FOUND)
  message(FATAL_ERROR "Tegula needs ${starpu_module}, of StarPU 1.4.7 or a later 1.4, and could not build it. "
    "Name its prefix in CMAKE_PREFIX_PATH.")
endif()

set(tegula_with_cuda OFF)
if(TEGULA_CUDA)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_INCLUDES ${StarPU_INCLUDE_DIRS})
  check_symbol_exists(STARPU_USE_CUDA starpu_config.h TEGULA_STARPU_HAS_CUDA)
  cmake_pop_check_state()
  if(TEGULA_STARPU_HAS_CUDA AND CMAKE_CUDA_COMPILER)
    set(tegula_with_cuda ON)
  elseif(NOT TEGULA_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "TEGULA_CUDA is on, but there is no nvcc, or this StarPU was built without CUDA.")
  endif()
endif()
message(STATUS "Tegula with CUDA: ${tegula_with_cuda}")

if(tegula_with_cuda)
  find_package(CUDAToolkit 12 REQUIRED)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Ampere, Ada and Hopper. For other cards the driver compiles the newest PTX that they can run.
    set(oldest 75)
    if(CUDAToolkit_VERSION VERSION_LESS 13)
      set(oldest 70)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${oldest}-virtual)
    # Most sources are the same for every card, so one PTX serves, and nvcc reads them once.
    set(tegula_cards_alike "--generate-code=arch=compute_${oldest},code=[sm_80,sm_90]")
    set(tegula_cards_apart
      --generate-code=arch=compute_80,code=sm_80 "--generate-code=arch=compute_90,code=[sm_90,compute_90]")
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  # CMake before 3.25.2 does not know that nvcc takes this.
  string(APPEND CMAKE_CUDA_FLAGS " -std=c++20")
endif()
