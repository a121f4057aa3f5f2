ptosim_library(sim
  access_log.cpp
  auto_sync.cpp
  buffer.cpp
  clock.cpp
  core.cpp
  deadlock.cpp
  fifo.cpp
  finding.cpp
  flags.cpp
  launch.cpp
  memories.cpp
  pipe_rules.cpp
  race_checker.cpp
  race_report.cpp
  scheduler.cpp
  site.cpp)
target_link_libraries(ptosim_sim PUBLIC ptosim::isa PRIVATE Boost::context)
