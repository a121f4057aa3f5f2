// Where an instruction came from, in the source and in the run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/support/shared.hpp"

namespace ptosim::sim {

/// A position in a source file. Line 0 stands for the file as a whole.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  std::string to_string() const;
  /// Names this location in a message that stands at `here`: "line 12" in the same file, or else "util.hpp:12".
  std::string seen_from(const Location& here) const;
  auto operator<=>(const Location&) const = default;
};

/// A set of the launch's arguments, one bit for each. The last bit also stands for all later arguments.
using ArgumentMask = uint64_t;
constexpr ArgumentMask argument_bit(std::size_t index) { return uint64_t{1} << (index < 63 ? index : 63); }

/// A site: an op, a loop, a branch or a call in the source. A front end owns its sites, and they outlive the results of
/// a run.
struct SourceOp {
  /// The name of an operand in the source, and the place of its definition.
  struct Operand {
    std::string name;
    Location defined_at;
    const SourceOp* accessed_by = nullptr;  // For an operand of a vector function, the op inside that touches it.
  };
  /// An instruction that the user's own pto-isa issues for a tile op, and the library's line that does so.
  struct InLibrary {
    std::string instruction;
    Location location;
  };

  /// Returns whether it is one of the steps of a tile op of the user's pto-isa, which the user cannot edit.
  bool is_step_of_tile_op() const { return in_library && in_library->instruction != op; }

  Location location;
  std::string op;
  const SourceOp* parent = nullptr;     // The loop, branch or call around it.
  std::string loop_variable;            // Empty unless this is a loop.
  std::vector<Operand> operands;        // In the order of the op's isa::OpDef.
  std::optional<Location> generator;    // The place in the program that wrote this source, if the source tells.
  ArgumentMask arguments = 0;           // The arguments that decide its operands, or whether it runs.
  int block = 0;                        // Its basic block, whose sites run one after another and equally often.
  int number = 0;                       // Its position in the source, counting each callee at its call.
  int last_inside = 0;                  // The number of the last site nested in it, or else its own.
  bool picks_core = false;              // The code nested in it runs on one kind of core only.
  bool is_in_cpp = false;               // It is in C++, where loops are unknown, so its visits count as trips.
  std::string callers;                  // In C++, the chain of calls, such as ", called from line 12".
  std::optional<InLibrary> in_library;  // If this is set, `op` and `location` are those of the user's tile op.
};

/// One trip of a loop, inside the trips of the loops around it.
struct Iteration {
  const SourceOp* loop = nullptr;
  int64_t value = 0;
  int64_t trip = 0;
  isa::SharedConst<Iteration> outer;
};

/// One execution of a site: the site, and the trips of the loops around it.
struct OpInstance {
  const SourceOp* site = nullptr;
  isa::SharedConst<Iteration> iteration;

  /// Places the instance in a trip of `loop`, which lies inside the trip `outer`.
  void enter(const SourceOp* loop, int64_t value, int64_t trip, const isa::SharedConst<Iteration>& outer = nullptr) {
    iteration = isa::make_counted<Iteration>(loop, value, trip, outer);
  }
  const Location& location() const { return site->location; }
  /// Returns a suffix for messages, such as ", in iteration %i = 1, %j = 0", or nothing outside loops. In C++ it is
  /// such as ", called from line 12, on visit 2".
  std::string in_iteration() const;
};

}  // namespace ptosim::sim
