ptosim_library(isa ^simd/loops)
target_link_libraries(ptosim_isa PUBLIC Boost::headers PRIVATE Eigen3::Eigen)
target_compile_definitions(ptosim_isa PRIVATE EIGEN_FAST_MATH=0)

# One build of the loops for each instruction set. simd/paths.cpp asks the processor for the same features.
function(ptosim_loops path)
  add_library(ptosim_loops_${path} OBJECT simd/loops.cpp)
  target_include_directories(ptosim_loops_${path} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(ptosim_loops_${path} PRIVATE PTOSIM_LOOPS=k${path}Loops)
  target_compile_options(ptosim_loops_${path} PRIVATE -fno-math-errno ${ARGN})
  target_sources(ptosim_isa PRIVATE $<TARGET_OBJECTS:ptosim_loops_${path}>)
endfunction()

ptosim_loops(Baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  ptosim_loops(Avx2 -mavx2 -mfma -mf16c)
  ptosim_loops(Avx512 -mfma -mf16c -mavx512f -mavx512vl -mavx512dq -mavx512bw)
endif()
