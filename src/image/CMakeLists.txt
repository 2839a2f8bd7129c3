pkg_check_modules(IMAGE_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libzstd liblz4)
cuprite_component(image cuprite_base PkgConfig::IMAGE_LIBRARIES)
