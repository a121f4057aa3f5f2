// The stream of primitives that each core issued: all that a timing model needs.
#pragma once

#include <vector>

#include "sim/event.hpp"

namespace ptosim::sim {

struct Record {
  enum class Kind : uint8_t {
    Run,      // An operation.
    Signal,   // Fires once the pipe's earlier work has finished.
    Wait,     // Holds the pipe until its signal has fired. On S it holds the issuer.
    Barrier,  // Holds the pipe until its earlier work has finished.
    Drain,    // Holds the issuer until every pipe has finished.
  };

  const Site* site = nullptr;
  isa::Work work;
  uint64_t link = 0;  // A signal's number; for a transfer, a hash of its place in GM.
  Kind kind = Kind::Run;
  isa::Pipe pipe = isa::Pipe::S;
  bool implicit = false;  // Added by ptosim, so it takes no time to issue.
};

struct Recording {
  struct Stream {
    CoreInfo core;
    std::vector<Record> records;
  };
  struct SignalUse {
    bool awaited = false;
    bool crosses_cores = false;
  };

  std::vector<Stream> streams;
  std::vector<SignalUse> signals;  // By number.
};

}  // namespace ptosim::sim
