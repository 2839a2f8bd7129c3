cuprite_library(cublas)
cuprite_kernels(launch.c kernels/kernels.cu)
cuprite_library_release(cublas 11 11)
cuprite_library_release(cublas 12 9)
cuprite_library_release(cublas 13 1)
cuprite_other_names(cublas13 lib libcublas.so)

# An entry point is mostly checks that pass, for which branches take fewer instructions than merged conditions.
set_source_files_properties(entries/entries.c PROPERTIES COMPILE_OPTIONS
                            "$<$<C_COMPILER_ID:GNU>:-fno-plt;--param=logical-op-non-short-circuit=0>")
