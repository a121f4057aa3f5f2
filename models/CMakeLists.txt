# The descriptions are built in, so that the program needs no files beside it.
file(GLOB descriptions CONFIGURE_DEPENDS chips/*.json)
set(chips "")
foreach(description IN LISTS descriptions)
  cmake_path(GET description STEM name)
  file(READ ${description} text)
  string(APPEND chips "BuiltInChip{\"${name}\", R\"json(${text})json\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${description})
endforeach()
configure_file(built_in_chips.hpp.in built_in_chips.hpp @ONLY)

ptosim_library(models ^calibration/kernels/)
target_include_directories(ptosim_models PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ptosim_models PUBLIC ptosim::sim PRIVATE PkgConfig::SystemC Boost::headers Eigen3::Eigen
                                                       nlohmann_json::nlohmann_json)
# SystemC checks at link time that its users name the standard that it was built with.
set(PTOSIM_SYSTEMC_STANDARD 201703L CACHE STRING "The __cplusplus that SystemC was built with")
target_compile_definitions(ptosim_models PRIVATE SC_CPLUSPLUS=${PTOSIM_SYSTEMC_STANDARD})
