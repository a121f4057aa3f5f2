ptosim_library(traces json_report.cpp perfetto.cpp report.cpp text_report.cpp)
target_link_libraries(ptosim_traces PUBLIC ptosim::models PRIVATE nlohmann_json::nlohmann_json)
