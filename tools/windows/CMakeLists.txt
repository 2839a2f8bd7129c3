# How `cuprite run` brings Cuprite's DLLs into a program on Windows. On Linux, ../cuprite-redirect does that.
add_library(cuprite_inject STATIC inject.c)
target_link_libraries(cuprite_inject PUBLIC cuprite_base)
get_property(replacements GLOBAL PROPERTY CUPRITE_REPLACEMENT_DLLS)
get_property(wrapped GLOBAL PROPERTY CUPRITE_WRAPPED_DLLS)
target_compile_definitions(cuprite_inject PUBLIC REPLACEMENT_LIBRARIES="${replacements}" WRAPPED_LIBRARIES=${wrapped})

add_library(cuprite-redirect SHARED redirect.c patch.c wrap.c)
target_link_libraries(cuprite-redirect PRIVATE cuprite_inject)
cuprite_dll(cuprite-redirect cuprite-redirect)
