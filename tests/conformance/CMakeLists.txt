# The conformance suites. Each family of the corpus, topic of scenarios and program is one test, in each configuration.
option(CUPRITE_TEST_EVERY_GPU "Run every conformance case on every simulated GPU" OFF)
set(fully_tested_gpus gfx1100 gfx942)
set(partly_tested_gpus gfx1030 gfx1201 gfx90a)
# The families that do not lower in the same way for every GPU of a wave size.
set(gpu_dependent_groups ptx/algorithms ptx/atomic ptx/barrier ptx/call ptx/half ptx/independent ptx/matrix ptx/special
                         ptx/warp programs/mma_loops programs/wmma_gemm)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME conformance/runner COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/runner_test.py)

file(GLOB sources CONFIGURE_DEPENDS ptx/runner/*.c)
add_executable(ptx-run ${sources})
target_link_libraries(ptx-run PRIVATE cuprite_corpus)

file(GLOB families CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ptx/cases ptx/cases/*)
list(TRANSFORM families PREPEND ptx/)
set(groups ${families})
if(CUPRITE_NVCC)
    add_subdirectory(driver)
    add_subdirectory(programs)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} driver/*.c programs/*.cu)
    list(TRANSFORM sources REPLACE "\\.cu?$" "")
    list(APPEND groups ${sources})
else()
    cuprite_skipped_test(conformance/driver "${CUPRITE_NO_NVCC}")
    cuprite_skipped_test(conformance/programs "${CUPRITE_NO_NVCC}")
endif()

# conformance_test(PREFIX GROUP [OPTION...]) adds the test PREFIX/GROUP, which passes the options to `run`.
function(conformance_test prefix group)
    string(REGEX MATCH "^[a-z]+" suite ${group})
    set(word ${group})
    if(NOT suite STREQUAL programs)
        string(APPEND word /)
    endif()
    add_test(NAME ${prefix}/${group} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run
                                             --build ${PROJECT_BINARY_DIR} --jobs 2 ${ARGN} ${word})
    if(NOT suite STREQUAL ptx)
        set_tests_properties(${prefix}/${group} PROPERTIES FIXTURES_REQUIRED conformance_${suite})
    endif()
endfunction()

foreach(group ${groups})
    conformance_test(conformance ${group})
    foreach(gpu ${fully_tested_gpus} ${partly_tested_gpus})
        if(CUPRITE_TEST_EVERY_GPU OR gpu IN_LIST fully_tested_gpus OR group IN_LIST gpu_dependent_groups)
            conformance_test(simulated/${gpu} ${group} --on ${gpu})
        endif()
    endforeach()
endforeach()

# The other compile engine. The tests above use LLVM.
if(CUPRITE_TEST_COMGR)
    foreach(family ${families})
        conformance_test(comgr ${family} --on gfx1100)
        set_property(TEST comgr/${family} PROPERTY ENVIRONMENT CUPRITE_ENGINE=comgr CUPRITE_COMGR=${CUPRITE_TEST_COMGR})
    endforeach()
else()
    cuprite_skipped_test(comgr "${CUPRITE_NO_COMGR}")
endif()
