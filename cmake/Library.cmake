# The library, the LAPACK drop-in, and the targets that users link.

function(tegula_sources target folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE sources)
  target_sources(${target} PRIVATE ${sources})
endfunction()

# All that reads or writes files. It needs neither StarPU nor MPI.
add_library(tegula_io STATIC)
tegula_sources(tegula_io core input_file.cpp output_file.cpp scratch_file.cpp)
tegula_sources(tegula_io io cells.cpp dealt_array.cpp delimited.cpp entry_list.cpp file_matrix.cpp fortran_format.cpp
  harwell_boeing.cpp inla.cpp matrix_file.cpp matrix_market.cpp npy.cpp stored_array.cpp table_form.cpp text.cpp
  value_list.cpp vertices.cpp)
tegula_sources(tegula_io traces analysis.cpp bounds.cpp causes.cpp dot.cpp json_stream.cpp page.cpp report_json.cpp
  report_text.cpp tables.cpp task_order.cpp trace_reader.cpp trace_writer.cpp verdict.cpp)
target_include_directories(tegula_io PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(tegula_io PUBLIC tegula_settings ZLIB::ZLIB nlohmann_json::nlohmann_json)

add_library(tegula SHARED)
tegula_sources(tegula core activity.cpp attachment.cpp bus_files.cpp callbacks.cpp communicator.cpp context.cpp
  control_group.cpp cpu.cpp environment.cpp error_codes.cpp exchange.cpp flow.cpp forks.cpp lineage.cpp machine.cpp
  memory_budget.cpp openblas.cpp openmp_places.cpp pending.cpp resources.cpp responder.cpp routing.cpp runtime.cpp scratch_disk.cpp
  starpu_instance.cpp stream_scope.cpp task_log.cpp tile_memory.cpp workers.cpp)
tegula_sources(tegula traces host_tasks.cpp rank_trace.cpp recorder.cpp shared_clock.cpp)
tegula_sources(tegula tiles arrays.cpp band_order.cpp cluster_tree.cpp column_codes.cpp copy_out.cpp dealt_pattern.cpp
  dissection.cpp distribution.cpp elimination_tree.cpp ell_input.cpp ell_storage.cpp entry_map.cpp figures.cpp
  foreign.cpp geometry.cpp graph.cpp minimum_degree.cpp pattern.cpp pieces.cpp recut.cpp row_blocks.cpp sampler.cpp
  sparse.cpp storage.cpp symbolic.cpp tile_matrix.cpp tiling.cpp users_arrays.cpp)
tegula_sources(tegula codelets batched_cpu.cpp blas_cpu.cpp conversion_cpu.cpp eliminator_cpu.cpp ell_cpu.cpp
  entrywise_cpu.cpp kernel_values.cpp looped_cpu.cpp rough_blas_cpu.cpp sweep_cpu.cpp vectors_cpu.cpp)
tegula_sources(tegula solvers accuracy.cpp cholesky.cpp clustered.cpp condition.cpp elimination.cpp ell_assembly.cpp ell_matrix.cpp
  ell_products.cpp equilibration.cpp exact_rows.cpp factor_tiles.cpp factorization.cpp forward_error.cpp h2_matrix.cpp h2_product.cpp
  host_refinement.cpp inverse.cpp iterative.cpp kernel_matrix.cpp krylov.cpp ldl.cpp linear_operator.cpp lu.cpp lu_elimination.cpp
  lu_substitution.cpp mixed.cpp multiplication.cpp nested_bases.cpp norm_estimate.cpp norms.cpp pivots.cpp
  preconditioners.cpp products.cpp refinement.cpp residual_gauge.cpp row_weights.cpp scaled_matrix.cpp scaling.cpp single_factor.cpp substitution.cpp sweep.cpp
  tree_building.cpp triangular.cpp ulv.cpp ulv_factor.cpp vectors.cpp)
tegula_sources(tegula lapack routines.cpp server.cpp)
tegula_sources(tegula bindings c_interface.cpp)
if(tegula_with_cuda)
  tegula_sources(tegula core copy_kernels.cu cuda.cpp gpu.cpp gpu_copier.cpp stream_timer.cpp)
  tegula_sources(tegula codelets batched_entries.cu batched_qr.cu blas_gpu.cpp both_ways.cu conversion.cu eliminator.cu
    ell.cu entrywise.cu looped.cu panel.cu substitution.cu sweep.cu vectors.cu)
  set_source_files_properties(codelets/looped.cu PROPERTIES COMPILE_OPTIONS --extended-lambda)
  # It defines the same templates as blas_cpu.cpp, for another device.
  set_source_files_properties(codelets/blas_gpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  tegula_sources(tegula core no_cuda.cpp)
endif()
tegula_unbundle_kernels(tegula)
target_link_libraries(tegula PUBLIC tegula_headers PRIVATE tegula_internal tegula_io Eigen3::Eigen ${CMAKE_DL_LIBS})
target_include_directories(tegula SYSTEM PRIVATE ${BOOST_GRAPH_INCLUDE_DIR})

# It opens the library, which lies beside it, only when it needs it.
add_library(tegula_lapack SHARED lapack/drop_in.cpp lapack/system_lapack.cpp)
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
set(tegula_fortran_source ${PROJECT_SOURCE_DIR}/bindings/tegula.F90)
include(cmake/TegulaFortran.cmake)
