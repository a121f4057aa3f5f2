ptosim_library(isa
  footprint.cpp
  op_table.cpp
  operand.cpp
  operation.cpp
  region.cpp
  rules.cpp
  scalar.cpp
  view.cpp
  ops/broadcast.cpp
  ops/convert.cpp
  ops/elementwise.cpp
  ops/lanes.cpp
  ops/matmul.cpp
  ops/move.cpp
  ops/reduce.cpp)
target_link_libraries(ptosim_isa PRIVATE Eigen3::Eigen)
target_compile_definitions(ptosim_isa PRIVATE EIGEN_FAST_MATH=0)
