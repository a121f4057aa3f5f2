ptosim_library(kernel)
target_link_libraries(ptosim_kernel PUBLIC ptosim::support)
