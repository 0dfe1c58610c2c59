# The library, the LAPACK drop-in, and the targets that users link.

function(tegula_sources target folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE sources)
  target_sources(${target} PRIVATE ${sources})
endfunction()

# All that reads or writes files. It needs neither StarPU nor MPI.
add_library(tegula_io STATIC)
tegula_sources(tegula_io core/files input_file.cpp output_file.cpp scratch_file.cpp)
tegula_sources(tegula_io io/formats delimited.cpp harwell_boeing.cpp inla.cpp matrix_file.cpp matrix_market.cpp
  npy.cpp vertices.cpp)
tegula_sources(tegula_io io/matrix distributed_array.cpp entry_list.cpp file_matrix.cpp stored_array.cpp
  value_list.cpp)
tegula_sources(tegula_io io/text cells.cpp fortran_format.cpp table_form.cpp text.cpp)
tegula_sources(tegula_io traces/file json_stream.cpp trace_reader.cpp trace_writer.cpp)
tegula_sources(tegula_io traces/page page.cpp)
tegula_sources(tegula_io traces/report analysis.cpp bounds.cpp causes.cpp dot.cpp report_json.cpp report_text.cpp
  tables.cpp task_order.cpp verdict.cpp)
target_include_directories(tegula_io PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(tegula_io PUBLIC tegula_settings ZLIB::ZLIB nlohmann_json::nlohmann_json)

add_library(tegula SHARED)
tegula_sources(tegula core/base error_codes.cpp)
tegula_sources(tegula core/device cpu.cpp stream_scope.cpp)
tegula_sources(tegula core/machine control_group.cpp environment.cpp machine.cpp openblas.cpp openmp_places.cpp
  resources.cpp)
tegula_sources(tegula core/memory memory_budget.cpp scratch_disk.cpp tile_memory.cpp)
tegula_sources(tegula core/mpi communicator.cpp exchange.cpp responder.cpp routing.cpp)
tegula_sources(tegula core/runtime attachment.cpp bus_files.cpp context.cpp forks.cpp runtime.cpp starpu_instance.cpp)
tegula_sources(tegula core/tasks activity.cpp callbacks.cpp flow.cpp lineage.cpp pending.cpp task_log.cpp workers.cpp)
tegula_sources(tegula core/tuning tuning.cpp)
tegula_sources(tegula traces/record host_tasks.cpp rank_trace.cpp recorder.cpp shared_clock.cpp)
tegula_sources(tegula tiles/banded symbolic.cpp tiling.cpp)
tegula_sources(tegula tiles/ell column_codes.cpp ell_input.cpp ell_storage.cpp row_blocks.cpp)
tegula_sources(tegula tiles/graph band_order.cpp dissection.cpp elimination_tree.cpp graph.cpp minimum_degree.cpp)
tegula_sources(tegula tiles/hierarchical cluster_tree.cpp sampler.cpp)
tegula_sources(tegula tiles/matrix arrays.cpp copy_out.cpp distribution.cpp figures.cpp geometry.cpp pattern.cpp
  recut.cpp storage.cpp tile_matrix.cpp)
tegula_sources(tegula tiles/sources foreign.cpp pieces.cpp users_arrays.cpp)
tegula_sources(tegula tiles/sparse distributed_pattern.cpp entry_map.cpp sparse.cpp)
tegula_sources(tegula codelets/blas blas_cpu.cpp)
tegula_sources(tegula codelets/dense eliminator_cpu.cpp)
tegula_sources(tegula codelets/ell ell_cpu.cpp)
tegula_sources(tegula codelets/hierarchical batched_cpu.cpp kernel_values.cpp)
tegula_sources(tegula codelets/iterative sweep_cpu.cpp vectors_cpu.cpp)
tegula_sources(tegula codelets/loops looped_cpu.cpp)
tegula_sources(tegula codelets/operations entrywise_cpu.cpp)
tegula_sources(tegula codelets/precision conversion_cpu.cpp half_blas_cpu.cpp)
tegula_sources(tegula solvers/checked condition.cpp forward_error.cpp host_refinement.cpp norm_estimate.cpp
  refinement.cpp scaled_matrix.cpp)
tegula_sources(tegula solvers/dense cholesky.cpp factor_tiles.cpp factorization.cpp
  inverse.cpp ldl.cpp lu.cpp lu_elimination.cpp lu_substitution.cpp pivots.cpp streamed_cholesky.cpp)
tegula_sources(tegula solvers/ell ell_assembly.cpp ell_matrix.cpp ell_products.cpp preconditioners.cpp)
tegula_sources(tegula solvers/hierarchical clustered.cpp exact_rows.cpp h2_matrix.cpp h2_product.cpp kernel_matrix.cpp
  nested_bases.cpp tree_building.cpp ulv.cpp ulv_factor.cpp)
tegula_sources(tegula solvers/iterative iterative.cpp krylov.cpp linear_operator.cpp residual_gauge.cpp
  row_weights.cpp sweep.cpp vectors.cpp)
tegula_sources(tegula solvers/operations arithmetic.cpp equilibration.cpp matrix_product.cpp norms.cpp
  substitution.cpp triangular.cpp weight_tiles.cpp)
tegula_sources(tegula solvers/precision krylov_refinement.cpp mixed.cpp single_factor.cpp)
tegula_sources(tegula bindings/lapack routines.cpp server.cpp)
tegula_sources(tegula bindings/c c_interface.cpp)
if(tegula_with_cuda)
  tegula_sources(tegula core/device copy_kernels.cu cuda.cpp gpu.cpp gpu_copier.cpp stream_timer.cpp)
  tegula_sources(tegula codelets/blas blas_gpu.cpp both_ways.cu panel.cu substitution.cu)
  tegula_sources(tegula codelets/dense eliminator.cu)
  tegula_sources(tegula codelets/ell ell.cu)
  tegula_sources(tegula codelets/hierarchical batched_entries.cu batched_qr.cu)
  tegula_sources(tegula codelets/iterative sweep.cu vectors.cu)
  tegula_sources(tegula codelets/loops looped.cu)
  tegula_sources(tegula codelets/operations entrywise.cu)
  tegula_sources(tegula codelets/precision conversion.cu)
  set_source_files_properties(codelets/loops/looped.cu PROPERTIES COMPILE_OPTIONS --extended-lambda)
  # It defines the same templates as blas_cpu.cpp, for another device.
  set_source_files_properties(codelets/blas/blas_gpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  tegula_sources(tegula core/device no_cuda.cpp)
endif()
tegula_unbundle_kernels(tegula)
target_link_libraries(tegula PUBLIC tegula_headers PRIVATE tegula_internal tegula_io Eigen3::Eigen ${CMAKE_DL_LIBS})
target_include_directories(tegula SYSTEM PRIVATE ${BOOST_GRAPH_INCLUDE_DIR})

# It opens the library, which lies beside it, only when it needs it.
add_library(tegula_lapack SHARED bindings/lapack/drop_in.cpp bindings/lapack/system_lapack.cpp)
add_dependencies(tegula_lapack tegula)
target_link_libraries(tegula_lapack PRIVATE tegula_settings ${CMAKE_DL_LIBS})
target_link_options(tegula_lapack PRIVATE LINKER:--as-needed)
target_compile_definitions(tegula_lapack PRIVATE TEGULA_LIBRARY="$<TARGET_SONAME_FILE_NAME:tegula>")
set_target_properties(tegula_lapack PROPERTIES CXX_VISIBILITY_PRESET hidden BUILD_RPATH $ORIGIN EXPORT_NAME lapack)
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
