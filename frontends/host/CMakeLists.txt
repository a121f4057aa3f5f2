# What a host program links against: the ACL stand-in, with all of ptosim behind it.
add_library(ptosim_host SHARED)
ptosim_sources(ptosim_host)
target_sources(ptosim_host PRIVATE ../cpp/device/arguments.cpp)
set_source_files_properties(../cpp/device/arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ptosim_host PRIVATE ptosim::options PkgConfig::Dw ${CMAKE_DL_LIBS})
target_include_directories(ptosim_host INTERFACE $<INSTALL_INTERFACE:include/ptosim-kernel>
                                                 $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/ptosim-kernel>)
target_compile_features(ptosim_host INTERFACE cxx_std_17)
# A program may have other versions of the libraries that ptosim is built from.
target_link_options(ptosim_host PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Its handler for the program's exit must outlast any dlclose.
target_link_options(ptosim_host PRIVATE -Wl,-z,nodelete)
set_target_properties(ptosim_host PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib EXPORT_NAME host
                                             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(ptosim ptosim_host)
