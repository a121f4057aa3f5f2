ptosim_library(toolkit ^python/)
target_link_libraries(ptosim_toolkit PUBLIC ptosim::driver PRIVATE Boost::headers)

# The files of the stand-in for the vendor's toolkit. `ptosim exec` links to them from a folder in its cache.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} dist_info/* lib64/* python/* set_env.sh)
list(FILTER files EXCLUDE REGEX "__pycache__|\\.clang-tidy")
foreach(file IN LISTS files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/ptosim/toolkit/${file} COPYONLY)
endforeach()
