set(THREADS_PREFER_PTHREAD_FLAG ON) # as Qt does later, which would change the flags at the second configure
find_package(Threads REQUIRED)
find_package(fmt REQUIRED GLOBAL)
find_package(magic_enum REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/pfr.hpp REQUIRED)
# Only CUDA's headers are needed to build; its libraries are loaded at run time.
find_path(CUDA_INCLUDE_DIR nvrtc.h REQUIRED PATH_SUFFIXES include
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda NO_CMAKE_PATH)

# What all of our own code compiles with. None of it shows in the installed headers.
add_library(engine_common INTERFACE)
target_include_directories(engine_common INTERFACE "${PROJECT_SOURCE_DIR}")
target_include_directories(engine_common SYSTEM INTERFACE "${BOOST_INCLUDE_DIR}")
target_link_libraries(engine_common INTERFACE fmt::fmt magic_enum::magic_enum Threads::Threads ${CMAKE_DL_LIBS})

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE "${CUDA_INCLUDE_DIR}")

foreach(target engine_headers engine_hot_headers)
    kernelpad_precompiled_headers(${target} ${KERNELPAD_STANDARD_HEADERS})
    target_link_libraries(${target} PRIVATE engine_common)
endforeach()
target_compile_options(engine_hot_headers PRIVATE -O2 ${KERNELPAD_HOT_OPTIONS})

add_library(kernelpad_engine SHARED)
set_target_properties(kernelpad_engine PROPERTIES OUTPUT_NAME kernelpad EXPORT_NAME Engine SOVERSION 0)
# A copy of the library finds its dependencies beside it.
set_property(TARGET kernelpad_engine APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
if(KERNELPAD_ENVIRONMENT)
    # A program that uses the library needs the same C++ run time, and its linker the library's dependencies.
    set(folder "${KERNELPAD_ENVIRONMENT}/lib")
    target_link_options(kernelpad_engine INTERFACE "$<INSTALL_INTERFACE:LINKER:-rpath,${folder},-rpath-link,${folder}>")
endif()
target_compile_features(kernelpad_engine PUBLIC cxx_std_23)
target_link_options(kernelpad_engine PRIVATE LINKER:-Bsymbolic-functions)
target_sources(kernelpad_engine PUBLIC FILE_SET HEADERS BASE_DIRS "${PROJECT_SOURCE_DIR}" FILES
    base/Error.h base/Job.h
    compiler/Compiler.h compiler/Diagnostic.h compiler/Program.h
    data/Type.h
    source/Source.h
    device/Buffer.h device/Device.h device/Finding.h device/FindingCause.h device/FindingKind.h device/FindingNote.h
    device/Launch.h device/ProgramCause.h
    analysis/counters/Counters.h
    runner/Devices.h runner/Kernels.h Kernelpad.h)

foreach(module base data ptx debug source compiler device gpu cpu analysis estimate trace project proposal runner worker program runtime tasks workflows)
    add_subdirectory(${module})
endforeach()
