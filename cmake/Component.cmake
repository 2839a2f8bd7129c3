# cuprite_sources(VARIABLE PATTERN...) finds sources, without the *_posix.c or *_windows.c of the other system.
function(cuprite_sources variable)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
    if(WIN32)
        list(FILTER sources EXCLUDE REGEX "_posix\\.c$")
    else()
        list(FILTER sources EXCLUDE REGEX "_windows\\.c$")
    endif()
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# cuprite_component(NAME [LIBRARY...]) makes the static library cuprite_NAME of every C file under the current folder.
# The libraries are what the folder may use, so the link fails when a layer reaches past them.
function(cuprite_component name)
    cuprite_sources(sources *.c)
    add_library(cuprite_${name} STATIC ${sources})
    target_include_directories(cuprite_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(cuprite_${name} PUBLIC ${ARGN})
endfunction()

# cuprite_other_names(TARGET FOLDER NAME...) makes symbolic links to the target, which is built and installed in FOLDER.
# Windows has no such links: a program is copied, and a DLL needs no other names.
function(cuprite_other_names target folder)
    get_target_property(type ${target} TYPE)
    if(WIN32 AND type STREQUAL EXECUTABLE)
        foreach(name ${ARGN})
            add_custom_command(TARGET ${target} POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${target}>
                                                                   $<TARGET_FILE_DIR:${target}>/${name}.exe)
        endforeach()
    endif()
    if(WIN32)
        return()
    endif()
    foreach(name ${ARGN})
        set(link ${PROJECT_BINARY_DIR}/${folder}/${name})
        add_custom_command(TARGET ${target} POST_BUILD
                           COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:${target}> ${link})
        install(FILES ${link} DESTINATION ${folder})
    endforeach()
endfunction()

# cuprite_dll(TARGET NAME) makes the target NAME.dll. It exports what has default visibility.
function(cuprite_dll target name)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} SUFFIX .dll)
endfunction()
