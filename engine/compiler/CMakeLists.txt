pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
find_package(reproc++ REQUIRED GLOBAL)
find_package(tomlplusplus REQUIRED GLOBAL)
kernelpad_engine_module(compiler LIBRARIES cuda_headers PkgConfig::libdw reproc++ tomlplusplus::tomlplusplus)
