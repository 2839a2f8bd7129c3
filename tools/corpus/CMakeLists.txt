cuprite_component(corpus cuprite_base m)
target_include_directories(cuprite_corpus INTERFACE ${PROJECT_SOURCE_DIR}/tools)
