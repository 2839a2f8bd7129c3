# The Windows build, under Wine. Stand-ins for the HIP SDK's DLLs pass each call to the simulator and to Linux's comgr.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_program(CUPRITE_WINEGCC winegcc DOC "Wine's compiler driver")
if(NOT (CUPRITE_WINEGCC AND CUPRITE_NVCC AND CUPRITE_TEST_COMGR AND EXISTS ${PROJECT_SOURCE_DIR}/.tools/windows))
    cuprite_skipped_test(windows "needs Wine, mingw-w64, nvcc and comgr, which scripts/setup test installs")
    return()
endif()
if(CUPRITE_SANITIZE) # Wine cannot load a simulator that needs a sanitizer's runtime
    return()
endif()

set(tree ${PROJECT_BINARY_DIR}/windows)
file(MAKE_DIRECTORY ${tree}/sdk/bin)

# windows_bridge(DLL SOURCE LIBRARY FUNCTION...) makes a DLL of Linux code, with these functions of the library.
function(windows_bridge dll source library)
    list(TRANSFORM ARGN REPLACE ".+" "@ stdcall \\0() bridge_\\0\n" OUTPUT_VARIABLE exports)
    string(REPLACE ";" "" exports "${exports}")
    file(CONFIGURE OUTPUT ${dll}.spec CONTENT "${exports}" @ONLY)
    add_custom_command(
        OUTPUT ${tree}/sdk/bin/${dll}.dll
        COMMAND ${CUPRITE_WINEGCC} -m64 -shared -Wall -Wextra -I ${PROJECT_SOURCE_DIR}/src "-DLIBRARY=\"${library}\""
                ${CMAKE_CURRENT_SOURCE_DIR}/bridge/${source} ${dll}.spec -o ${dll}.dll
        COMMAND ${CMAKE_COMMAND} -E copy ${dll}.dll.so ${tree}/sdk/bin/${dll}.dll
        DEPENDS bridge/${source} bridge/bridge.h ${CMAKE_CURRENT_BINARY_DIR}/${dll}.spec VERBATIM)
endfunction()

# names_in(VARIABLE FILE PATTERN) finds the first group of each match in a file of src/.
function(names_in variable file pattern)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${file})
    file(READ ${PROJECT_SOURCE_DIR}/src/${file} text)
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "\\1")
    set(${variable} ${matches} PARENT_SCOPE)
endfunction()

names_in(hip_functions hip_backend/hip_functions.def "\nHIP_FUNCTION\\(([A-Za-z0-9]+),")
windows_bridge(amdhip64_7 hip.c ${PROJECT_BINARY_DIR}/sim/libamdhip64.so.7 ${hip_functions})
names_in(comgr_functions codegen/engine/comgr_abi.h "  F\\([a-z]+, ([a-z_]+),")
list(TRANSFORM comgr_functions PREPEND amd_comgr_)
windows_bridge(amd_comgr0603 comgr.c ${CUPRITE_TEST_COMGR} ${comgr_functions})

# Optimising less saves a third of the time that the build takes.
add_custom_target(
    windows_tree
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${tree} -G Ninja --log-level=WARNING
            --toolchain ${PROJECT_SOURCE_DIR}/packaging/windows.cmake -DCMAKE_BUILD_TYPE=Release
            -DCMAKE_C_FLAGS_RELEASE=-O1 -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
            -DCMAKE_COMPILE_WARNING_AS_ERROR=${CMAKE_COMPILE_WARNING_AS_ERROR}
    VERBATIM)
add_custom_target(
    windows
    COMMAND ${CMAKE_COMMAND} --build ${tree}
    DEPENDS windows_tree simulator ${tree}/sdk/bin/amdhip64_7.dll ${tree}/sdk/bin/amd_comgr0603.dll
    USES_TERMINAL VERBATIM)
cuprite_build_fixture(windows)

add_test(NAME windows/programs COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/windows_test.py)
set_property(TEST windows/programs PROPERTY ENVIRONMENT BUILD=${PROJECT_BINARY_DIR}
                                                        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/conformance)
add_test(NAME windows/scenarios COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/conformance/run
                                        --build ${PROJECT_BINARY_DIR} --jobs 2 --on wine driver/)
set_tests_properties(windows/programs windows/scenarios PROPERTIES FIXTURES_REQUIRED "windows;conformance_driver"
                                                                   RESOURCE_LOCK wine)
