# The report's page is built in. Its scripts share one scope, in this order.
function(read_page_files variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND all "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()
read_page_files(page_style style.css)
read_page_files(page_body body.html)
read_page_files(page_script data.js view.js timeline.js memory_map.js source.js roofline.js panels.js)
configure_file(page.hpp.in page.hpp @ONLY)

ptosim_library(traces
  actions.cpp
  calibration_report.cpp
  diff.cpp
  fingerprint.cpp
  flood.cpp
  html_report.cpp
  json_report.cpp
  junit.cpp
  page_data.cpp
  perfetto.cpp
  report.cpp
  sarif.cpp
  sources.cpp
  text_report.cpp
  vcd.cpp
  verdict_report.cpp)
target_include_directories(ptosim_traces PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ptosim_traces PUBLIC ptosim::models PRIVATE Boost::headers nlohmann_json::nlohmann_json)
