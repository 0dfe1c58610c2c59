# The library, the LAPACK drop-in, and the targets that users link.

# All that reads or writes files. It needs neither StarPU nor MPI.
add_library(tegula_io STATIC)
tegula_bundle(tegula_io core base/units.cpp files/factor_file.cpp files/input_file.cpp files/output_file.cpp files/scratch_file.cpp)
tegula_bundle(tegula_io io
  formats/delimited.cpp formats/harwell_boeing.cpp formats/inla.cpp formats/matrix_file.cpp formats/matrix_market.cpp
  formats/npy.cpp formats/vertices.cpp
  matrix/columns.cpp matrix/distributed_array.cpp matrix/entries.cpp matrix/entry_list.cpp matrix/file_matrix.cpp
  matrix/stored_array.cpp matrix/value_list.cpp
  text/cells.cpp text/fortran_format.cpp text/table_doubts.cpp text/table_form.cpp text/table_head.cpp text/text.cpp
  text/utf16.cpp
  formats/octave.cpp formats/other_kinds.cpp formats/petsc.cpp
  containers/archive.cpp containers/array_choice.cpp containers/mat.cpp containers/mat_frame.cpp
  containers/plain_file.cpp containers/scipy_sparse.cpp)
tegula_bundle(tegula_io traces
  file/json_stream.cpp file/trace_reader.cpp file/trace_writer.cpp
  page/page.cpp
  report/analysis.cpp report/bounds.cpp report/causes.cpp report/dot.cpp report/report_json.cpp report/report_text.cpp
  report/tables.cpp report/task_order.cpp report/trace_analysis.cpp report/verdict.cpp)
target_include_directories(tegula_io PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(tegula_io PUBLIC tegula_settings ZLIB::ZLIB nlohmann_json::nlohmann_json tegula_optional)

add_library(tegula_objects OBJECT)
tegula_bundle(tegula_objects core
  base/error_codes.cpp base/patterns.cpp
  device/cpu.cpp device/stream_scope.cpp
  machine/control_group.cpp machine/environment.cpp machine/machine.cpp machine/openblas.cpp machine/openmp_places.cpp
  machine/resources.cpp
  memory/memory_budget.cpp memory/scratch_disk.cpp memory/tile_memory.cpp
  mpi/exchange.cpp mpi/routing.cpp
  runtime/attachment.cpp runtime/bus_files.cpp runtime/context.cpp runtime/forks.cpp runtime/job.cpp runtime/running.cpp runtime/runtime.cpp
  runtime/starpu_instance.cpp
  tasks/activity.cpp tasks/callbacks.cpp tasks/flow.cpp tasks/lineage.cpp tasks/pending.cpp tasks/stopping.cpp
  tasks/task_log.cpp tasks/workers.cpp
  tuning/front_tuning.cpp tuning/kernel_tuning.cpp tuning/tall_tuning.cpp tuning/tuning.cpp)
if(TEGULA_MPI)
  tegula_bundle(tegula_objects core/mpi communicator.cpp responder.cpp tile_messages.cpp)
else()
  tegula_bundle(tegula_objects core/mpi no_mpi.cpp)
endif()
tegula_bundle(tegula_objects traces/record host_tasks.cpp rank_trace.cpp recorder.cpp shared_clock.cpp)
tegula_bundle(tegula_objects io/files contents.cpp reading.cpp shares.cpp)
tegula_bundle(tegula_objects tiles
  matrix/arrays.cpp matrix/copy_out.cpp matrix/distribution.cpp matrix/figures.cpp matrix/geometry.cpp
  matrix/pattern.cpp matrix/recut.cpp matrix/storage.cpp matrix/tile_matrix.cpp
  sources/foreign.cpp sources/pieces.cpp sources/users_arrays.cpp
  hierarchical/cluster_tree.cpp hierarchical/sampler.cpp lstsq/tall_layout.cpp)
tegula_bundle(tegula_objects tiles
  graph/band_order.cpp graph/compressed_graph.cpp graph/dissection.cpp graph/elimination_tree.cpp graph/graph.cpp
  graph/magnitudes.cpp graph/matching.cpp graph/nested_dissection.cpp graph/scotch.cpp
  banded/symbolic.cpp banded/tiling.cpp
  ell/column_codes.cpp ell/ell_input.cpp ell/ell_storage.cpp ell/row_blocks.cpp)
tegula_bundle(tegula_objects tiles/sparse distributed_pattern.cpp entry_map.cpp factor_shape.cpp locator.cpp pivot_order.cpp
  sparse.cpp sparse_values.cpp)
tegula_bundle(tegula_objects tiles/fronts amalgamation.cpp band_fronts.cpp front_forms.cpp front_plan.cpp fronts.cpp
  group_layout.cpp grouping.cpp narrow_band.cpp)
tegula_bundle(tegula_objects codelets/fronts groups_cpu.cpp overlaps_cpu.cpp)
tegula_bundle(tegula_objects codelets/fronts pivoted_cpu.cpp)
tegula_bundle(tegula_objects . codelets/integer/residues_cpu.cpp solvers/dense/integer_updates.cpp)
tegula_bundle(tegula_objects codelets
  blas/blas_cpu.cpp dense/eliminator_cpu.cpp ell/ell_cpu.cpp hierarchical/batched_cpu.cpp
  iterative/sweep_cpu.cpp iterative/vectors_cpu.cpp loops/looped_cpu.cpp operations/entrywise_cpu.cpp
  precision/conversion_cpu.cpp precision/half_blas_cpu.cpp)
# Roots and comparisons then go in vectors. No result changes.
target_sources(tegula_objects PRIVATE ${PROJECT_SOURCE_DIR}/codelets/hierarchical/kernel_values.cpp)
set_source_files_properties(codelets/hierarchical/kernel_values.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
tegula_bundle(tegula_objects solvers/operations arithmetic.cpp equilibration.cpp matrix_product.cpp norms.cpp
  substitution.cpp triangular.cpp weight_tiles.cpp)
tegula_bundle(tegula_objects solvers/dense cholesky.cpp factorization.cpp inertia.cpp inverse.cpp ldl.cpp pivots.cpp
  streamed_cholesky.cpp)
tegula_bundle(tegula_objects solvers/dense factor_tiles.cpp lu.cpp lu_elimination.cpp lu_substitution.cpp)
tegula_bundle(tegula_objects solvers/fronts front_inverse.cpp front_solves.cpp multifrontal.cpp overlaps.cpp
  streamed_fronts.cpp)
tegula_bundle(tegula_objects solvers fronts/pivoted_fronts.cpp fronts/found_pivots.cpp fronts/pivot_search.cpp)
tegula_bundle(tegula_objects solvers expert/pivoted_factor.cpp expert/second_ldl.cpp expert/single_fronts.cpp
  expert/factored_inverse.cpp fronts/matched_analysis.cpp fronts/replaced_pivots.cpp)
tegula_bundle(tegula_objects solvers/precision krylov_refinement.cpp mixed.cpp single_factor.cpp)
tegula_bundle(tegula_objects solvers/ell ell_assembly.cpp ell_matrix.cpp ell_products.cpp preconditioners.cpp)
tegula_bundle(tegula_objects solvers/iterative iterative.cpp krylov.cpp linear_operator.cpp residual_gauge.cpp
  row_weights.cpp sweep.cpp vectors.cpp)
tegula_bundle(tegula_objects solvers/hierarchical clustered.cpp exact_rows.cpp h2_product.cpp nested_bases.cpp
  tree_building.cpp ulv_factor.cpp)
tegula_bundle(tegula_objects solvers/hierarchical checked_product.cpp cross_product.cpp h2_matrix.cpp kernel_costs.cpp
  kernel_matrix.cpp placement.cpp ulv.cpp ulv_solver.cpp ulv_traces.cpp)
tegula_bundle(tegula_objects solvers/gaussian dense_posterior.cpp gaussian_process.cpp ulv_posterior.cpp)
tegula_bundle(tegula_objects solvers/checked condition.cpp forward_error.cpp host_refinement.cpp norm_estimate.cpp
  refinement.cpp scaled_matrix.cpp)
tegula_bundle(tegula_objects solvers/given array_matrix.cpp given_matrix.cpp sameness.cpp small_matrix.cpp
  sparse_matrix.cpp sparse_for_factors.cpp survey.cpp)
tegula_bundle(tegula_objects solvers/expert approach.cpp attempt.cpp attempts.cpp expert_solver.cpp held_matrix.cpp
  solver.cpp)
tegula_bundle(tegula_objects solvers/saved saved_solver.cpp saved_fronts.cpp saved_tiles.cpp)
tegula_bundle(tegula_objects solvers/expert checked_factor.cpp factored.cpp inverse_entries.cpp small_factors.cpp)
tegula_bundle(tegula_objects solvers/expert compressed.cpp iterated.cpp iterated_matrix.cpp tile_factors.cpp)
tegula_bundle(tegula_objects codelets/lstsq products_cpu.cpp reflectors_cpu.cpp)
tegula_bundle(tegula_objects solvers/lstsq householder.cpp passes.cpp tall_matrix.cpp)
tegula_bundle(tegula_objects solvers/lstsq dense_system.cpp null_space.cpp qr.cpp spectrum.cpp square_root.cpp)
tegula_bundle(tegula_objects solvers/lstsq answer.cpp fit.cpp listed_matrix.cpp lstsq.cpp refinement.cpp
  sparse_system.cpp)
tegula_bundle(tegula_objects bindings c/c_interface.cpp c/c_lstsq.cpp lapack/routines.cpp lapack/server.cpp)
target_link_libraries(tegula_objects PRIVATE tegula_internal tegula_io Eigen3::Eigen)
target_include_directories(tegula_objects SYSTEM PRIVATE ${BOOST_GRAPH_INCLUDE_DIR} ${SCOTCH_INCLUDE_DIR})

add_library(tegula_device OBJECT)
if(tegula_with_cuda)
  tegula_bundle(tegula_device core/device copy_kernels.cu cublas.cpp cuda.cpp gpu.cpp gpu_copier.cpp stream_timer.cpp)
  tegula_bundle(tegula_device codelets
    blas/blas_gpu.cpp blas/both_ways.cu blas/panel.cu blas/substitution.cu dense/eliminator.cu ell/ell.cu
    fronts/group_inverse.cu fronts/group_solves.cu fronts/groups.cu fronts/overlaps.cu fronts/pivoted.cu
    hierarchical/batched_entries.cu hierarchical/batched_ldl.cu hierarchical/batched_qr.cu
    iterative/sweep.cu iterative/vectors.cu loops/looped.cu
    integer/hopper_products.cu integer/residues.cu lstsq/products.cu lstsq/reflectors.cu
    operations/entrywise.cu precision/conversion.cu)
  set_property(SOURCE codelets/loops/looped.cu APPEND PROPERTY COMPILE_OPTIONS --extended-lambda)
  # Hopper's own instructions are in no PTX that another card could run.
  set_property(SOURCE codelets/integer/hopper_products.cu APPEND PROPERTY COMPILE_OPTIONS
    --generate-code=arch=compute_90a,code=sm_90a)
  # These ask __CUDA_ARCH__ for tensor cores, and for the size of a multiprocessor.
  set_source_files_properties(codelets/blas/panel.cu codelets/ell/ell.cu codelets/fronts/group_inverse.cu
    codelets/fronts/groups.cu codelets/fronts/pivoted.cu PROPERTIES COMPILE_OPTIONS "${tegula_cards_apart}")
else()
  tegula_bundle(tegula_device core/device no_cuda.cpp)
endif()
target_link_libraries(tegula_device PRIVATE tegula_internal)

# The library's whole code, for our programs and tests, which also call what it does not export.
add_library(tegula_engine INTERFACE)
target_link_libraries(tegula_engine INTERFACE
  $<TARGET_OBJECTS:tegula_objects> $<TARGET_OBJECTS:tegula_device> tegula_io tegula_internal)
add_dependencies(tegula_engine tegula_objects tegula_device)

add_library(tegula SHARED $<TARGET_OBJECTS:tegula_objects> $<TARGET_OBJECTS:tegula_device> $<TARGET_OBJECTS:tegula_io>)
target_link_libraries(tegula PUBLIC tegula_headers PRIVATE tegula_io tegula_internal)
target_link_options(tegula PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(tegula PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

# It opens the library, which lies beside it, only when it needs it.
add_library(tegula_lapack SHARED bindings/lapack/drop_in.cpp bindings/lapack/system_lapack.cpp)
add_dependencies(tegula_lapack tegula)
target_link_libraries(tegula_lapack PRIVATE tegula_settings ${CMAKE_DL_LIBS})
target_link_options(tegula_lapack PRIVATE LINKER:--as-needed)
target_compile_definitions(tegula_lapack PRIVATE TEGULA_LIBRARY="$<TARGET_SONAME_FILE_NAME:tegula>")
set_target_properties(tegula_lapack PROPERTIES BUILD_RPATH $ORIGIN EXPORT_NAME lapack)
set_target_properties(tegula tegula_lapack PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# For programs with tasks of their own, which must use the same StarPU.
add_library(tegula_starpu INTERFACE)
target_link_libraries(tegula_starpu INTERFACE $<BUILD_INTERFACE:PkgConfig::StarPU>)
set_target_properties(tegula_starpu PROPERTIES EXPORT_NAME starpu)

add_library(Tegula::tegula ALIAS tegula)
add_library(Tegula::lapack ALIAS tegula_lapack)
add_library(Tegula::starpu ALIAS tegula_starpu)
set(tegula_fortran_source ${PROJECT_SOURCE_DIR}/bindings/fortran/tegula.F90)
include(cmake/TegulaFortran.cmake)
