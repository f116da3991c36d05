# What a whole program links ahead of NVIDIA's libraries, to be followed on a GPU.
add_library(kernelpad_listener SHARED)
kernelpad_add_sources(kernelpad_listener)
file(GLOB shared CONFIGURE_DEPENDS
    ../core/*.cpp ../nvtx/*.cpp ../driver/Images.cpp ../memory/Block.cpp ../memory/WrittenBytes.cpp
    ../process/Errors.cpp)
target_sources(kernelpad_listener PRIVATE ${shared})
set_source_files_properties(${shared} PROPERTIES UNITY_GROUP engine_runtime_shared)
kernelpad_program_library(kernelpad_listener)

# Each function that gives a status, under every name that the headers of some CUDA version may turn it into.
set(heard __cudaPushCallConfiguration __cudaGetKernel __cudaLaunchKernel __cudaLaunchKernel_ptsz)
function(kernelpad_hear header pattern)
    kernelpad_cuda_names(names ${header} "${pattern}")
    foreach(suffix IN ITEMS "" ${ARGN})
        list(TRANSFORM names APPEND "${suffix}" OUTPUT_VARIABLE variants)
        list(APPEND heard ${variants})
    endforeach()
    set(heard ${heard} PARENT_SCOPE)
endfunction()

set(name "[ \n]+(cu[A-Za-z0-9_]+)")
kernelpad_hear(cuda_runtime_api.h "cudaError_t CUDARTAPI${name}" _v2 _ptsz _ptds _v2_ptsz)
kernelpad_hear(cuda.h "CUresult CUDAAPI${name}" _v2 _ptsz _ptds _v2_ptsz _v2_ptds)
kernelpad_hear(cublas_api.h "cublasStatus_t CUBLASWINAPI${name}")
kernelpad_hear(curand.h "curandStatus_t CURANDAPI${name}")
# Of the other libraries, only the calls that do the work.
list(APPEND heard cublasLtMatmul nvrtcCreateProgram nvrtcAddNameExpression nvrtcCompileProgram nvrtcDestroyProgram)
foreach(function IN ITEMS ExecC2C ExecR2C ExecC2R ExecZ2Z ExecD2Z ExecZ2D XtExec SetStream Destroy)
    list(APPEND heard cufft${function})
endforeach()
foreach(function IN ITEMS SpMV SpMM SDDMM SpSV_solve SpSM_solve SpGEMM_compute SetStream Destroy)
    list(APPEND heard cusparse${function})
endforeach()
list(REMOVE_DUPLICATES heard)
list(TRANSFORM heard REPLACE ".+" "\"hear \\0\\\\n\"")
list(JOIN heard "\n" lines)
file(CONFIGURE OUTPUT "${generated}/HeardFunctions.inc" CONTENT "${lines}\n")
