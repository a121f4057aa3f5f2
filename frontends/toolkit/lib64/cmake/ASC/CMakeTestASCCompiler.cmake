# CMake reads this once it has found the compiler, which is ptosim itself.
execute_process(COMMAND "${CMAKE_ASC_COMPILER}" --version RESULT_VARIABLE status OUTPUT_QUIET)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${CMAKE_ASC_COMPILER} does not work")
endif()
set(CMAKE_ASC_COMPILER_WORKS TRUE CACHE INTERNAL "")
