# cuprite_replacement(TARGET VERSION_SCRIPT DLL) makes a shared library stand in for one of NVIDIA's, beside our driver.
# It is never unloaded, because a graph may hold its functions.
function(cuprite_replacement target exports dll)
    add_dependencies(libraries ${target})
    if(WIN32)
        cuprite_dll(${target} ${dll})
        set_property(GLOBAL APPEND_STRING PROPERTY CUPRITE_REPLACEMENT_DLLS ,${dll}.dll)
        return()
    endif()
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "${exports};\n")
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${script}
                                               BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic,--no-undefined,-z,nodelete,--version-script=${script})
    install(TARGETS ${target} LIBRARY DESTINATION lib)
endfunction()

# cuprite_library(NAME) makes cuprite_NAME of the C files under the current folder, but for version.c.
function(cuprite_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    list(FILTER sources EXCLUDE REGEX "/version\\.c$")
    add_library(cuprite_${name} OBJECT ${sources})
    target_link_libraries(cuprite_${name} PUBLIC cuprite_libs)
endfunction()

# cuprite_library_release(NAME MAJOR MINOR) makes the target NAMEMAJOR, which is libNAME.so.MAJOR: cuprite_NAME, and a
# version.c that sees LIBRARY_MAJOR and LIBRARY_MINOR. Like NVIDIA's, its symbols have the soname as their version.
function(cuprite_library_release name major minor)
    add_library(${name}${major} SHARED version.c)
    target_link_libraries(${name}${major} PRIVATE cuprite_${name})
    target_compile_definitions(${name}${major} PRIVATE LIBRARY_MAJOR=${major} LIBRARY_MINOR=${minor})
    set_target_properties(${name}${major} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major})
    cuprite_replacement(${name}${major} "lib${name}.so.${major} { global: ${name}*; cuprite_*; local: *; }"
                        ${name}64_${major})
endfunction()

# cuprite_kernels(USER SOURCE) has clang make PTX of the CUDA file SOURCE, for the KERNEL_MODULE in the C file USER.
function(cuprite_kernels user source)
    cmake_path(GET source STEM stem)
    set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${stem}.ptx)
    add_custom_command(
        OUTPUT ${ptx}
        COMMAND ${DEVICE_CLANG} -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx78 -nocudainc
                -nocudalib --cuda-path=/nonexistent -std=c++20 -ffreestanding -O2 -fno-unroll-loops -fno-strict-aliasing
                -Wall -Wextra -I ${PROJECT_SOURCE_DIR}/include -I ${PROJECT_SOURCE_DIR}/src -MD -MF ${ptx}.d -MT ${ptx}
                -S ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${ptx}
        DEPFILE ${ptx}.d)
    set_source_files_properties(${user} PROPERTIES OBJECT_DEPENDS ${ptx} COMPILE_DEFINITIONS KERNELS_PTX_FILE="${ptx}")
endfunction()

add_custom_target(libraries)
add_subdirectory(common)
add_subdirectory(cublas)
add_subdirectory(cublaslt)
add_subdirectory(cufft)
add_subdirectory(cudnn)
add_subdirectory(nvml)
