# Not through pkg-config, which would also want the development files of every compression library.
find_path(LIBDW_INCLUDE_DIR elfutils/libdw.h REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED)
find_library(LIBELF_LIBRARY elf REQUIRED)
find_package(reproc++ REQUIRED GLOBAL)
find_package(tomlplusplus REQUIRED GLOBAL)
kernelpad_engine_module(compiler
    LIBRARIES cuda_headers ${LIBDW_LIBRARY} ${LIBELF_LIBRARY} reproc++ tomlplusplus::tomlplusplus)
target_include_directories(module_compiler SYSTEM PRIVATE "${LIBDW_INCLUDE_DIR}")
