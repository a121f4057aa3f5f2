ptosim_library(driver)
target_link_libraries(ptosim_driver PUBLIC ptosim::traces ptosim::cpp
                      PRIVATE ptosim::ir ptosim::nvvm Boost::headers nlohmann_json::nlohmann_json)
