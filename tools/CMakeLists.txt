set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The cache knows a compiler by its build id.
add_executable(cuprite-compile cuprite-compile/main.c)
target_link_libraries(cuprite-compile PRIVATE cuprite_dispatch cuprite_codegen)
target_link_options(cuprite-compile PRIVATE LINKER:--build-id)

# Where the stand-ins for NVIDIA's compilers are, under lib, and how a wrapper names the library that it wraps.
set(toolchain_folder cuprite)
set(original_prefix cuprite-original-)
add_compile_definitions(TOOLCHAIN_FOLDER="${toolchain_folder}" ORIGINAL_PREFIX="${original_prefix}")

add_library(cuprite-redirect MODULE cuprite-redirect/redirect.c)
target_link_libraries(cuprite-redirect PRIVATE cuprite_base)
set_target_properties(cuprite-redirect PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS cuprite-redirect LIBRARY DESTINATION lib)

file(GLOB sources CONFIGURE_DEPENDS cuprite/*.c)
add_executable(cuprite ${sources})
target_link_libraries(cuprite PRIVATE cuprite_dispatch)
target_compile_definitions(cuprite PRIVATE CUPRITE_VERSION="${PROJECT_VERSION}")
target_compile_definitions(cuprite PRIVATE CUPRITE_REDIRECT_LIBRARY="$<TARGET_FILE_NAME:cuprite-redirect>")
add_dependencies(cuprite cuprite-compile cuprite-redirect)
cuprite_other_names(cuprite bin zluda_with)

install(TARGETS cuprite cuprite-compile)

add_subdirectory(toolchain)
