# The sources become one PTX module. Every helper is inlined and no switch becomes a table, so that the module has only
# the public functions and no variables.
find_program(DEVICE_CLANG NAMES clang-22 clang HINTS ${LLVM_TOOL_DIR} REQUIRED DOC "clang of LLVM 22")
add_custom_command(
    OUTPUT library.ptx library.c
    COMMAND ${DEVICE_CLANG} --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx63 -std=c17 -ffreestanding
            -O2 -fno-unroll-loops -fno-jump-tables -fno-vectorize -fno-slp-vectorize -mllvm -inline-threshold=10000
            -Wall -Wextra -I ${PROJECT_SOURCE_DIR}/src -I ${PROJECT_SOURCE_DIR}/include -MD -MF library.d -MT library.ptx
            ${host_definitions} -include ${CMAKE_CURRENT_SOURCE_DIR}/heap.c -include ${CMAKE_CURRENT_SOURCE_DIR}/texture.c
            -S ${CMAKE_CURRENT_SOURCE_DIR}/output.c -o library.ptx
    COMMAND ${CMAKE_COMMAND} -D input=library.ptx -D output=library.c -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS embed.cmake
    DEPFILE library.d
    COMMENT "Compiling the device library to PTX")
add_library(cuprite_device_library STATIC library.c)
target_include_directories(cuprite_device_library PUBLIC ${PROJECT_SOURCE_DIR}/src)
