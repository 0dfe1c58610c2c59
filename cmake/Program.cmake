# The tegula program, that of its benchmarks, and the example whose model they use.

find_package(CLI11 REQUIRED)

add_library(tegula_program OBJECT)
tegula_bundle(tegula_program drivers/cli flags.cpp program.cpp progress.cpp room_to_load.cpp)
target_link_libraries(tegula_program PUBLIC tegula_settings CLI11::CLI11 nlohmann_json::nlohmann_json)
# They only parse flags and print, and compile a third faster so.
target_compile_options(tegula_program PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(tegula_driver)
tegula_bundle(tegula_driver drivers/cli fit_report.cpp help.cpp info.cpp inputs.cpp kernel_command.cpp
  kernel_flags.cpp main.cpp matrix_command.cpp report.cpp report_lines.cpp trace.cpp)
target_compile_options(tegula_driver PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(tegula_driver PRIVATE tegula_program tegula)
set_target_properties(tegula_driver PROPERTIES OUTPUT_NAME tegula)

add_library(spacetime_model STATIC EXCLUDE_FROM_ALL)
tegula_bundle(spacetime_model examples/spacetime model.cpp sphere.cpp)
target_link_libraries(spacetime_model PUBLIC tegula_settings Eigen3::Eigen)
add_executable(spacetime)
tegula_bundle(spacetime examples/spacetime folder.cpp main.cpp)
target_link_libraries(spacetime PRIVATE spacetime_model tegula)

if(TEGULA_PEERS)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
endif()
if(TEGULA_PEERS AND TEGULA_MPI)
  # Debian has one for each MPI, and its plain name may lead to the other.
  set(scalapack scalapack)
  if(MPI_CXX_LIBRARIES MATCHES "openmpi|mpich" AND EXISTS /etc/debian_version)
    set(scalapack scalapack-${CMAKE_MATCH_0})
  endif()
  find_library(TEGULA_SCALAPACK ${scalapack} DOC "An optional peer, built for the same MPI")
endif()

add_executable(tegula_bench)
tegula_bundle(tegula_bench drivers/bench bench.cpp case.cpp main.cpp
  cases/checked_cases.cpp cases/command_cases.cpp cases/lstsq_cases.cpp peers/python_peer.cpp)
tegula_bundle(tegula_bench drivers/bench
  cases/cpu_cases.cpp cases/kernel_cases.cpp cases/rank_cases.cpp cases/sparse_cases.cpp
  cases/front_cases.cpp peers/cholmod_peer.cpp peers/cudss_peer.cpp peers/mumps_peer.cpp
  problems/sparse_matrix.cpp problems/test_matrix.cpp)
target_sources(tegula_bench PRIVATE drivers/bench/problems/mesh_matrices.cpp)
set_source_files_properties(drivers/bench/problems/mesh_matrices.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_include_directories(tegula_bench SYSTEM PRIVATE ${BOOST_GRAPH_INCLUDE_DIR})
if(TEGULA_PEERS)
  tegula_optional_library(tegula_bench PRIVATE cholmod)
  tegula_optional_library(tegula_bench PRIVATE dmumps_seq dmumps_c.h)
endif()
if(TEGULA_PEERS AND tegula_with_cuda)
  tegula_optional_library(tegula_bench PRIVATE cudss)
endif()
# Eigen's CG is threaded by OpenMP, which nothing else uses. Under its own name, the linker could take its
# functions from the sources that have no threads.
target_sources(tegula_bench PRIVATE drivers/bench/peers/eigen_peer.cpp)
set_source_files_properties(drivers/bench/peers/eigen_peer.cpp PROPERTIES
  COMPILE_OPTIONS "${OpenMP_CXX_FLAGS}" COMPILE_DEFINITIONS Eigen=ThreadedEigen)
if(TEGULA_SCALAPACK)
  target_sources(tegula_bench PRIVATE drivers/bench/peers/scalapack_peer.cpp)
  target_link_libraries(tegula_bench PRIVATE ${TEGULA_SCALAPACK})
endif()
if(tegula_with_cuda)
  tegula_bundle(tegula_bench drivers/bench
    cases/dense_gpu_cases.cpp cases/lu_gpu_cases.cpp cases/mixed_gpu_cases.cpp cases/structured_gpu_cases.cpp
    cases/front_gpu_cases.cpp cases/complex_gpu_case.cpp cases/lstsq_gpu_cases.cpp
    peers/block_loop.cpp peers/cg_scalars.cu peers/cusolver_peer.cpp peers/cusparse_peer.cpp
    problems/spacetime_problem.cpp problems/stored_matrix.cpp problems/stored_matrix.cu problems/test_matrix.cu)
  target_link_libraries(tegula_bench PRIVATE spacetime_model CUDA::cublas CUDA::cusolver CUDA::cusparse)
endif()
target_compile_definitions(tegula_bench PRIVATE TEGULA_WITH_PEERS=$<BOOL:${TEGULA_PEERS}>
  TEGULA_WITH_SCALAPACK=$<BOOL:${TEGULA_SCALAPACK}>)
target_link_libraries(tegula_bench PRIVATE tegula_program tegula_engine Eigen3::Eigen ${OpenMP_CXX_LIBRARIES})
set_target_properties(tegula_bench PROPERTIES OUTPUT_NAME tegula-bench)
