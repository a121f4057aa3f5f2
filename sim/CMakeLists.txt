ptosim_library(sim)
target_link_libraries(ptosim_sim PUBLIC ptosim::isa PRIVATE Boost::context)
