set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The cache knows a compiler by its build id.
add_executable(cuprite-compile cuprite-compile/main.c)
target_link_libraries(cuprite-compile PRIVATE cuprite_dispatch cuprite_codegen)
# comgr needs as deep a stack as Linux gives.
target_link_options(cuprite-compile PRIVATE $<IF:$<BOOL:${WIN32}>,LINKER:--stack=0x4000000,LINKER:--build-id>)

# Where the stand-ins for NVIDIA's compilers are, under lib, and how a wrapper names the library that it wraps.
set(toolchain_folder cuprite)
set(original_prefix cuprite-original-)
add_compile_definitions(TOOLCHAIN_FOLDER="${toolchain_folder}" ORIGINAL_PREFIX="${original_prefix}")

add_subdirectory(corpus)
find_package(ZLIB REQUIRED)
cuprite_sources(sources cuprite/*.c)
add_executable(cuprite ${sources})
target_link_libraries(cuprite PRIVATE cuprite_dispatch cuprite_corpus ZLIB::ZLIB)
target_compile_definitions(cuprite PRIVATE CUPRITE_VERSION="${PROJECT_VERSION}")
target_compile_definitions(cuprite PRIVATE CUPRITE_REDIRECT_LIBRARY="$<TARGET_FILE_NAME:cuprite-redirect>")
add_dependencies(cuprite cuprite-compile cuprite-redirect)
cuprite_other_names(cuprite bin zluda_with)

add_subdirectory(toolchain)

# The cases of the PTX corpus that `cuprite selftest` runs: those whose results depend most on the hardware.
set(cases algorithms/block algorithms/thread atomic/patterns barrier/patterns call/indirect call/recursion
          compiled/optimised control/loops independent/meeting independent/progress matrix/ldmatrix matrix/mma_bf16
          matrix/mma_f16 matrix/mma_int8 reports/large_shared reports/mixed_rounding reports/named_barriers
          warp/patterns warp/vote)
if(WIN32)
    set(data bin)
else()
    set(data share/cuprite)
endif()
foreach(case ${cases})
    foreach(ending ptx out)
        configure_file(${PROJECT_SOURCE_DIR}/tests/conformance/ptx/cases/${case}.${ending}
                       ${PROJECT_BINARY_DIR}/${data}/selftest/${case}.${ending} COPYONLY)
    endforeach()
    string(APPEND rows "CASE(\"${case}\")")
endforeach()
set_source_files_properties(cuprite/selftest.c PROPERTIES COMPILE_DEFINITIONS "SELFTEST_CASES=${rows}")

if(WIN32)
    add_subdirectory(windows)
    target_link_libraries(cuprite PRIVATE cuprite_inject)
    return()
endif()
add_subdirectory(cuprite-redirect)
install(TARGETS cuprite cuprite-compile)

# cuprite_generated(KIND PATH) has the command make its manual page or a shell's completions.
function(cuprite_generated kind path)
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
    add_custom_command(TARGET cuprite POST_BUILD COMMAND cuprite generate ${kind} > ${PROJECT_BINARY_DIR}/share/${path})
endfunction()

cuprite_generated(man man/man1/cuprite.1)
cuprite_generated(bash bash-completion/completions/cuprite)
cuprite_generated(zsh zsh/vendor-completions/_cuprite)
cuprite_generated(fish fish/vendor_completions.d/cuprite.fish)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
