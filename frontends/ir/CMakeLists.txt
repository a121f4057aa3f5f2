ptosim_library(ir)
target_link_libraries(ptosim_ir PUBLIC ptosim::kernel)
