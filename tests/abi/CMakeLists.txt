# cuprite_abi_test(NAME FACTS HEADER_FOLDER [DEFINITION...]) compares what FACTS prints when it is compiled against our
# declarations and against the vendor's headers. See facts.h.
function(cuprite_abi_test name facts header_folder)
    foreach(side ours vendor)
        add_executable(abi_${name}_${side} ${facts})
        target_include_directories(abi_${name}_${side} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    endforeach()
    target_include_directories(abi_${name}_vendor SYSTEM PRIVATE ${header_folder})
    target_compile_definitions(abi_${name}_vendor PRIVATE VENDOR_HEADERS ${ARGN})
    add_test(NAME abi/${name} COMMAND sh -c [["$0" >"$0.txt" && "$1" >"$1.txt" && diff -u "$0.txt" "$1.txt"]]
                                      $<TARGET_FILE:abi_${name}_vendor> $<TARGET_FILE:abi_${name}_ours>)
endfunction()

# listed_abi_test(NAME HEADER HEADER_FOLDER [DEFINITION...]) does that for NAME_facts.c, which includes NAME_facts.inc:
# the facts of everything in our HEADER.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
include_directories(${CMAKE_CURRENT_BINARY_DIR})
function(listed_abi_test name header header_folder)
    cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET header PARENT_PATH folder)
    file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h ${folder}/*.def)
    add_custom_command(OUTPUT ${name}_facts.inc DEPENDS list_cuda_facts.py ${headers}
                       COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/list_cuda_facts.py ${DEVICE_CLANG}
                               ${header} ${name}_facts.inc)
    add_custom_target(${name}_facts DEPENDS ${name}_facts.inc)
    cuprite_abi_test(${name} ${name}_facts.c "${header_folder}" ${ARGN})
    add_dependencies(abi_${name}_ours ${name}_facts)
    add_dependencies(abi_${name}_vendor ${name}_facts)
endfunction()

# library_abi_test(NAME HEADER MAJOR HEADER_FOLDERS PATTERN...) also compiles those sources of src/libs/NAME against
# NVIDIA's declarations of their functions.
function(library_abi_test name header major header_folders)
    listed_abi_test(${name} include/${header} "${header_folders}")
    target_include_directories(abi_${name}_vendor BEFORE PRIVATE vendor)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/libs/${name}/)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
    list(FILTER sources EXCLUDE REGEX "/(missing|module|passes)\\.c$")
    set(functions abi_${name}_functions)
    add_library(${functions} OBJECT ${sources})
    target_compile_definitions(${functions} PRIVATE LIBRARY_MAJOR=${major} LIBRARY_MINOR=0)
    target_compile_options(${functions} PRIVATE -O0 -g0)
    target_include_directories(${functions} PRIVATE vendor ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_include_directories(${functions} SYSTEM PRIVATE ${header_folders})
    set_target_properties(${functions} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# hip_deprecated.h came with HIP 6.
find_path(CUPRITE_HIP_INCLUDE_DIR hip/hip_deprecated.h HINTS ${PROJECT_SOURCE_DIR}/.tools/amd/include /opt/rocm/include
          DOC "Headers of HIP 6 or 7")
set(no_amd_headers "needs AMD's headers, which scripts/setup test installs")

if(CUPRITE_HIP_INCLUDE_DIR)
    cuprite_abi_test(hip hip_facts.c ${CUPRITE_HIP_INCLUDE_DIR} __HIP_PLATFORM_AMD__)
    cuprite_abi_test(comgr comgr_facts.c ${CUPRITE_HIP_INCLUDE_DIR})
else()
    cuprite_skipped_test(abi/hip "${no_amd_headers}")
endif()

find_path(CUPRITE_ROCBLAS_INCLUDE_DIR rocblas/rocblas.h HINTS ${CUPRITE_HIP_INCLUDE_DIR} DOC "Headers of rocBLAS 4 or 5")
if(CUPRITE_ROCBLAS_INCLUDE_DIR)
    listed_abi_test(rocblas src/libs/cublas/rocblas_abi.h ${CUPRITE_ROCBLAS_INCLUDE_DIR} __HIP_PLATFORM_AMD__
                    ROCBLAS_NO_DEPRECATED_WARNINGS)
else()
    cuprite_skipped_test(abi/rocblas "${no_amd_headers}")
endif()

if(CUPRITE_NVCC)
    add_library(abi_nvidia_functions OBJECT nvidia_functions.c)
    target_include_directories(abi_nvidia_functions PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(abi_nvidia_functions SYSTEM PRIVATE ${CUPRITE_CUDA_INCLUDE_DIR})

    listed_abi_test(cuda include/cuda/driver.h ${CUPRITE_CUDA_INCLUDE_DIR} __CUDA_API_VERSION_INTERNAL)

    find_path(CUPRITE_CUDNN_INCLUDE_DIR cudnn_graph.h DOC "Headers of cuDNN 9"
              HINTS ${CUPRITE_CUDA_INCLUDE_DIR} ${CUPRITE_CUDA_INCLUDE_DIR}/../../cudnn/include)
    library_abi_test(cublas cublas/types.h 13 ${CUPRITE_CUDA_INCLUDE_DIR} entries/entries.c handle.c version.c)
    library_abi_test(cublaslt cublas/lt.h 13 ${CUPRITE_CUDA_INCLUDE_DIR} *.c)
    library_abi_test(cufft cufft/types.h 12 ${CUPRITE_CUDA_INCLUDE_DIR} *.c)
    if(CUPRITE_CUDNN_INCLUDE_DIR)
        library_abi_test(cudnn cudnn/types.h 9 "${CUPRITE_CUDNN_INCLUDE_DIR};${CUPRITE_CUDA_INCLUDE_DIR}" *.c)
    else()
        cuprite_skipped_test(abi/cudnn "needs the headers of cuDNN 9")
    endif()
else()
    cuprite_skipped_test(abi/cuda "${CUPRITE_NO_NVCC}")
endif()
