cuprite_component(libs cuprite_base nvcuda m)
