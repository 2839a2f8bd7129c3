# Defines the target llvm: LLVM 22's C API. CUPRITE_STATIC_LLVM links it statically, as releases do.
option(CUPRITE_STATIC_LLVM "Link LLVM statically" OFF)
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED DOC "llvm-config of LLVM 22")

function(llvm_query variable)
    execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(output NATIVE_COMMAND "${output}")
    set(${variable} "${output}" PARENT_SCOPE)
endfunction()

llvm_query(LLVM_VERSION --version)
if(NOT LLVM_VERSION MATCHES "^22\\.")
    message(FATAL_ERROR "${LLVM_CONFIG} is LLVM ${LLVM_VERSION}; Cuprite needs LLVM 22. Run scripts/setup.")
endif()
llvm_query(LLVM_INCLUDE_DIR --includedir)
llvm_query(LLVM_LIBRARY_DIR --libdir)
llvm_query(LLVM_TOOL_DIR --bindir)
if(CUPRITE_STATIC_LLVM)
    llvm_query(LLVM_LIBRARIES --link-static --libs --system-libs amdgpu nvptx x86 passes irreader)
    list(FILTER LLVM_LIBRARIES EXCLUDE REGEX "xml2") # only LLVM's tool for Windows manifests uses it
    list(APPEND LLVM_LIBRARIES -l:libstdc++.a)
else()
    llvm_query(LLVM_LIBRARIES --link-shared --libs)
endif()

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIR})
target_link_directories(llvm INTERFACE ${LLVM_LIBRARY_DIR})
target_link_libraries(llvm INTERFACE ${LLVM_LIBRARIES})
