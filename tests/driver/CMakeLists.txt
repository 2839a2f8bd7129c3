# Tests of the driver as applications load it, for what the recorded scenarios cannot cover.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

# test_on_two_devices(NAME PROGRAM) runs a program on the CPU back end and on simulated GPUs.
function(test_on_two_devices name program)
    set(cpu CUPRITE_BACKEND=cpu CUPRITE_CPU_DEVICES=2)
    set(simulated CUPRITE_BACKEND=hip CUPRITE_SIM_GPU=gfx1100,gfx942 CUPRITE_HIP_VIRTUAL_MEMORY=on)
    set(places cpu simulated)
    if(name STREQUAL allocation AND CUPRITE_SANITIZE) # a sanitizer has its own allocator
        set(places)
    endif()
    foreach(place ${places})
        add_test(NAME driver/${place}/${name} COMMAND ${program})
        set_property(TEST driver/${place}/${name} PROPERTY ENVIRONMENT ${${place}}
                     CUPRITE_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache
                     LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib:${PROJECT_BINARY_DIR}/sim)
    endforeach()
endfunction()

add_library(driver_test_support OBJECT support.c workload.c)
target_link_libraries(driver_test_support PUBLIC nvcuda PkgConfig::CMOCKA Threads::Threads)
file(GLOB sources CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
    cmake_path(GET source STEM program)
    string(REGEX REPLACE "_test$" "" name ${program})
    add_executable(driver_${program} ${source})
    target_link_libraries(driver_${program} PRIVATE driver_test_support)
    test_on_two_devices(${name} driver_${program})
endforeach()

foreach(program flat_memory repeat_workload)
    add_executable(driver_${program} ${program}.c)
    target_link_libraries(driver_${program} PRIVATE driver_test_support)
endforeach()
target_link_libraries(driver_repeat_workload PRIVATE cuprite_base)

add_executable(driver_probe probe.c)
target_link_libraries(driver_probe PRIVATE nvcuda)
add_executable(faulty_compiler faulty_compiler.c)
target_link_libraries(faulty_compiler PRIVATE cuprite_base)
target_link_options(faulty_compiler PRIVATE LINKER:--build-id)
foreach(name failures hip_failures cache precompile scenarios)
    add_test(NAME driver/${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_property(TEST driver/${name} PROPERTY ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(CUPRITE_NVCC)
    cuprite_nvcc(runtime_features runtime_features.cu -O2 -arch=sm_80)
    add_custom_target(driver_runtime_features DEPENDS runtime_features)
    cuprite_build_fixture(driver_runtime_features)
    test_on_two_devices(runtime ${CMAKE_CURRENT_BINARY_DIR}/runtime_features)
    set_tests_properties(driver/cpu/runtime driver/simulated/runtime PROPERTIES FIXTURES_REQUIRED driver_runtime_features)

    cuprite_nvcc(machine_code_only without_ptx.cu -gencode arch=compute_86,code=sm_86)
    cuprite_nvcc(placeholders without_ptx.cu -gencode arch=compute_86,code=sm_86 -gencode arch=compute_75,code=compute_75)
    add_custom_target(driver_without_ptx DEPENDS machine_code_only placeholders)
    cuprite_build_fixture(driver_without_ptx)
    add_test(NAME driver/without_ptx COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/without_ptx_test.py
                                             ./machine_code_only ./placeholders $<TARGET_FILE:cuprite>)
    set_tests_properties(driver/without_ptx PROPERTIES FIXTURES_REQUIRED driver_without_ptx
                                                       ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib)
else()
    cuprite_skipped_test(driver/runtime "${CUPRITE_NO_NVCC}")
endif()

# docs/api.md is made from the table of entry points by the target update_api_page.
add_executable(api_page api_page.c)
target_include_directories(api_page PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_custom_target(update_api_page COMMAND api_page > ${PROJECT_SOURCE_DIR}/docs/api.md)
add_test(NAME driver/api_page COMMAND sh -c [["$0" | diff -u "$1" -]] $<TARGET_FILE:api_page>
                                      ${PROJECT_SOURCE_DIR}/docs/api.md)
