// The earlier ops of A3's vector pipe whose results an op needs, directly or by way of others.
#pragma once

#include <vector>

#include "sim/check/vector_chains.hpp"

namespace ptosim::sim {

/// Follows the flow of data between the unfinished ops of one vector pipe.
class VectorSources {
 public:
  /// Takes the pipe's next event, and returns the ops that its values come from, which is valid until the next call.
  /// `finished` is the number of the pipe's operations that have finished.
  const Chain& add(const Event& event, uint32_t finished);

 private:
  /// What successive events of one op have written.
  struct Result {
    int64_t op;  // See LibraryStep::op_issued.
    isa::ByteRange bytes;
    uint32_t first;
    uint32_t last;
    Chain sources;
  };

  std::vector<Result> results_;
  Chain latest_;
};

}  // namespace ptosim::sim
