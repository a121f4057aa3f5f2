ptosim_library(ir
  literal.cpp
  lowering.cpp
  op_forms.cpp
  parser.cpp
  program.cpp
  scanner.cpp
  syntax.cpp
  value_parser.cpp
  ops/arith.cpp
  ops/control.cpp
  ops/descriptors.cpp
  ops/fifo.cpp
  ops/instruction.cpp
  ops/sync.cpp)
target_link_libraries(ptosim_ir PUBLIC ptosim::sim)
