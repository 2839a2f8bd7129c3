cuprite_component(dispatch cuprite_image cuprite_ptx)

# The cache knows an index by the sources that build it, which the driver and `cuprite precompile` share.
file(GLOB front_end ../ptx/*.[ch] ../ptx/*.def ../image/*.[ch] ../base/kernel_abi.h ../base/hash.c program_linker.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${front_end})
foreach(source ${front_end})
    file(SHA256 ${source} hash)
    string(SHA256 identity "${identity}${hash}")
endforeach()
set_source_files_properties(program.c PROPERTIES COMPILE_DEFINITIONS FRONT_END_IDENTITY="${identity}")
