# How CTest runs the test programs: on which hardware and ranks, under which name and labels.

# Open MPI is to run as root in a container, with more ranks than cores, and add nothing to our messages.
set(launcher_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0)

# tegula_command(NAME LABELS COMMAND...). Status 77 means that it has skipped itself.
function(tegula_command name labels)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    LABELS "${labels}" ENVIRONMENT "${launcher_settings}" SKIP_RETURN_CODE 77 TIMEOUT 900)
  if("gpu" IN_LIST labels)
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)
  endif()
endfunction()

# tegula_test(NAME LABELS HARDWARE RANKS PROGRAM [FILTER]). One that needs a GPU skips itself where there is none.
function(tegula_test name labels hardware ranks program)
  if(NOT hardware STREQUAL "cores")
    if(NOT tegula_with_cuda)
      return()
    endif()
    list(APPEND labels gpu)
  endif()
  if(ranks GREATER 1)
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
    list(APPEND labels ranks)
  endif()
  tegula_command(${name} "${labels}" ${launcher} $<TARGET_FILE:${program}> ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT TEGULA_TEST_ON=${hardware})
endfunction()

# Each folder of the library's tests is a test, and a label. Its hidden cases are run by their tags, below.
get_target_property(sources library_test_objects SOURCES)
list(FILTER sources EXCLUDE REGEX "stress_test|gpus?_test")
foreach(source ${sources})
  string(REGEX MATCH "([^/]+)/([^/]+)\\.cpp$" matched ${source})
  list(APPEND rooms ${CMAKE_MATCH_1})
  list(APPEND cases_of_${CMAKE_MATCH_1} "[#${CMAKE_MATCH_2}]~[.]")
endforeach()
list(REMOVE_DUPLICATES rooms)
foreach(room ${rooms})
  list(JOIN cases_of_${room} , cases)
  tegula_test(${room} ${room} cores 1 library_tests --filenames-as-tags ${cases})
  tegula_test(${room}-3-ranks ${room} cores 3 library_tests --filenames-as-tags ${cases})
endforeach()

# So is each file of the program's tests.
get_target_property(sources driver_tests SOURCES)
list(FILTER sources EXCLUDE REGEX "claims_test")
foreach(source ${sources})
  string(REGEX MATCH "([^/]+)/([^/]+)_test\\.cpp$" matched ${source})
  tegula_test(driver-${CMAKE_MATCH_2} ${CMAKE_MATCH_1} cores 1
    driver_tests --filenames-as-tags "[#${CMAKE_MATCH_2}_test]~[.]")
endforeach()

tegula_test(io io cores 1 io_tests)
tegula_test(manual release cores 1 manual_tests)
foreach(ranks 2 4)
  tegula_test(library-${ranks}-ranks "" cores ${ranks} library_tests "~[kernels]~[.]")
endforeach()
foreach(ranks 1 2 3)
  tegula_test(stress-on-${ranks} stress cores ${ranks} library_tests "[stress]")
endforeach()
tegula_test(machines core cores 1 library_tests "[machines]")
tegula_test(claims checked cores 1 library_tests "[claims]")
tegula_test(claims-2-ranks checked cores 2 library_tests "[claims]")
tegula_test(driver-claims drivers cores 1 driver_tests "[claims]")
tegula_test(gpu-claims checked gpu 1 library_tests "[claims]")
if(tegula_with_cuda)
  # Tiny tasks are slow there.
  set_property(TEST gpu-claims APPEND PROPERTY ENVIRONMENT TEGULA_STRESS_RUNS=40)
endif()
tegula_test(gpu-stress stress both 1 library_tests "[stress]")
tegula_test(gpu-stress-2-ranks stress both 2 library_tests "[stress]")
tegula_test(verdicts traces cores 1 library_tests "[verdicts]")
tegula_test(verdicts-2-ranks traces cores 2 library_tests "[imbalance]")
tegula_test(gpu-alone "" gpu 1 library_tests)
tegula_test(gpu-with-cores "" both 1 library_tests)
tegula_test(gpu-with-cores-2-ranks "" both 2 library_tests)
tegula_test(gpu-tiles "" both 1 library_tests "[gpu],[bodies],[large]")
tegula_test(gpu-tiles-2-ranks "" both 2 library_tests "[gpu]")
tegula_test(gpu-verdicts traces both 1 library_tests "[gpu-verdicts]")
tegula_test(gpu-driver drivers both 1 driver_tests "[gpu]")

# tegula_split_test(NAME RANKS GPUS FILTER SETTINGS...): each rank has so many devices, which are parts of one card.
function(tegula_split_test name ranks gpus filter)
  if(NOT tegula_with_cuda)
    return()
  endif()
  tegula_test(${name} split both ${ranks} library_tests ${filter})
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

set(here ${CMAKE_CURRENT_SOURCE_DIR})
tegula_command(lapack lapack lapack_tests)
set_property(TEST lapack APPEND PROPERTY ENVIRONMENT TEGULA_LAPACK_MIN_N=20 TEGULA_TILE=13)
tegula_command(gpu-lapack "lapack;gpu"
  sh -c "nvidia-smi -L || exit 77\n TEGULA_LAPACK_MIN_N=20 \"$0\" 'Cholesky*'" $<TARGET_FILE:lapack_tests>)
foreach(type s d c z)
  tegula_command(lapack-suite-${type} lapack ${here}/bindings/lapack/suite.sh $<TARGET_FILE:tegula_lapack> ${type})
endforeach()
set_property(TEST lapack-suite-d APPEND PROPERTY ENVIRONMENT TEGULA_INTEGER_ARITHMETIC=1)
tegula_command(lapack-numpy lapack ${here}/bindings/lapack/numpy.sh $<TARGET_FILE:tegula_lapack>)
tegula_command(exports release ${here}/release/exports.sh $<TARGET_FILE:tegula> $<TARGET_FILE:tegula_driver>)
tegula_command(package-installed package ${here}/package/installed.sh ${PROJECT_BINARY_DIR} ${StarPU_PREFIX})
tegula_command(package-fetched package ${here}/package/fetched.sh ${StarPU_PREFIX} ${CMAKE_CUDA_COMPILER})
tegula_command(package-pip package ${here}/package/pip.sh ${StarPU_PREFIX})
tegula_command(python python ${here}/bindings/python/run.sh ${PROJECT_BINARY_DIR})
tegula_command(trace-page traces sh -c "command -v chromium || exit 77\n \"$0\" '[page]'" $<TARGET_FILE:driver_tests>)
tegula_command(meshes fronts sh -c "cd /usr/share/doc/libmetis-dev/examples/graphs || exit 77\n \"$0\" '[meshes]'"
  $<TARGET_FILE:library_tests>)
tegula_command(public-data data sh -c "test -n \"$TEGULA_TEST_DATA\" || exit 77\n \"$0\" '[data]' && \"$1\" '[data]'"
  $<TARGET_FILE:io_tests> $<TARGET_FILE:driver_tests>)

if(tegula_with_cuda)
  foreach(tool memcheck racecheck synccheck initcheck)
    # racecheck is slow, and all types share their barriers.
    set(bodies "[bodies]$<$<STREQUAL:${tool},racecheck>:* - double>")
    # initcheck must also see what cuBLAS and CUB write.
    set(watched "$<$<NOT:$<STREQUAL:${tool},initcheck>>:--kernel-name kns=tegula>")
    tegula_command(cuda-${tool} "sanitized;gpu" sh -c "nvidia-smi -L && command -v compute-sanitizer || exit 77
      compute-sanitizer --tool ${tool} ${watched} --error-exitcode 1 \"$0\" '${bodies}'" $<TARGET_FILE:library_tests>)
  endforeach()
endif()

if(TEGULA_SANITIZED_TESTS)
  tegula_test(io-sanitized sanitized cores 1 sanitized_io_tests)
  tegula_test(library-sanitized sanitized cores 1 sanitized_library_tests "~[long]~[.]")
  # hwloc unloads its plugins, whose leaks then have no name to be known by.
  set_property(TEST library-sanitized APPEND PROPERTY ENVIRONMENT
    HWLOC_PLUGINS_PATH=${here} LSAN_OPTIONS=suppressions=${here}/support/leaks.txt)
endif()

# The verdicts judge traces, which other work would change. Compilers would starve workers that poll.
get_directory_property(alone TESTS)
list(FILTER alone INCLUDE REGEX "verdicts|^package-|^python")
set_tests_properties(${alone} PROPERTIES RUN_SERIAL ON)
