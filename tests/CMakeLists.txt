# The test programs. Runs.cmake says how CTest runs them.

find_package(Catch2 REQUIRED)

# Tests spend their time in the library, and compile three times as fast unoptimized.
add_compile_options(-O0)
# The stand-ins are to replace other libraries' functions.
set(CMAKE_CXX_VISIBILITY_PRESET default)

# The package's test builds them. Here they are only for the linter to find.
add_subdirectory(../examples examples EXCLUDE_FROM_ALL)

add_library(test_support STATIC)
tegula_bundle(test_support support catch_main.cpp command.cpp files.cpp)
target_link_libraries(test_support PUBLIC Catch2::Catch2 tegula_settings ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC
  TEGULA_TESTS="${CMAKE_CURRENT_SOURCE_DIR}" TEGULA_PROGRAM="$<TARGET_FILE:tegula_driver>" TEGULA_MPIEXEC="${MPIEXEC_EXECUTABLE}")

add_library(test_plain_main STATIC support/plain_main.cpp)
target_link_libraries(test_plain_main PUBLIC test_support)

add_library(test_references STATIC)
tegula_bundle(test_references support drawn.cpp general.cpp hardware.cpp kernels.cpp reference.cpp structured.cpp)
tegula_bundle(test_references support fits.cpp)
target_include_directories(test_references SYSTEM PRIVATE ${BOOST_GRAPH_INCLUDE_DIR})
target_compile_options(test_references PRIVATE -O2)
target_link_libraries(test_references PUBLIC test_support PRIVATE tegula_internal)

# Libraries that tests preload or open, in place of other people's machines.
set(stand_ins other_cblas serial_openblas starpu_with_opencl wide_lapack)
if(tegula_with_cuda)
  list(APPEND stand_ins fake_gpu split_gpu)
endif()
foreach(name ${stand_ins})
  add_library(${name} MODULE stand_ins/${name}.cpp)
  target_link_libraries(${name} PRIVATE tegula_settings)
endforeach()
if(tegula_with_cuda)
  target_sources(split_gpu PRIVATE stand_ins/split_cublas.cpp)
  # The library finds these in its place, and they pass on to the next.
  target_link_libraries(split_gpu PRIVATE -Wl,--no-as-needed CUDA::cublas)
  target_include_directories(split_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${BOOST_GRAPH_INCLUDE_DIR})
  target_include_directories(fake_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
add_dependencies(test_support ${stand_ins})
target_compile_definitions(test_support PUBLIC TEGULA_STAND_INS="$<TARGET_FILE_DIR:wide_lapack>")

add_library(library_test_objects OBJECT)
tegula_bundle(library_test_objects .
  core/flow_test.cpp core/future_test.cpp core/machine_test.cpp core/memory_test.cpp core/resources_test.cpp
  core/runtime_test.cpp core/tuning_test.cpp
  traces/recorder_test.cpp
  embedding/host_test.cpp embedding/local_view_test.cpp
  bindings/c/c_test.cpp)
tegula_bundle(library_test_objects .
  tiles/cluster_tree_test.cpp tiles/distributed_pattern_test.cpp tiles/distribution_test.cpp tiles/sparse_test.cpp
  tiles/tile_matrix_test.cpp
  codelets/codelets_test.cpp)
tegula_bundle(library_test_objects solvers
  operations/arithmetic_test.cpp
  dense/cholesky_test.cpp dense/ldl_test.cpp dense/lu_test.cpp dense/structured_test.cpp
  precision/closeness_test.cpp precision/mixed_test.cpp
  checked/claims_test.cpp checked/refinement_test.cpp)
tegula_bundle(library_test_objects solvers expert/refusals_test.cpp expert/solver_test.cpp saved/saved_test.cpp)
tegula_bundle(library_test_objects .
  solvers/fronts/multifrontal_test.cpp solvers/fronts/narrow_band_test.cpp tiles/front_tree_test.cpp)
tegula_bundle(library_test_objects . solvers/fronts/near_singular_test.cpp solvers/fronts/pivoted_test.cpp
  solvers/fronts/zero_pivots_test.cpp tiles/matching_test.cpp)
tegula_bundle(library_test_objects solvers dense/integer_test.cpp)
tegula_bundle(library_test_objects solvers/lstsq accuracy_test.cpp lstsq_test.cpp qr_test.cpp)
tegula_bundle(library_test_objects solvers
  ell/ell_matrix_test.cpp
  iterative/iterative_test.cpp iterative/krylov_test.cpp iterative/sweep_test.cpp
  stress_test.cpp)
tegula_bundle(library_test_objects solvers/hierarchical gaussian_test.cpp kernel_gpu_test.cpp kernel_test.cpp ulv_test.cpp)
if(tegula_with_cuda)
  tegula_bundle(library_test_objects .
    codelets/batched_gpu_test.cpp codelets/codelets_gpu_test.cpp codelets/eliminator_gpu_test.cpp
    codelets/mixed_gpu_test.cpp codelets/sparse_gpu_test.cpp
    solvers/dense/cholesky_gpu_test.cpp solvers/dense/lu_gpu_test.cpp solvers/dense/structured_gpu_test.cpp
    solvers/expert/solver_gpu_test.cpp solvers/fronts/fronts_gpu_test.cpp solvers/iterative/iterative_gpu_test.cpp
    embedding/stream_gpu_test.cpp)
  target_sources(library_test_objects PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/core/gpus_test.cpp)
  tegula_bundle(library_test_objects solvers dense/integer_gpu_test.cpp)
  tegula_bundle(library_test_objects solvers lstsq/lstsq_gpu_test.cpp)
endif()
target_link_libraries(library_test_objects PUBLIC test_references tegula_internal)
add_executable(library_tests)
target_link_libraries(library_tests PRIVATE library_test_objects tegula_engine)

add_library(io_test_objects OBJECT)
tegula_bundle(io_test_objects .
  io/compressed_columns_test.cpp io/containers_test.cpp io/delimited_test.cpp io/distributed_array_test.cpp
  io/fuzz_test.cpp io/matrix_file_test.cpp
  io/matrix_market_test.cpp io/npy_test.cpp io/pieces_test.cpp io/vertices_test.cpp
  traces/analysis_test.cpp traces/trace_file_test.cpp core/scratch_file_test.cpp)
target_link_libraries(io_test_objects PUBLIC test_plain_main)
add_executable(io_tests)
target_link_libraries(io_tests PRIVATE io_test_objects tegula_io)

add_executable(driver_tests)
tegula_bundle(driver_tests .
  drivers/answers_test.cpp drivers/claims_test.cpp drivers/commands_test.cpp drivers/files_test.cpp
  drivers/inverse_test.cpp
  drivers/iteration_test.cpp drivers/kernel_command_test.cpp drivers/large_test.cpp drivers/lstsq_command_test.cpp
  drivers/machines_test.cpp
  drivers/method_test.cpp drivers/precision_test.cpp drivers/ranks_test.cpp drivers/solve_test.cpp
  drivers/trace_test.cpp release/release_test.cpp)
target_link_libraries(driver_tests PRIVATE test_references tegula_engine)
target_compile_definitions(driver_tests PRIVATE
  TEGULA_SPACETIME="$<TARGET_FILE:spacetime>"
  TEGULA_EXAMPLES="${PROJECT_SOURCE_DIR}/examples" TEGULA_WITH_PEERS=$<BOOL:${TEGULA_PEERS}>
  TEGULA_WITH_SCALAPACK=$<BOOL:${TEGULA_SCALAPACK}>)
add_dependencies(driver_tests tegula_driver tegula_bench spacetime)

add_executable(manual_tests)
tegula_bundle(manual_tests release dense_program_test.cpp solver_program_test.cpp sparse_program_test.cpp)
target_link_libraries(manual_tests PRIVATE test_plain_main Tegula::tegula)

add_executable(lapack_tests bindings/lapack/drop_in_test.cpp)
target_link_libraries(lapack_tests PRIVATE test_plain_main -Wl,--no-as-needed tegula_lapack ${CMAKE_DL_LIBS})
target_compile_definitions(lapack_tests PRIVATE TEGULA_LIBRARY="$<TARGET_SONAME_FILE_NAME:tegula>")

if(TEGULA_SANITIZED_TESTS)
  # The checks of each pointer would double the time to compile, and ASan finds most of what they would.
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=null,alignment,vptr,pointer-overflow
    -fno-sanitize-recover=all)
  # The same tests, around a second compilation of the code that they test.
  function(tegula_sanitized name original)
    add_library(${name} OBJECT)
    foreach(property SOURCES INCLUDE_DIRECTORIES LINK_LIBRARIES UNITY_BUILD UNITY_BUILD_MODE)
      get_target_property(value ${original} ${property})
      set_target_properties(${name} PROPERTIES ${property} "${value}")
    endforeach()
    get_target_property(sources ${original} SOURCES)
    foreach(source ${sources})
      get_source_file_property(bundle ${source} TARGET_DIRECTORY ${original} UNITY_GROUP)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${bundle})
    endforeach()
    target_compile_options(${name} PRIVATE ${sanitizers} -g1 -D_GLIBCXX_ASSERTIONS)
    target_link_options(${name} INTERFACE ${sanitizers})
  endfunction()
  tegula_sanitized(sanitized_io tegula_io)
  tegula_sanitized(sanitized_objects tegula_objects)
  # Of a function that both have, the linker keeps the first.
  add_executable(sanitized_io_tests)
  target_link_libraries(sanitized_io_tests PRIVATE sanitized_io io_test_objects)
  add_executable(sanitized_library_tests)
  target_link_libraries(sanitized_library_tests PRIVATE sanitized_objects sanitized_io library_test_objects tegula_device)
endif()

include(Runs.cmake)
