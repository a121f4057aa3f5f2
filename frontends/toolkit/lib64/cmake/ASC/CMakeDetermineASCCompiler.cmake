# CMake reads this for enable_language(ASC) in a new build folder, and keeps the file that it writes.
set(CMAKE_ASC_COMPILER "${PTOSIM_TOOLKIT}/bin/bisheng" CACHE FILEPATH "The compiler of the language ASC")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
if(NOT CMAKE_ASC_SOURCE_FILE_EXTENSIONS)
  set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS asc)
endif()
find_program(CMAKE_AR ar)
find_program(CMAKE_RANLIB ranlib)
file(WRITE "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" "
set(CMAKE_ASC_COMPILER [=[${CMAKE_ASC_COMPILER}]=])
set(CMAKE_ASC_COMPILER_LOADED TRUE)
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS ${CMAKE_ASC_SOURCE_FILE_EXTENSIONS})
set(CMAKE_ASC_OUTPUT_EXTENSION .o)
# A target that also has C++ sources is linked as C++.
set(CMAKE_ASC_LINKER_PREFERENCE 20)
")
set(CMAKE_ASC_COMPILER_LOADED TRUE)
