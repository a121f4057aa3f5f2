# What another project sees, whether it builds ptosim with its own sources or finds it installed.
add_executable(ptosim::ptosim ALIAS ptosim)
add_library(ptosim::host ALIAS ptosim_host)
include(ptosim-functions.cmake)
if(NOT PTOSIM_INSTALL)
  return()
endif()

# The program finds the other folders beside its own, so their names are fixed.
install(TARGETS ptosim ptosim_host EXPORT ptosim RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS ptosim_device DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ptosim-kernel DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ptosim/toolkit DESTINATION share/ptosim)
install(FILES ../harness/golden.py DESTINATION share/ptosim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/ptosim)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/ptosim)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ptosim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT ptosim NAMESPACE ptosim:: FILE ptosim-targets.cmake DESTINATION lib/cmake/ptosim)
install(FILES ptosim-config.cmake ptosim-discover.cmake ptosim-functions.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/ptosim-config-version.cmake DESTINATION lib/cmake/ptosim)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_PACKAGE_CONTACT "ptosim developers")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs PTO kernels, and gives their outputs, cycles, races and deadlocks.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # C++ kernels are built where they run.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | clang")
  include(CPack)
endif()
