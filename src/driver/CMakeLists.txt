cuprite_component(driver cuprite_dispatch cuprite_hip_backend)

# Applications load the library by NVIDIA's names. It is never unloaded, because its threads outlive dlclose.
add_library(nvcuda SHARED $<TARGET_OBJECTS:cuprite_driver>)
target_link_libraries(nvcuda PRIVATE cuprite_driver)
target_include_directories(nvcuda INTERFACE ${PROJECT_SOURCE_DIR}/include)
if(WIN32)
    cuprite_dll(nvcuda nvcuda)
    return()
endif()
target_link_libraries(cuprite_driver PUBLIC cuprite_cpu_backend cuprite_nvidia_backend)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(nvcuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib NO_SONAME ON
                                        LINK_DEPENDS ${exports})
target_link_options(nvcuda PRIVATE LINKER:-soname,libcuda.so.1,-Bsymbolic,--build-id,--no-undefined,-z,nodelete
                                   LINKER:--version-script=${exports})
install(TARGETS nvcuda LIBRARY DESTINATION lib)
cuprite_other_names(nvcuda lib libcuda.so libcuda.so.1)

# Packing a launch's extents into vectors takes more instructions than storing them.
set_source_files_properties(code/launch.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
