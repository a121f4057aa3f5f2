ptosim_library(support)
target_link_libraries(ptosim_support PUBLIC ptosim::sim)
