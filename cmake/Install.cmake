# What is installed besides the targets. The default prefix is one where the loader does not look, because a
# libcuda.so.1 in /usr/local/lib would displace NVIDIA's driver for every program.
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
    set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE /opt/cuprite)
endif()

# On Windows everything is in one folder, and that is built in bin/.
if(WIN32)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/bin/ DESTINATION .)
    set(documents .)
else()
    set(documents share/doc/cuprite)
endif()
install(FILES README.md LICENSE-APACHE LICENSE-MIT DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
configure_file(packaging/control.in control @ONLY)
