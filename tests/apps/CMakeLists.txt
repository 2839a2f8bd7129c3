# Real applications. They and their models take many gigabytes in .tools and much time, so they have the label apps, which
# scripts/test leaves out unless it is given a label. The smallest check also has the label apps_smallest, for CI.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME launcher COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/launcher_test.py)
set_property(TEST launcher PROPERTY ENVIRONMENT CUPRITE_TEST_BUILD=${PROJECT_BINARY_DIR})

find_library(NVRTC_LIBRARY libnvrtc.so.13 PATHS ${CUPRITE_CUDA_LIBRARY_DIR} NO_DEFAULT_PATH)
find_library(NVJITLINK_LIBRARY libnvJitLink.so.13 PATHS ${CUPRITE_CUDA_LIBRARY_DIR} NO_DEFAULT_PATH)
if(NVRTC_LIBRARY AND NVJITLINK_LIBRARY)
    add_executable(toolchain_client toolchain_client.c)
    target_include_directories(toolchain_client SYSTEM PRIVATE ${CUPRITE_CUDA_INCLUDE_DIR})
    target_link_libraries(toolchain_client PRIVATE nvcuda ${NVRTC_LIBRARY} ${NVJITLINK_LIBRARY})
endif()
add_test(NAME toolchain COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/toolchain_test.py)
set_property(TEST toolchain PROPERTY ENVIRONMENT CUPRITE_TEST_BUILD=${PROJECT_BINARY_DIR}
                                                 CUPRITE_TEST_NVCC=${CUPRITE_NVCC} CUPRITE_TEST_NVRTC=${NVRTC_LIBRARY})

# application_test(NAME ON SCRIPT [CASE...])
function(application_test name on script)
    add_test(NAME apps/${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
    set_tests_properties(apps/${name} PROPERTIES LABELS apps TIMEOUT 3600
                         ENVIRONMENT "CUPRITE_TEST_BUILD=${PROJECT_BINARY_DIR};CUPRITE_TEST_ON=${on}")
endfunction()

application_test(llama/smallest cpu llama_test.py Logits.test_single_tokens)
set_property(TEST apps/llama/smallest APPEND PROPERTY LABELS apps_smallest)
foreach(on cpu gfx1100 gfx1201 gfx942)
    application_test(llama/logits/${on} ${on} llama_test.py Logits)
endforeach()
application_test(llama/smollm cpu llama_test.py SmolLM)
application_test(llama/bench cpu llama_test.py Bench)
application_test(ollama cpu ollama_test.py)
application_test(verdicts cpu verdicts_test.py)

# framework_test(NAME ON PACKAGE SCRIPT [CASE...]) runs the script in the package's own Python.
function(framework_test name on package script)
    application_test(${name} ${on} in_package.py ${package} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
    set_property(GLOBAL APPEND PROPERTY framework_tests apps/${name})
endfunction()

foreach(precision f32 f16 bf16)
    framework_test(pytorch/operators/${precision} cpu torch pytorch/operators_test.py ${precision})
endforeach()
foreach(name features cudnn models diffusion libraries sizes)
    framework_test(pytorch/${name} cpu torch pytorch/${name}_test.py)
endforeach()
foreach(on gfx1100 gfx1201 gfx942)
    framework_test(pytorch/${on} ${on} torch pytorch/features_test.py Training Attention.test_one_call
                   Attention.test_memory_efficient)
endforeach()
framework_test(tensorflow cpu tensorflow tensorflow_test.py)
framework_test(jit/triton cpu torch jit/triton_test.py)
foreach(name cupy numba jax)
    framework_test(jit/${name} cpu jit jit/${name}_test.py)
endforeach()

# Every kernel that those runs used compiles for AMD GPUs.
get_property(runs GLOBAL PROPERTY framework_tests)
foreach(target gfx1100 gfx1201 gfx942)
    add_test(NAME apps/framework_kernels/${target} COMMAND cuprite precompile --all --target ${target})
    set_tests_properties(apps/framework_kernels/${target} PROPERTIES LABELS apps TIMEOUT 3600 DEPENDS "${runs}"
                         PASS_REGULAR_EXPRESSION "in the cache already: [0-9]+\n"
                         ENVIRONMENT CUPRITE_CACHE_DIR=${PROJECT_BINARY_DIR}/test-framework-cache/cuprite_cache_dir)
endforeach()
