# Built by run.sh, with Clang. It takes only the CPU device's part of the engine, and the linker drops the rest.
add_executable(fuzz_ptx fuzz_ptx.cpp)
target_link_libraries(fuzz_ptx PRIVATE engine_common module_base module_device module_cpu)
target_link_options(fuzz_ptx PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
