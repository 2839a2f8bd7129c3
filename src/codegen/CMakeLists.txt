add_subdirectory(device)
cuprite_component(codegen cuprite_ptx cuprite_device_library llvm m)
# The device library's sources are compiled to PTX, not for the host.
get_target_property(sources cuprite_codegen SOURCES)
list(FILTER sources EXCLUDE REGEX "/codegen/device/[^/]*$")
set_target_properties(cuprite_codegen PROPERTIES SOURCES "${sources}")
