ptosim_library(nvvm
  block.cpp
  llvm_ops.cpp
  mbarriers.cpp
  meetings.cpp
  memory.cpp
  nvvm_ops.cpp
  program.cpp
  threads.cpp)
target_link_libraries(ptosim_nvvm PUBLIC ptosim::ir)
