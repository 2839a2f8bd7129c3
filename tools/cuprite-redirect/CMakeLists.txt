add_library(cuprite-redirect MODULE redirect.c programs.c)
target_link_libraries(cuprite-redirect PRIVATE cuprite_base)
set_target_properties(cuprite-redirect PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS cuprite-redirect LIBRARY DESTINATION lib)
