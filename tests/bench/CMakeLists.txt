# Under another name, this build of Eigen shares no function with the simulator's.
add_library(ptosim_limits OBJECT limits.cpp)
target_include_directories(ptosim_limits PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ptosim_limits PRIVATE Eigen3::Eigen)
target_compile_definitions(ptosim_limits PRIVATE Eigen=EigenNative)
if(NOT CMAKE_CROSSCOMPILING)
  target_compile_options(ptosim_limits PRIVATE -march=native -ffp-contract=fast)
endif()

add_executable(ptosim_bench bare_systemc.cpp families.cpp main.cpp op_samples.cpp scaling.cpp stages.cpp workload.cpp
                            workloads.cpp)
ptosim_unity_by_folder(ptosim_bench)
target_link_libraries(ptosim_bench PRIVATE ptosim_limits ptosim::driver ptosim::ir benchmark::benchmark
                                           PkgConfig::SystemC)
target_compile_definitions(ptosim_bench PRIVATE SC_CPLUSPLUS=${PTOSIM_SYSTEMC_STANDARD}
                                                PTOSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                PTOSIM_CORPUS_DIR="${PTOSIM_CORPUS_DIR}"
                                                PTOSIM_PROGRAM="$<TARGET_FILE:ptosim>"
                                                PTOSIM_BENCH_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
add_dependencies(ptosim_bench ptosim)

# No time is judged here. It only keeps every benchmark but the long ones able to run.
add_test(NAME Bench.Runs COMMAND ptosim_bench --benchmark_repetitions=1 --benchmark_min_time=0.001
                                 --benchmark_filter=-corpus)
