# The tegula program, with its benchmarks, and the example whose model they use.

find_package(CLI11 REQUIRED)
if(TEGULA_PEERS)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  # Debian has one for each MPI, and its plain name may lead to the other.
  set(scalapack scalapack)
  if(MPI_CXX_LIBRARIES MATCHES "openmpi|mpich" AND EXISTS /etc/debian_version)
    set(scalapack scalapack-${CMAKE_MATCH_0})
  endif()
  find_library(TEGULA_SCALAPACK ${scalapack} DOC "An optional peer, built for the same MPI")
endif()

add_library(spacetime_model STATIC EXCLUDE_FROM_ALL examples/spacetime/model.cpp examples/spacetime/sphere.cpp)
target_link_libraries(spacetime_model PUBLIC tegula_settings Eigen3::Eigen)
add_executable(spacetime examples/spacetime/folder.cpp examples/spacetime/main.cpp)
target_link_libraries(spacetime PRIVATE spacetime_model tegula tegula_io)

add_executable(tegula_driver)
tegula_sources(tegula_driver drivers/cli info.cpp kernel_problem.cpp main.cpp matrix_command.cpp problem.cpp
  progress.cpp report.cpp room_to_load.cpp trace.cpp)
tegula_sources(tegula_driver drivers/cli/solving attempt.cpp checked_factor.cpp compressed.cpp distributed_matrix.cpp
  factor.cpp factored.cpp file_residual.cpp given_matrix.cpp inverse_entries.cpp iterated.cpp iterated_matrix.cpp
  solution.cpp)
tegula_sources(tegula_driver drivers/bench bench.cpp case.cpp)
tegula_sources(tegula_driver drivers/bench/cases cpu_cases.cpp kernel_cases.cpp rank_cases.cpp sparse_cases.cpp)
tegula_sources(tegula_driver drivers/bench/peers eigen_peer.cpp)
tegula_sources(tegula_driver drivers/bench/problems sparse_matrix.cpp test_matrix.cpp)
if(TEGULA_SCALAPACK)
  tegula_sources(tegula_driver drivers/bench/peers scalapack_peer.cpp)
  target_link_libraries(tegula_driver PRIVATE ${TEGULA_SCALAPACK})
endif()
if(tegula_with_cuda)
  tegula_sources(tegula_driver drivers/bench/cases dense_gpu_cases.cpp lu_gpu_cases.cpp mixed_gpu_cases.cpp
    structured_gpu_cases.cpp)
  tegula_sources(tegula_driver drivers/bench/peers block_loop.cpp cg_scalars.cu cusolver_peer.cpp cusparse_peer.cpp)
  tegula_sources(tegula_driver drivers/bench/problems spacetime_problem.cpp stored_matrix.cpp stored_matrix.cu
    test_matrix.cu)
  target_link_libraries(tegula_driver PRIVATE spacetime_model CUDA::cusolver CUDA::cusparse)
endif()
tegula_unbundle_kernels(tegula_driver)
# Eigen's CG is threaded by OpenMP, which nothing else uses. Under its own name, the linker could take its
# functions from the sources that have no threads.
set_source_files_properties(drivers/bench/peers/eigen_peer.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${OpenMP_CXX_FLAGS}" COMPILE_DEFINITIONS Eigen=ThreadedEigen)
target_compile_definitions(tegula_driver PRIVATE TEGULA_WITH_PEERS=$<BOOL:${TEGULA_PEERS}>
  TEGULA_WITH_SCALAPACK=$<BOOL:${TEGULA_SCALAPACK}>)
target_link_libraries(tegula_driver PRIVATE tegula tegula_io tegula_internal CLI11::CLI11 Eigen3::Eigen
  ${OpenMP_CXX_LIBRARIES})
set_target_properties(tegula_driver PROPERTIES OUTPUT_NAME tegula)
