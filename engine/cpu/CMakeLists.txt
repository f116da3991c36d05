kernelpad_engine_module(cpu HOT)
# A square root that may set errno cannot become a vector instruction.
target_compile_options(module_cpu PRIVATE -fno-math-errno)
