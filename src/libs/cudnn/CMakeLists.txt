cuprite_kernels(module.c kernels/kernels.cu)
add_library(cuprite_cudnn_module OBJECT module.c)
target_link_libraries(cuprite_cudnn_module PUBLIC cuprite_libs)

# The releases number their statuses differently, so everything else is compiled for each.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(module|version)\\.c$")
add_library(cuprite_cudnn INTERFACE)
target_sources(cuprite_cudnn INTERFACE ${sources} $<TARGET_OBJECTS:cuprite_cudnn_module>)
target_link_libraries(cuprite_cudnn INTERFACE cuprite_libs)

cuprite_library_release(cudnn 8 9)
cuprite_library_release(cudnn 9 27)
cuprite_other_names(cudnn9 lib libcudnn.so)
