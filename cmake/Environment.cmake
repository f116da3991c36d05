# The toolchain file that ./run passes: the compiler and libraries of the environment it created.
set(environment "$ENV{KERNELPAD_ENVIRONMENT}")
set(KERNELPAD_ENVIRONMENT "${environment}" CACHE PATH "The dependency environment")
set(environment "${KERNELPAD_ENVIRONMENT}")

set(CMAKE_CXX_COMPILER "${environment}/bin/x86_64-conda-linux-gnu-g++")
if(DEFINED ENV{KERNELPAD_FUZZ_COMPILER})
    set(CMAKE_CXX_COMPILER "$ENV{KERNELPAD_FUZZ_COMPILER}")
endif()
set(CMAKE_CXX_COMPILER_LAUNCHER "${environment}/bin/ccache")
set(CMAKE_LINKER_TYPE MOLD)
set(CMAKE_PREFIX_PATH "${environment}" "${environment}/kf6")
set(KF6SyntaxHighlighting_DIR "${environment}/kf6/lib/x86_64-linux-gnu/cmake/KF6SyntaxHighlighting")
set(CUDAToolkit_ROOT "${environment}/targets/x86_64-linux")
set(CMAKE_BUILD_RPATH "${environment}/lib")
# An old-style RPATH also serves the libraries' own dependencies: KSyntaxHighlighting has no path to Qt.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--disable-new-dtags")
