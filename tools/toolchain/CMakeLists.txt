# What stands between a framework and NVIDIA's compilers. Only `cuprite run` brings it into play, so it has a folder
# that is on no search path.
if(WIN32)
    set(folder bin/${toolchain_folder})
else()
    set(folder lib/${toolchain_folder})
endif()

add_executable(ptxas assembler.c)
target_link_libraries(ptxas PRIVATE cuprite_dispatch)
set_target_properties(ptxas PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
cuprite_other_names(ptxas ${folder} nvlink)
add_dependencies(cuprite ptxas)

if(WIN32)
    # cuprite_wrapper(SOURCE MAJOR DLL) wraps NVIDIA's DLL.dll. With the same name, it could not find the original.
    function(cuprite_wrapper source major dll)
        add_library(${dll} SHARED ${source})
        target_compile_definitions(${dll} PRIVATE WRAPPED_LIBRARY="${dll}.dll" WRAPPED_MAJOR=${major}
                                                  ORIGINAL_LIBRARY="${dll}.dll")
        target_link_libraries(${dll} PRIVATE cuprite_dispatch)
        cuprite_dll(${dll} cuprite-${dll})
        set_target_properties(${dll} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
        set_property(GLOBAL APPEND_STRING PROPERTY CUPRITE_WRAPPED_DLLS "\"${dll}.dll\",")
        add_dependencies(cuprite ${dll})
    endfunction()

    cuprite_wrapper(nvrtc.c 11 nvrtc64_112_0)
    foreach(major 12 13)
        cuprite_wrapper(nvrtc.c ${major} nvrtc64_${major}0_0)
        cuprite_wrapper(nvjitlink.c ${major} nvJitLink_${major}0_0)
    endforeach()
    return()
endif()
install(TARGETS ptxas DESTINATION ${folder})

set(plugins ${folder}/python/jax_plugins)
configure_file(jax_plugin.py ${PROJECT_BINARY_DIR}/${plugins}/cuprite.py COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/${plugins}/cuprite.py DESTINATION ${plugins})

# cuprite_wrapper(NAME SOURCE VERSION) wraps NVIDIA's libNAME.so.VERSION. The file has only the major version.
function(cuprite_wrapper name source version)
    string(REGEX MATCH "^[0-9]+" major ${version})
    set(target ${name}${major})
    set(soname lib${name}.so.${version})
    set(original ${original_prefix}lib${name}.so.${major})
    add_library(${target}-original SHARED original.c)
    target_link_options(${target}-original PRIVATE LINKER:-soname,${original})

    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "${soname} { global: ${name}*; __${name}*; local: *; };\n")
    add_library(${target} SHARED ${source})
    target_compile_definitions(${target} PRIVATE WRAPPED_LIBRARY="${soname}" WRAPPED_MAJOR=${major}
                                                 ORIGINAL_LIBRARY="${original}")
    target_link_libraries(${target} PRIVATE -Wl,--no-as-needed ${target}-original -Wl,--as-needed cuprite_dispatch)
    target_link_options(${target} PRIVATE LINKER:-soname,${soname},-Bsymbolic,-z,nodelete,--version-script=${script})
    set_target_properties(${target} ${target}-original PROPERTIES NO_SONAME ON)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major} SKIP_BUILD_RPATH ON
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    install(TARGETS ${target} LIBRARY DESTINATION ${folder})
    add_dependencies(cuprite ${target})
endfunction()

cuprite_wrapper(nvrtc nvrtc.c 11.2)
foreach(version 12 13)
    cuprite_wrapper(nvrtc nvrtc.c ${version})
    cuprite_wrapper(nvJitLink nvjitlink.c ${version})
endforeach()
