# It has its own copy of cuBLAS, and so needs no release of that in the process.
cuprite_library(cublasLt)
target_link_libraries(cuprite_cublasLt INTERFACE $<TARGET_OBJECTS:cuprite_cublas> cuprite_libs)
add_dependencies(cuprite_cublasLt cuprite_cublas)
cuprite_library_release(cublasLt 11 11)
cuprite_library_release(cublasLt 12 9)
cuprite_library_release(cublasLt 13 1)
cuprite_other_names(cublasLt13 lib libcublasLt.so)
