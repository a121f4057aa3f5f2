ptosim_library(driver
  arguments.cpp
  assume.cpp
  case_file.cpp
  compare.cpp
  coverage.cpp
  cpp_program.cpp
  data.cpp
  driver.cpp
  files.cpp
  fix.cpp
  kernel.cpp
  launches.cpp
  located_json.cpp
  ranks.cpp
  search.cpp)
target_link_libraries(ptosim_driver PUBLIC ptosim::traces ptosim::cpp PRIVATE ptosim::ir nlohmann_json::nlohmann_json)
