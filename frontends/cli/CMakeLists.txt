add_library(ptosim_options STATIC options.cpp)
add_library(ptosim::options ALIAS ptosim_options)
target_link_libraries(ptosim_options PUBLIC ptosim::driver CLI11::CLI11)

add_executable(ptosim)
ptosim_sources(ptosim ^options.cpp)
target_link_libraries(ptosim PRIVATE ptosim::options ptosim::ir nlohmann_json::nlohmann_json)
target_compile_definitions(ptosim PRIVATE PTOSIM_VERSION="${PROJECT_VERSION}")
