# Each program twice: NAME.cuda by nvcc, and NAME.hip by clang as native HIP, which loads HIP by its soname.
set(CUPRITE_NATIVE_GPUS gfx1100 gfx1201 gfx942 CACHE STRING "The GPUs that the native benchmarks are built for")
find_program(CUPRITE_NATIVE_CLANG clang++ HINTS ${LLVM_TOOL_DIR} NO_DEFAULT_PATH)
find_path(CUPRITE_HIP_ROOT include/hip/hip_runtime.h HINTS ${PROJECT_SOURCE_DIR}/.tools/amd ENV ROCM_PATH /opt/rocm)
find_path(CUPRITE_DEVICE_LIBRARIES ocml.bc HINTS ${PROJECT_SOURCE_DIR}/.tools/device-libs/lib ENV ROCM_PATH /opt/rocm
          PATH_SUFFIXES amdgcn/bitcode)
if(NOT CUPRITE_NVCC OR NOT CUPRITE_HIP_ROOT OR NOT CUPRITE_DEVICE_LIBRARIES)
    return()
endif()

set(programs ${PROJECT_SOURCE_DIR}/tests/conformance/programs)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/../kernels)
list(TRANSFORM CUPRITE_NATIVE_GPUS PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
add_custom_target(native_benchmarks)

# twin_programs(NAME SOURCE [FAST]). FAST gives both the accuracy of nvcc's -use_fast_math, which llama.cpp is built with.
function(twin_programs name source)
    if(ARGN STREQUAL FAST)
        set(cuda_maths -use_fast_math)
        set(hip_maths -fgpu-flush-denormals-to-zero -fno-hip-fp32-correctly-rounded-divide-sqrt
                      -fgpu-approx-transcendentals -fapprox-func -DAPPROXIMATE_FUNCTIONS)
    endif()
    cuprite_nvcc(${name}.cuda ${source} -std=c++17 -O2 -gencode arch=compute_80,code=compute_80 -I${programs} ${cuda_maths})
    add_custom_command(
        OUTPUT ${name}.hip
        COMMAND ${CUPRITE_NATIVE_CLANG} -x hip -std=c++17 -O3 ${architectures} --no-offload-compress ${hip_maths}
                --rocm-path=${CUPRITE_HIP_ROOT} --rocm-device-lib-path=${CUPRITE_DEVICE_LIBRARIES}
                -I${CMAKE_CURRENT_SOURCE_DIR} -I${programs} ${source} -MD -MF ${name}.d -no-hip-rt
                -L$<TARGET_FILE_DIR:simulator> -lamdhip64 -o ${name}.hip
        DEPENDS ${source} DEPFILE ${name}.d VERBATIM)
    add_custom_target(twins_${name} DEPENDS ${name}.cuda ${name}.hip)
    add_dependencies(twins_${name} simulator)
    add_dependencies(native_benchmarks twins_${name})
endfunction()

foreach(name histogram matmul_tiled nbody reduction scan stencil vector_add)
    twin_programs(${name} ${programs}/${name}.cu)
endforeach()
twin_programs(language_model ${kernels}/language_model.cu)
twin_programs(language_model_fast ${kernels}/language_model.cu FAST)
twin_programs(tiled_product ${kernels}/tiled_product.cu)
