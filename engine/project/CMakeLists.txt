find_package(tomlplusplus REQUIRED GLOBAL)
kernelpad_engine_module(project LIBRARIES tomlplusplus::tomlplusplus)
