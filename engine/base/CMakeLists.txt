pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
kernelpad_engine_module(base LIBRARIES PkgConfig::xxhash)

set(folder "${PROJECT_SOURCE_DIR}/resources/embedded")
set(table "${PROJECT_BINARY_DIR}/generated/EmbeddedFiles.inc")
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS "${folder}/*")
add_custom_command(OUTPUT "${table}" DEPENDS ${embedded} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake" VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFOLDER=${folder}" "-DOUTPUT=${table}" -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
add_custom_target(embedded_files DEPENDS "${table}")
add_dependencies(module_base embedded_files)
add_dependencies(generated_sources embedded_files)

cmake_path(GET CUDA_INCLUDE_DIR PARENT_PATH KERNELPAD_BUILD_TOOLKIT)
configure_file(BuildSettings.h.in "${PROJECT_BINARY_DIR}/generated/BuildSettings.h")
target_include_directories(module_base PRIVATE "${PROJECT_BINARY_DIR}/generated")
