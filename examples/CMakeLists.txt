# cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=WHERE_TEGULA_IS
cmake_minimum_required(VERSION 3.22)
project(TegulaExamples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  find_package(Tegula 2 REQUIRED)
endif()

function(example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

example(smallest smallest.cpp Tegula::tegula)
example(likelihood likelihood.cpp Tegula::tegula)
example(from_c from_c.c Tegula::tegula m)
if(TARGET Tegula::fortran)
  example(from_fortran from_fortran.f90 Tegula::fortran)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  example(subcommunicator subcommunicator.cpp Tegula::tegula MPI::MPI_CXX)
  example(starpu_application starpu_application.cpp Tegula::tegula Tegula::starpu MPI::MPI_CXX)
endif()

# It knows nothing of Tegula. Preload libtegula_lapack.so.
find_library(SYSTEM_LAPACK NAMES lapack openblas)
if(SYSTEM_LAPACK)
  example(plain_lapack plain_lapack.c ${SYSTEM_LAPACK} m)
endif()
