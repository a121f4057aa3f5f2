cmake_minimum_required(VERSION 3.22)
project(ptosim VERSION 0.1.0 DESCRIPTION "Simulator and reference executor for the PTO tile ISA" LANGUAGES CXX)

option(PTOSIM_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PTOSIM_BUILD_PYTHON "Build the Python package, if its dependencies are there" ${PROJECT_IS_TOP_LEVEL})
option(PTOSIM_INSTALL "Take part in cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(PTOSIM_UNITY_BUILD "Compile the sources of each folder as one unit" ON)
option(PTOSIM_WERROR "Treat compiler warnings as errors" OFF)
option(PTOSIM_SANITIZE "Build with ASan and UBSan, and link the fuzz targets with libFuzzer; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  else()
    # The build type is the other project's to choose, but a simulator that is not optimised is of little use.
    string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# With paths relative to the sources, every checkout shares one cache.
find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE_PROGRAM})
endif()

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(Dw REQUIRED IMPORTED_TARGET libdw)
if(PTOSIM_BUILD_TESTS)
  find_program(PTOSIM_PYTEST NAMES pytest-3 pytest REQUIRED)
endif()

# Rows of the op tables name only the fields that they need, hence -Wno-missing-field-initializers.
# A fused multiply-add rounds differently, and a golden must not depend on the host.
# Nothing replaces a function of these libraries at load time, so one may be inlined into another.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-semantic-interposition
                    $<$<BOOL:${PTOSIM_WERROR}>:-Werror>)
# In a unity build, GCC takes each source for a header, and warns of the local types in its classes.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(PTOSIM_SANITIZE)
  # Tracing comparisons for the fuzzer would make the tests several times as slow.
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
                      -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Makes one compilation unit of the target's sources in each sub-folder. Most of a small file's time goes into
# the standard library's headers and templates, which the files of a unit share.
function(ptosim_unity_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    string(REGEX MATCH "^[a-z_]+/" folder ${source})
    string(MAKE_C_IDENTIFIER "${folder}sources" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PTOSIM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
endfunction()

# Gives a target the sources under the current folder, except those whose paths match a pattern.
function(ptosim_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(pattern IN LISTS ARGN)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  ptosim_unity_by_folder(${target})
endfunction()

# One library a folder. The tests link each on its own, so one that reaches for a layer it does not name fails.
function(ptosim_library name)
  add_library(ptosim_${name} STATIC)
  ptosim_sources(ptosim_${name} ${ARGN})
  add_library(ptosim::${name} ALIAS ptosim_${name})
  target_include_directories(ptosim_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(ptosim_${name} PUBLIC fmt::fmt)
endfunction()

add_subdirectory(isa)
add_subdirectory(sim)
add_subdirectory(models)
add_subdirectory(traces)
add_subdirectory(frontends)

# GCC stops inlining once a unit has grown by 40%, which a unit of many files reaches before its hot loops are done.
foreach(layer sim models ir)
  target_compile_options(ptosim_${layer} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
endforeach()

if(PTOSIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
