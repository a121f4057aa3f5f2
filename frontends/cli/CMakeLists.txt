ptosim_library(options options.cpp)
target_link_libraries(ptosim_options PUBLIC ptosim::driver CLI11::CLI11)

add_executable(ptosim
  batch.cpp
  calibration.cpp
  child.cpp
  compiler.cpp
  corpus.cpp
  data_options.cpp
  help.cpp
  kernel_options.cpp
  main.cpp
  op_listing.cpp
  output.cpp
  pool.cpp
  progress_bar.cpp
  streams.cpp
  timing_commands.cpp
  worker.cpp)
target_link_libraries(ptosim PRIVATE ptosim::options ptosim::ir nlohmann_json::nlohmann_json)
target_compile_definitions(ptosim PRIVATE PTOSIM_VERSION="${PROJECT_VERSION}")
