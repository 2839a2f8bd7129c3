# The toolchain of Linux releases: conda-forge's, for glibc 2.28, with every other library static.
# `scripts/setup release` installs it.
cmake_path(SET release NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.tools/release)
set(CMAKE_C_COMPILER ${release}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_PREFIX_PATH ${release})
set(ENV{PKG_CONFIG_LIBDIR} ${release}/lib/pkgconfig)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libgcc -Wl,--gc-sections")
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static-libgcc)
set(LLVM_CONFIG ${release}/bin/llvm-config CACHE FILEPATH "")
set(CUPRITE_STATIC_LLVM ON CACHE BOOL "")
