# Windows programs for ../windows_test.py and for the driver scenarios. This folder is part of the Windows build only.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
set(nvidia ${PROJECT_SOURCE_DIR}/.tools/windows-cuda/nvidia)

# It stands for NVIDIA's driver, beside the programs, where Windows looks first.
add_library(decoy SHARED decoy.c)
cuprite_dll(decoy nvcuda)

# It stands for the runtime that CUDA 13 has in NVIDIA's driver.
add_library(hybrid SHARED hybrid.c)
cuprite_dll(hybrid hybrid)

function(windows_program name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cuprite_base ${ARGN})
endfunction()

file(GLOB dlls ${nvidia}/cuda_runtime/bin/*64*.dll ${nvidia}/cu13/bin/x86_64/*.dll)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(dll ${dlls})
    cmake_path(GET dll FILENAME name)
    file(CREATE_LINK ${dll} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()

windows_program(imports imports.c nvcuda)
windows_program(loads loads.c)
windows_program(parent parent.c)
windows_program(echo echo.c)
windows_program(blas blas.c cublas12 nvcuda nvml)
windows_program(compiles compiles.c ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nvrtc64_130_0.dll nvcuda)
foreach(release 110 12 13)
    windows_program(runtime${release} runtime.c ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cudart64_${release}.dll)
endforeach()
cuprite_nvcc(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/squares.fatbin squares.cu -fatbin)
add_custom_target(squares ALL DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/squares.fatbin)

set(scenarios ${PROJECT_SOURCE_DIR}/tests/conformance/driver)
add_library(scenario_harness OBJECT ${scenarios}/support/harness.c)
target_include_directories(scenario_harness PUBLIC ${scenarios}/support posix)
target_include_directories(scenario_harness SYSTEM PUBLIC ${CUPRITE_CUDA_INCLUDE_DIR})
target_compile_options(scenario_harness PUBLIC -O0 -include dlfcn.h -Wno-deprecated-declarations)
file(GLOB sources CONFIGURE_DEPENDS ${scenarios}/*.c)
list(FILTER sources EXCLUDE REGEX "/sharing\\.c$")
foreach(source ${sources})
    cmake_path(GET source STEM topic)
    add_executable(scenario_${topic} ${source})
    target_link_libraries(scenario_${topic} PRIVATE scenario_harness $<LINK_ONLY:cuprite_base> $<LINK_ONLY:nvcuda>)
endforeach()
