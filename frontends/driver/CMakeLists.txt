ptosim_library(driver
  arguments.cpp
  assume.cpp
  case_file.cpp
  compare.cpp
  data.cpp
  driver.cpp
  files.cpp
  kernel.cpp
  located_json.cpp
  search.cpp)
target_link_libraries(ptosim_driver PUBLIC ptosim::traces PRIVATE ptosim::ir nlohmann_json::nlohmann_json)
