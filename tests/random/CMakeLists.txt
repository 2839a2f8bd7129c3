find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME random COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compare --build ${PROJECT_BINARY_DIR}
                             --count 30 cpu gfx1030 gfx1100 gfx1201 gfx90a gfx942)

# The same through Debian's newest comgr, whose LLVM has the faults that src/codegen/engine steers round. It needs a newer
# C library, so the compiler runs under the one that came with it. The cache cannot tell builds apart behind a script.
set(newest ${PROJECT_SOURCE_DIR}/.tools/comgr-newest/lib/x86_64-linux-gnu)
if(NOT EXISTS ${newest})
    cuprite_skipped_test(comgr/random "needs Debian's newest comgr, which scripts/setup test installs")
    return()
endif()
set(compiler ${CMAKE_CURRENT_BINARY_DIR}/compile-with-newest)
file(GENERATE OUTPUT ${compiler} CONTENT "#!/bin/sh
exec '${newest}/ld-linux-x86-64.so.2' --library-path '${newest}' '$<TARGET_FILE:cuprite-compile>' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_test(NAME comgr/random COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compare --build ${PROJECT_BINARY_DIR}
                                   --count 20 cpu gfx1100)
set_property(TEST comgr/random PROPERTY ENVIRONMENT CUPRITE_ENGINE=comgr CUPRITE_COMGR=${newest}/libamd_comgr.so.3
                                                    CUPRITE_COMPILER=${compiler} CUPRITE_CACHE_SIZE=0)
