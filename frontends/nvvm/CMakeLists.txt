ptosim_library(nvvm)
target_link_libraries(ptosim_nvvm PUBLIC ptosim::ir)
