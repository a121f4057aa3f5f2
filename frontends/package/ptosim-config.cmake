include(${CMAKE_CURRENT_LIST_DIR}/ptosim-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ptosim-functions.cmake)
