find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

add_library(ptosim_test_support STATIC support/mixed_kernel.cpp support/sketch.cpp support/workspace.cpp)
target_link_libraries(ptosim_test_support PUBLIC ptosim::driver ptosim::ir GTest::gtest nlohmann_json::nlohmann_json)
target_compile_definitions(ptosim_test_support PUBLIC PTOSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                      PTOSIM_PROGRAM="$<TARGET_FILE:ptosim>")

function(ptosim_tests name)
  add_executable(${name} ${ARGN})
  # gtest_main goes first, or the linker takes the main() in the SystemC library.
  target_link_libraries(${name} PRIVATE GTest::gtest_main ptosim_test_support)
  # The tests spend their time in the libraries, and build several times as fast unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  add_dependencies(${name} ptosim)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

ptosim_tests(ptosim_tests
  isa/convert_test.cpp
  isa/copy_test.cpp
  isa/footprint_test.cpp
  isa/matmul_test.cpp
  isa/move_test.cpp
  isa/scalar_test.cpp
  isa/simd_test.cpp
  isa/vector_test.cpp
  sim/access_log_test.cpp
  sim/bounds_test.cpp
  sim/fifo_test.cpp
  sim/cache_test.cpp
  sim/chain_test.cpp
  sim/cross_core_test.cpp
  sim/cube_test.cpp
  sim/hiding_test.cpp
  sim/rank_test.cpp
  sim/schedule_test.cpp
  sim/sorted_rows_test.cpp
  sim/unwritten_test.cpp
  sim/sync_test.cpp
  models/critical_path_test.cpp
  models/laws_test.cpp
  models/timing_test.cpp
  traces/perfetto_test.cpp
  frontends/arguments_test.cpp
  frontends/cli_test.cpp
  frontends/examples_test.cpp
  frontends/fix_test.cpp
  frontends/ir_test.cpp
  frontends/scalar_code_test.cpp)

if(NOT PTOSIM_SANITIZE)
  ptosim_tests(ptosim_allocation_tests speed/allocation_test.cpp bench/op_samples.cpp)
  target_link_options(ptosim_allocation_tests PRIVATE -Wl,--wrap=malloc)
endif()

# These drive the program. The op tests take their expected values from numpy, and the oracle has rules of its own.
set(suites Ops Oracle Cpp Golden Timing Speed Ci Nvvm Explore)
if(NOT PTOSIM_SANITIZE)
  list(APPEND suites Install)
endif()
if(TARGET ptosim_python)
  list(APPEND suites Python)
endif()
set(python_path ${CMAKE_CURRENT_SOURCE_DIR}/ops:${CMAKE_CURRENT_SOURCE_DIR}/golden:${PROJECT_BINARY_DIR}/python)
get_target_property(loop_objects ptosim_isa SOURCES)
list(FILTER loop_objects INCLUDE REGEX TARGET_OBJECTS)
list(JOIN loop_objects : loop_objects)
set(environment PTOSIM=$<TARGET_FILE:ptosim> PYTHONPATH=${python_path} PYTHONDONTWRITEBYTECODE=1
                PTOSIM_LOOP_OBJECTS=${loop_objects} PTOSIM_WERROR=${PTOSIM_WERROR} PTOSIM_SANITIZE=${PTOSIM_SANITIZE})
set(PTOSIM_CORPUS_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "The upstream kernels and cases, if present")
if(EXISTS ${PTOSIM_CORPUS_DIR}/corpus/VERDICTS.tsv)
  list(APPEND suites Corpus)
  list(APPEND environment PTOSIM_CORPUS_DIR=${PTOSIM_CORPUS_DIR})
endif()
foreach(suite IN LISTS suites)
  string(TOLOWER ${suite} folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_test(NAME ${suite}.${name} COMMAND ${PTOSIM_PYTEST} -q -p no:cacheprovider --tb=short
                                           --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${folder}_${name} ${file})
    set_tests_properties(${suite}.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
  endforeach()
endforeach()
if(Install IN_LIST suites)
  # Without ccache, it builds ptosim five times.
  set_tests_properties(Install.test_install PROPERTIES TIMEOUT 7200
                       ENVIRONMENT_MODIFICATION CXX=set:${CMAKE_CXX_COMPILER})
endif()

add_executable(ptosim_mutate mutation/main.cpp mutation/mutants.cpp mutation/ordering.cpp)
target_link_libraries(ptosim_mutate PRIVATE ptosim::driver ptosim::ir CLI11::CLI11)
# It times nothing, and so lacks the sc_main that SystemC's library asks for.
target_link_options(ptosim_mutate PRIVATE -Wl,--as-needed)
add_test(NAME Mutation.Examples COMMAND ptosim_mutate double_buffer.pto matmul.pto
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/docs/examples)

add_executable(ptosim_twins corpus/twins.cpp)
target_link_libraries(ptosim_twins PRIVATE ptosim::driver ptosim::ir CLI11::CLI11)

if(Corpus IN_LIST suites)
  ptosim_tests(ptosim_corpus_tests corpus/corpus_test.cpp corpus/op_set_test.cpp)
  target_compile_definitions(ptosim_corpus_tests PRIVATE PTOSIM_CORPUS_DIR="${PTOSIM_CORPUS_DIR}")
  add_test(NAME Mutation.CorpusSample COMMAND ptosim_mutate --every 37 ${PTOSIM_CORPUS_DIR}/corpus/synced)
  add_test(NAME Twins.CorpusSample COMMAND ptosim_twins --every 7 ${PTOSIM_CORPUS_DIR}/corpus)
  set_tests_properties(Twins.CorpusSample PROPERTIES ENVIRONMENT PTOSIM_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
endif()

# A sanitized library leaves the sanitizers' symbols to the program.
if(NOT PTOSIM_SANITIZE)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  foreach(layer isa sim models traces ir nvvm cpp driver)
    add_library(ptosim_${layer}_alone MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(ptosim_${layer}_alone PRIVATE -Wl,--whole-archive ptosim::${layer} -Wl,--no-whole-archive)
    target_link_options(ptosim_${layer}_alone PRIVATE -Wl,--no-undefined)
  endforeach()
endif()

# The linter takes the flags of these kernels from here.
file(GLOB calibration_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/calibration/kernels/*.cpp)
add_library(ptosim_example OBJECT ${PROJECT_SOURCE_DIR}/docs/examples/double_buffer.cpp
                                  ${PROJECT_SOURCE_DIR}/docs/examples/tail_broken.cpp ${calibration_kernels})
target_link_libraries(ptosim_example PRIVATE ptosim_kernel_headers)

if(NOT PTOSIM_SANITIZE)
  add_subdirectory(bench)
endif()
add_subdirectory(fuzz)
