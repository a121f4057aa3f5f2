// Where an instruction came from, in the source and in the run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/support/shared.hpp"

namespace ptosim::sim {

/// Line 0 stands for the file as a whole.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  std::string to_string() const;
  /// For a message that stands at `here`: "line 12" in the same file, or else "util.hpp:12".
  std::string seen_from(const Location& here) const;
  auto operator<=>(const Location&) const = default;
};

/// A set of the launch's arguments, one bit for each. The last bit stands for all later ones too.
using ArgumentMask = uint64_t;
constexpr ArgumentMask argument_bit(std::size_t index) { return uint64_t{1} << (index < 63 ? index : 63); }

/// An op, a loop, a branch or a call in the source. A front end owns its sites, and they outlive a run's results.
struct SourceOp {
  struct Operand {
    std::string name;
    Location defined_at;
  };

  Location location;
  std::string op;
  const SourceOp* parent = nullptr;   // The loop, branch or call around it.
  std::string loop_variable;          // Empty unless this is a loop.
  std::vector<Operand> operands;      // In the order of the op's row.
  std::optional<Location> generator;  // The place in the program that wrote this source, if the source tells.
  ArgumentMask arguments = 0;         // Those that decide its operands, or whether it runs.
  int block = 0;                      // Sites with one number run one after another, and equally often.
  int number = 0;                     // In the order of the source, with each callee at its call.
  int last_inside = 0;                // The number of the last site that it holds, or else its own.
  bool picks_core = false;            // What it holds runs on one kind of core only.
  bool is_in_cpp = false;             // Its loops are unknown, so it counts its own visits as their trips.
  std::string callers;                // In C++, such as ", called from line 12".
};

/// One trip of a loop, inside the trips of the loops around it.
struct Iteration {
  const SourceOp* loop = nullptr;
  int64_t value = 0;
  int64_t trip = 0;
  isa::SharedConst<Iteration> outer;
};

struct OpInstance {
  const SourceOp* site = nullptr;
  isa::SharedConst<Iteration> iteration;

  void enter(const SourceOp* loop, int64_t value, int64_t trip, const isa::SharedConst<Iteration>& outer = nullptr) {
    iteration = isa::make_counted<Iteration>(loop, value, trip, outer);
  }
  const Location& location() const { return site->location; }
  /// ", in iteration %i = 1, %j = 0", or nothing outside loops. In C++, ", called from line 12, on visit 2".
  std::string in_iteration() const;
};

}  // namespace ptosim::sim
