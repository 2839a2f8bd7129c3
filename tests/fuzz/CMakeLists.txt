# libFuzzer targets, with ASan and UBSan. They need clang whatever builds the rest, so each has its own copy of the
# sources that it tests.
find_program(FUZZ_CLANG clang HINTS ${LLVM_TOOL_DIR} NO_DEFAULT_PATH REQUIRED DOC "clang of LLVM 22")

# cuprite_fuzzer(NAME COMPONENTS folder... [LIBRARIES name...] RUNS n SEEDS folder [OPTIONS flag...]) makes the program
# fuzz_NAME from NAME_fuzzer.c and those folders of src/, and the test fuzz/NAME: a short run that is always the same.
function(cuprite_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUNS;SEEDS" "COMPONENTS;LIBRARIES;OPTIONS")
    set(flags -std=gnu17 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE
              -I ${PROJECT_SOURCE_DIR}/src -I ${PROJECT_SOURCE_DIR}/include)
    list(TRANSFORM arg_COMPONENTS REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c" OUTPUT_VARIABLE patterns)
    list(TRANSFORM arg_LIBRARIES PREPEND -l)
    file(GLOB sources CONFIGURE_DEPENDS ${name}_fuzzer.c ${patterns})
    list(FILTER sources EXCLUDE REGEX "_windows\\.c$")
    foreach(source ${sources})
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
        string(MAKE_C_IDENTIFIER ${name}/${path} stem)
        add_custom_command(OUTPUT ${stem}.o DEPFILE ${stem}.d
                           COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${FUZZ_CLANG} ${flags} -MD -c ${source} -o ${stem}.o)
        list(APPEND objects ${stem}.o)
    endforeach()
    add_custom_command(OUTPUT ${name}_fuzzer DEPENDS ${objects}
                       COMMAND ${FUZZ_CLANG} ${flags} ${objects} ${arg_LIBRARIES} -o ${name}_fuzzer)
    add_custom_target(fuzz_${name} DEPENDS ${name}_fuzzer)
    cuprite_build_fixture(fuzz_${name})

    # What libFuzzer finds goes into the first folder, which starts empty.
    add_test(NAME fuzz/${name}
             COMMAND sh -c [[rm -rf "$0.corpus" && mkdir "$0.corpus" && exec "./$0" "$0.corpus" "$@"]] ${name}_fuzzer
                     ${arg_SEEDS} -seed=1 -runs=${arg_RUNS} -timeout=30 ${arg_OPTIONS})
    set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz FIXTURES_REQUIRED fuzz_${name})
endfunction()

add_executable(image_seeds EXCLUDE_FROM_ALL image_seeds.c ../unit/image/samples.c)
target_link_libraries(image_seeds PRIVATE cuprite_image)
add_custom_command(TARGET image_seeds POST_BUILD COMMAND ${CMAKE_COMMAND} -E make_directory images
                                                 COMMAND ${CMAKE_COMMAND} -E chdir images $<TARGET_FILE:image_seeds>)
cuprite_fuzzer(image COMPONENTS base image LIBRARIES zstd lz4 RUNS 50000 SEEDS images)
add_dependencies(fuzz_image image_seeds)

cuprite_fuzzer(ptx COMPONENTS base ptx RUNS 30000 SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/ptx_seeds OPTIONS -max_len=4096)
