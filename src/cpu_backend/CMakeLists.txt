cuprite_component(cpu_backend cuprite_base m)
