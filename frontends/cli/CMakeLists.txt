add_executable(ptosim batch.cpp main.cpp op_listing.cpp)
target_link_libraries(ptosim PRIVATE ptosim::driver ptosim::ir CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(ptosim PRIVATE PTOSIM_VERSION="${PROJECT_VERSION}")
