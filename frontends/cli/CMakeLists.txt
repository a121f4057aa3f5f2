# The host library shares the options of a device, and the code that writes their reports.
set(shared_with_host device_options.cpp device_reports.cpp options.cpp output.cpp streams.cpp)
add_library(ptosim_options STATIC ${shared_with_host})
ptosim_unity_by_folder(ptosim_options)
add_library(ptosim::options ALIAS ptosim_options)
target_link_libraries(ptosim_options PUBLIC ptosim::driver CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(ptosim_options PUBLIC PTOSIM_VERSION="${PROJECT_VERSION}")

add_executable(ptosim)
list(TRANSFORM shared_with_host PREPEND ^)
ptosim_sources(ptosim ${shared_with_host})
target_link_libraries(ptosim PRIVATE ptosim::options ptosim::toolkit ptosim::ir)
