# The programs behind bench/run. Only the target `benchmarks` builds them.
function(benchmark_program name)
    add_executable(bench_${name} EXCLUDE_FROM_ALL programs/${name}.c ${ARGN})
    target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
    add_dependencies(benchmarks bench_${name})
endfunction()

add_custom_target(benchmarks)

benchmark_program(launch_steps programs/steps.c programs/session.c)
benchmark_program(launch_time programs/session.c)
target_link_libraries(bench_launch_steps PRIVATE nvcuda ${CMAKE_DL_LIBS})
target_link_libraries(bench_launch_time PRIVATE nvcuda cuprite_base)
benchmark_program(forwarding_steps programs/steps.c programs/session.c)
target_link_libraries(bench_forwarding_steps PRIVATE cublas13 nvcuda ${CMAKE_DL_LIBS})
set_source_files_properties(programs/steps.c PROPERTIES COMPILE_OPTIONS -mno-red-zone) # reading the flags pushes them

benchmark_program(index_time)
target_link_libraries(bench_index_time PRIVATE cuprite_ptx cuprite_image)

benchmark_program(module_memory programs/session.c)
target_link_libraries(bench_module_memory PRIVATE nvcuda cuprite_image)

add_subdirectory(native)
