# Three interface targets: tegula_headers for users, tegula_settings for all our code, and tegula_internal
# for the part of it that reaches StarPU, MPI, the BLAS or CUDA.

add_library(tegula_headers INTERFACE)
target_include_directories(tegula_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(tegula_headers PROPERTIES EXPORT_NAME headers)
# A project in C or Fortran may not have enabled C++.
target_compile_features(tegula_headers INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)

add_library(tegula_settings INTERFACE)
target_include_directories(tegula_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(tegula_settings INTERFACE tegula_headers fmt::fmt Threads::Threads)
target_compile_definitions(tegula_settings INTERFACE
  TEGULA_VERSION="${PROJECT_VERSION}" TEGULA_WITH_CUDA=$<BOOL:${tegula_with_cuda}>)
target_compile_options(tegula_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(TEGULA_WARNINGS_AS_ERRORS)
  target_compile_options(tegula_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

add_library(tegula_internal INTERFACE)
target_link_libraries(tegula_internal INTERFACE
  tegula_settings PkgConfig::StarPU PkgConfig::Hwloc PkgConfig::OpenBLAS ${SCOTCH_LIBRARY} ${SCOTCH_ERROR_LIBRARY}
  $<TARGET_NAME_IF_EXISTS:PkgConfig::Lapacke> $<$<BOOL:${TEGULA_MPI}>:MPI::MPI_CXX> ${CMAKE_DL_LIBS})
if(tegula_with_cuda)
  target_link_libraries(tegula_internal INTERFACE CUDA::cudart)
endif()

# tegula_bundle(TARGET FOLDER SOURCES...): they are compiled as one, so that their headers are read once, and so their
# private names must differ. A bundle should take under half a minute, since an edit waits for all of it.
function(tegula_bundle target folder)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/ OUTPUT_VARIABLE sources)
  target_sources(${target} PRIVATE ${sources})
  set(cuda_sources ${sources})
  list(FILTER cuda_sources INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${cuda_sources} PROPERTIES COMPILE_OPTIONS "${tegula_cards_alike}")
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  if(sources)
    list(GET sources 0 first)
    file(RELATIVE_PATH first ${PROJECT_SOURCE_DIR} ${first})
    string(MAKE_C_IDENTIFIER ${first} name)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TEGULA_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
