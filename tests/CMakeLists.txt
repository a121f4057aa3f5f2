find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

add_library(ptosim_test_support STATIC support/mixed_kernel.cpp support/sketch.cpp support/workspace.cpp)
ptosim_unity_by_folder(ptosim_test_support)
target_link_libraries(ptosim_test_support PUBLIC ptosim::driver ptosim::ir GTest::gtest nlohmann_json::nlohmann_json)
target_compile_definitions(ptosim_test_support PUBLIC PTOSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                      PTOSIM_PROGRAM="$<TARGET_FILE:ptosim>")

function(ptosim_tests name)
  add_executable(${name} ${ARGN})
  # gtest_main goes first, or the linker takes the main() in the SystemC library.
  target_link_libraries(${name} PRIVATE GTest::gtest_main ptosim_test_support)
  # The tests spend their time in the libraries, and build several times as fast unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  ptosim_unity_by_folder(${name})
  add_dependencies(${name} ptosim)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     isa/*.cpp sim/*.cpp models/*.cpp traces/*.cpp frontends/*.cpp)
# That project is built by a test, against PyTorch.
list(FILTER unit_tests EXCLUDE REGEX ^frontends/toolkit/project/)
ptosim_tests(ptosim_tests ${unit_tests})

if(NOT PTOSIM_SANITIZE)
  ptosim_tests(ptosim_allocation_tests bench/allocation_test.cpp bench/op_samples.cpp)
  target_link_options(ptosim_allocation_tests PRIVATE -Wl,--wrap=malloc)
endif()

# The Python tests drive the program. Each file is one test, named after its path.
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
if(PTOSIM_SANITIZE)
  list(FILTER python_tests EXCLUDE REGEX ^install/)
endif()
if(NOT TARGET ptosim_python)
  list(FILTER python_tests EXCLUDE REGEX ^frontends/python/)
endif()
get_target_property(loop_objects ptosim_isa SOURCES)
list(FILTER loop_objects INCLUDE REGEX TARGET_OBJECTS)
list(JOIN loop_objects : loop_objects)
set(environment PTOSIM=$<TARGET_FILE:ptosim> PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_BINARY_DIR}/python
                PYTHONDONTWRITEBYTECODE=1 PTOSIM_LOOP_OBJECTS=${loop_objects} PTOSIM_WERROR=${PTOSIM_WERROR}
                PTOSIM_SANITIZE=${PTOSIM_SANITIZE})
set(PTOSIM_CORPUS_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "The upstream kernels and cases, if present")
if(EXISTS ${PTOSIM_CORPUS_DIR}/corpus/VERDICTS.tsv)
  set(has_corpus TRUE)
  list(APPEND environment PTOSIM_CORPUS_DIR=${PTOSIM_CORPUS_DIR})
else()
  list(FILTER python_tests EXCLUDE REGEX ^corpus/)
endif()
foreach(file IN LISTS python_tests)
  cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE name)
  string(REPLACE / _ folder ${name})
  add_test(NAME ${name} COMMAND ${PTOSIM_PYTEST} -q -p no:cacheprovider --tb=short
                                --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
if(NOT PTOSIM_SANITIZE)
  # Without ccache, it builds ptosim five times.
  set_tests_properties(install/test_install PROPERTIES TIMEOUT 7200
                       ENVIRONMENT_MODIFICATION CXX=set:${CMAKE_CXX_COMPILER})
endif()

add_executable(ptosim_mutate corpus/mutation/main.cpp corpus/mutation/mutants.cpp corpus/mutation/ordering.cpp)
ptosim_unity_by_folder(ptosim_mutate)
target_link_libraries(ptosim_mutate PRIVATE ptosim::driver ptosim::ir CLI11::CLI11)
# It times nothing, and so lacks the sc_main that SystemC's library asks for.
target_link_options(ptosim_mutate PRIVATE -Wl,--as-needed)
add_test(NAME Mutation.Examples COMMAND ptosim_mutate double_buffer.pto matmul.pto
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/docs/examples)

add_executable(ptosim_twins corpus/twins.cpp)
target_link_libraries(ptosim_twins PRIVATE ptosim::driver ptosim::ir CLI11::CLI11)
target_compile_definitions(ptosim_twins PRIVATE PTOSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(has_corpus)
  ptosim_tests(ptosim_corpus_tests corpus/corpus_test.cpp corpus/op_set_test.cpp)
  target_compile_definitions(ptosim_corpus_tests PRIVATE PTOSIM_CORPUS_DIR="${PTOSIM_CORPUS_DIR}")
  add_test(NAME Mutation.CorpusSample COMMAND ptosim_mutate --every 37 ${PTOSIM_CORPUS_DIR}/corpus/synced)
  add_test(NAME Twins.CorpusSample COMMAND ptosim_twins --every 7 ${PTOSIM_CORPUS_DIR}/corpus)
  set_tests_properties(Twins.CorpusSample PROPERTIES ENVIRONMENT PTOSIM_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
endif()

# A sanitized library leaves the sanitizers' symbols to the program.
if(NOT PTOSIM_SANITIZE)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  foreach(layer isa sim models traces kernel ir nvvm cpp driver)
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
