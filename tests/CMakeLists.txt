find_package(Catch2 REQUIRED)

# Tests spend their time in the library, and compile three times as fast unoptimized.
add_compile_options(-O0)

# The package's test builds them. Here they are only for the linter to find.
set(CMAKE_UNITY_BUILD OFF)
add_subdirectory(../examples examples EXCLUDE_FROM_ALL)
set(CMAKE_UNITY_BUILD ${TEGULA_UNITY})

add_library(test_support STATIC support/catch_main.cpp support/command.cpp support/files.cpp)
target_link_libraries(test_support PUBLIC Catch2::Catch2 tegula_settings ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC
  TEGULA_PROGRAM="$<TARGET_FILE:tegula_driver>" TEGULA_MPIEXEC="${MPIEXEC_EXECUTABLE}")

add_library(test_hardware OBJECT support/hardware.cpp)
target_link_libraries(test_hardware PUBLIC test_support tegula)

add_library(test_references STATIC
  support/drawn.cpp support/general.cpp support/kernels.cpp support/reference.cpp support/structured.cpp)
target_compile_options(test_references PRIVATE -O2)
target_link_libraries(test_references PUBLIC test_support tegula)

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
  target_include_directories(split_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${BOOST_GRAPH_INCLUDE_DIR})
  target_include_directories(fake_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
add_dependencies(test_support ${stand_ins})
target_compile_definitions(test_support PUBLIC TEGULA_STAND_INS="$<TARGET_FILE_DIR:wide_lapack>")

add_executable(library_tests
  solvers/checked/claims_test.cpp core/flow_test.cpp core/resources_test.cpp core/runtime_test.cpp
  tiles/sparse_test.cpp tiles/tile_matrix_test.cpp codelets/codelets_test.cpp solvers/checked/refinement_test.cpp
  solvers/dense/cholesky_test.cpp solvers/iterative/krylov_test.cpp solvers/dense/ldl_test.cpp solvers/dense/lu_test.cpp solvers/precision/mixed_test.cpp
  solvers/operations/arithmetic_test.cpp solvers/dense/structured_test.cpp traces/recorder_test.cpp
  solvers/ell/ell_matrix_test.cpp solvers/iterative/sweep_test.cpp solvers/iterative/iterative_test.cpp solvers/stress_test.cpp
  tiles/distribution_test.cpp tiles/distributed_pattern_test.cpp tiles/cluster_tree_test.cpp solvers/hierarchical/kernel_test.cpp
  core/future_test.cpp core/machine_test.cpp core/memory_test.cpp bindings/c/c_test.cpp
  embedding/host_test.cpp embedding/local_view_test.cpp)
if(tegula_with_cuda)
  target_sources(library_tests PRIVATE codelets/codelets_gpu_test.cpp codelets/eliminator_gpu_test.cpp
    codelets/mixed_gpu_test.cpp solvers/dense/cholesky_gpu_test.cpp solvers/dense/lu_gpu_test.cpp solvers/dense/structured_gpu_test.cpp
    codelets/sparse_gpu_test.cpp solvers/iterative/iterative_gpu_test.cpp codelets/batched_gpu_test.cpp
    embedding/stream_gpu_test.cpp core/gpus_test.cpp)
endif()
target_link_libraries(library_tests PRIVATE test_hardware test_references tegula_internal tegula_io)

set(io_tests support/plain_main.cpp io/compressed_columns_test.cpp io/delimited_test.cpp io/matrix_file_test.cpp
  io/matrix_market_test.cpp io/npy_test.cpp io/distributed_array_test.cpp io/vertices_test.cpp traces/analysis_test.cpp
  traces/trace_file_test.cpp core/scratch_file_test.cpp)
add_executable(io_tests ${io_tests})
target_link_libraries(io_tests PRIVATE test_support tegula_io)

add_executable(driver_tests
  drivers/answers_test.cpp drivers/claims_test.cpp drivers/commands_test.cpp drivers/inverse_test.cpp drivers/iteration_test.cpp
  drivers/method_test.cpp drivers/precision_test.cpp drivers/solve_test.cpp drivers/trace_test.cpp
  drivers/large_test.cpp drivers/machines_test.cpp drivers/ranks_test.cpp drivers/kernel_command_test.cpp release/release_test.cpp)
target_link_libraries(driver_tests PRIVATE test_hardware test_references tegula_io)
target_compile_definitions(driver_tests PRIVATE
  TEGULA_SPACETIME="$<TARGET_FILE:spacetime>" TEGULA_TESTS="${CMAKE_CURRENT_SOURCE_DIR}"
  TEGULA_EXAMPLES="${PROJECT_SOURCE_DIR}/examples" TEGULA_WITH_PEERS=$<BOOL:${TEGULA_PEERS}>
  TEGULA_WITH_SCALAPACK=$<BOOL:${TEGULA_SCALAPACK}>)
add_dependencies(driver_tests tegula_driver spacetime)

add_executable(lapack_tests support/plain_main.cpp bindings/lapack/drop_in_test.cpp)
target_link_libraries(lapack_tests PRIVATE test_support -Wl,--no-as-needed tegula_lapack ${CMAKE_DL_LIBS})

# Open MPI is to run as root in a container, with more ranks than cores, and add nothing to our messages.
set(launcher_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0)

# tegula_test(NAME HARDWARE RANKS PROGRAM [FILTER]). A test that needs a GPU skips itself where there is none.
function(tegula_test name hardware ranks program)
  if(NOT hardware STREQUAL "cores" AND NOT tegula_with_cuda)
    return()
  endif()
  if(ranks GREATER 1)
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "TEGULA_TEST_ON=${hardware};${launcher_settings}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

tegula_test(io cores 1 io_tests)
tegula_test(driver cores 1 driver_tests)
tegula_test(library cores 1 library_tests)
tegula_test(library-3-ranks cores 3 library_tests)
foreach(ranks 2 4)
  tegula_test(library-${ranks}-ranks cores ${ranks} library_tests "~[kernels]~[.]")
endforeach()
foreach(ranks 1 2 3)
  tegula_test(stress-on-${ranks} cores ${ranks} library_tests "[stress]")
endforeach()
tegula_test(machines cores 1 library_tests "[machines]")
tegula_test(claims cores 1 library_tests "[claims]")
tegula_test(claims-2-ranks cores 2 library_tests "[claims]")
tegula_test(driver-claims cores 1 driver_tests "[claims]")
tegula_test(gpu-claims gpu 1 library_tests "[claims]")
if(tegula_with_cuda)
  # Tiny tasks are slow there.
  set_property(TEST gpu-claims APPEND PROPERTY ENVIRONMENT TEGULA_STRESS_RUNS=40)
endif()
tegula_test(gpu-stress both 1 library_tests "[stress]")
tegula_test(gpu-stress-2-ranks both 2 library_tests "[stress]")
tegula_test(verdicts cores 1 library_tests "[verdicts]")
tegula_test(verdicts-2-ranks cores 2 library_tests "[imbalance]")
tegula_test(gpu-alone gpu 1 library_tests)
tegula_test(gpu-with-cores both 1 library_tests)
tegula_test(gpu-with-cores-2-ranks both 2 library_tests)
tegula_test(gpu-tiles both 1 library_tests "[gpu],[bodies],[large]")
tegula_test(gpu-tiles-2-ranks both 2 library_tests "[gpu]")
tegula_test(gpu-verdicts both 1 library_tests "[gpu-verdicts]")
tegula_test(gpu-driver both 1 driver_tests "[gpu]")

# tegula_split_test(NAME RANKS GPUS FILTER SETTINGS...): each rank has so many devices, which are parts of one card.
function(tegula_split_test name ranks gpus filter)
  if(NOT tegula_with_cuda)
    return()
  endif()
  tegula_test(${name} both ${ranks} library_tests ${filter})
  math(EXPR devices "${ranks} * ${gpus}")
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
    LD_PRELOAD=$<TARGET_FILE:split_gpu> SPLIT_GPUS=${devices} TEGULA_TEST_GPUS=${gpus} ${ARGN})
endfunction()

tegula_split_test(split-2-library 1 2 "~[.]")
tegula_split_test(split-2-tiles 1 2 "[gpu]")
tegula_split_test(split-4-tiles 1 4 "[gpu]" SPLIT_PEERS=0 SPLIT_MB=12000,3000)
tegula_split_test(split-2-ranks-tiles 2 2 "[gpu]")
tegula_split_test(split-2-stress 1 2 "[stress]" SPLIT_PEERS=0 SPLIT_POOLS=0)
tegula_split_test(split-4-stress 1 4 "[stress]" SPLIT_MB=12000,3000)
tegula_split_test(split-2-ranks-stress 2 2 "[stress]")
tegula_split_test(split-4-placement 1 4 "[four-gpus]")

# tegula_script(NAME SCRIPT ARGUMENTS...). It skips itself where a program that it needs is missing.
function(tegula_script name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${launcher_settings}" SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

add_test(NAME lapack COMMAND lapack_tests)
set_tests_properties(lapack PROPERTIES ENVIRONMENT "TEGULA_LAPACK_MIN_N=20;TEGULA_TILE=13" TIMEOUT 600)
add_test(NAME gpu-lapack COMMAND sh -c "nvidia-smi -L || exit 77; \"$0\" 'Cholesky*'" $<TARGET_FILE:lapack_tests>)
set_tests_properties(gpu-lapack PROPERTIES ENVIRONMENT TEGULA_LAPACK_MIN_N=20 SKIP_RETURN_CODE 77 TIMEOUT 600)
foreach(type s d c z)
  tegula_script(lapack-suite-${type} bindings/lapack/suite.sh $<TARGET_FILE:tegula_lapack> ${type})
endforeach()
tegula_script(lapack-numpy bindings/lapack/numpy.sh $<TARGET_FILE:tegula_lapack>)
tegula_script(package-installed package/installed.sh ${PROJECT_BINARY_DIR} ${StarPU_PREFIX})
tegula_script(package-fetched package/fetched.sh ${StarPU_PREFIX} ${CMAKE_CUDA_COMPILER})

if(tegula_with_cuda)
  foreach(tool memcheck racecheck synccheck initcheck)
    # racecheck is slow, and all types share their barriers.
    set(bodies "[bodies]$<$<STREQUAL:${tool},racecheck>:* - double>")
    # initcheck sees only what the kernels that it watches write.
    set(watched "--kernel-name kns=tegula$<$<STREQUAL:${tool},initcheck>: --kernel-name kns=DeviceRadixSort>")
    add_test(NAME kernels-${tool} COMMAND sh -c "nvidia-smi -L && command -v compute-sanitizer || exit 77
      compute-sanitizer --tool ${tool} ${watched} --error-exitcode 1 \"$0\" '${bodies}'"
      $<TARGET_FILE:library_tests>)
    set_tests_properties(kernels-${tool} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()

# These judge traces, which other work on the machine would change.
get_directory_property(judging TESTS)
list(FILTER judging INCLUDE REGEX "verdicts|package-installed")
set_tests_properties(${judging} PROPERTIES RUN_SERIAL ON)

add_test(NAME trace-page COMMAND sh -c "command -v chromium || exit 77; \"$0\" '[page]'" $<TARGET_FILE:driver_tests>)
add_test(NAME public-data COMMAND sh -c "test -n \"$TEGULA_TEST_DATA\" || exit 77; \"$0\" '[data]' && \"$1\" '[data]'"
  $<TARGET_FILE:io_tests> $<TARGET_FILE:driver_tests>)
set_tests_properties(trace-page public-data PROPERTIES SKIP_RETURN_CODE 77)

if(TEGULA_SANITIZED_READERS)
  get_target_property(io_sources tegula_io SOURCES)
  list(TRANSFORM io_sources PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(sanitized_io_tests ${io_tests} ${io_sources})
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(sanitized_io_tests PRIVATE ${sanitizers} -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(sanitized_io_tests PRIVATE ${sanitizers})
  target_include_directories(sanitized_io_tests PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(sanitized_io_tests PRIVATE test_support nlohmann_json::nlohmann_json)
  tegula_test(io-sanitized cores 1 sanitized_io_tests)
endif()
