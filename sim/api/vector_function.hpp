// A vector function is one job on A5's pipe V that is a program of its own: a vector scope, or a launch of SIMT
// threads.
#pragma once

#include <array>
#include <vector>

#include "isa/scope/cost.hpp"
#include "isa/simt/work.hpp"
#include "sim/api/event.hpp"

namespace ptosim::sim {

/// What a timing model needs to know of a vector function. Runs that issue the same instructions share one.
struct FunctionWork {
  /// One register op of a scope.
  struct Step {
    const SourceOp* site = nullptr;
    /// How many steps before it those come whose results it needs. Zero stands for none.
    std::array<uint32_t, 4> distances{};
    uint16_t repeats = 1;
    isa::scope::Cost cost = isa::scope::Cost::Free;
    bool is_wide = true;  // Its widest elements have 32 bits or more.
  };

  std::vector<Step> steps;
  std::optional<isa::simt::Work> threads;  // A launch of threads has this in place of steps, once it has run.
  int64_t flops = 0;
  isa::DType dtype = isa::DType::F32;  // The type of the last of those flops.
};

/// The code of a vector function. It runs when pipe V reaches it, which may be after its core has issued much more.
class VectorFunction {
 public:
  virtual ~VectorFunction() = default;

  /// Does the function's work, and adds the bytes that it has touched to the event, for the checkers.
  virtual void run(Event& event) = 0;
  /// Returns the work of other cores that its run has turned out to follow, or null.
  virtual const Clock* acquired() const { return nullptr; }
};

}  // namespace ptosim::sim
