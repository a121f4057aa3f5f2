# The descriptions are built in, so that the program needs no files beside it.
foreach(arch a3 a5)
  file(READ chips/${arch}.json chip_${arch})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS chips/${arch}.json)
endforeach()
configure_file(built_in_chips.hpp.in built_in_chips.hpp @ONLY)

ptosim_library(models chip.cpp core_model.cpp cost.cpp machine.cpp memory_system.cpp pipe_model.cpp)
target_include_directories(ptosim_models PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ptosim_models PUBLIC ptosim::sim PRIVATE PkgConfig::SystemC nlohmann_json::nlohmann_json)
# SystemC checks at link time that its users name the standard that it was built with.
set(PTOSIM_SYSTEMC_STANDARD 201703L CACHE STRING "The __cplusplus that SystemC was built with")
target_compile_definitions(ptosim_models PRIVATE SC_CPLUSPLUS=${PTOSIM_SYSTEMC_STANDARD})
