// A file of IR, verified and ready to run. Names and types are resolved once, so running does no string work.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "frontends/ir/syntax/tree.hpp"
#include "frontends/kernel/parameter.hpp"
#include "frontends/kernel/traits.hpp"
#include "sim/api/path_tracer.hpp"
#include "sim/core/core.hpp"

namespace ptosim::ir {

/// The bits of the scalars in a local array, a struct or a short vector.
using Cells = std::shared_ptr<std::vector<uint64_t>>;
/// The buffers of a multi-buffer tile.
using Tiles = std::shared_ptr<const std::vector<isa::Tile>>;

/// A value at run time. Integers of every width are held sign-extended, and floats widened.
using Slot = std::variant<int64_t, double, isa::Pointer, isa::Window, isa::Tile, sim::Fifo*, Cells, Tiles>;

isa::Scalar scalar_of(const Slot& slot, isa::DType dtype);
Slot slot_of(isa::Scalar scalar);
Slot slot_of(const ArgumentValue& value);

/// The state of one running function on one core or thread. Each SSA value has a slot in it.
struct Frame {
  sim::Runner& runner;
  std::vector<Slot> slots;
  sim::OpInstance origin;                 // The site and loop iteration of the running statement.
  std::optional<std::size_t> next_block;  // Set by a branch.
  isa::Instruction instruction;           // Storage that start() reuses.
  /// For each slot, the number of the latest scalar read that its value comes from, or zero. The vector is empty until
  /// the first read.
  std::vector<uint32_t> reads;
  sim::Runner& host = runner;  // For a SIMT thread, the core that it runs on.

  /// Only PTO's ops may call this, since an NVVM thread has no core.
  sim::Core& core() { return static_cast<sim::Core&>(host); }
  template <typename T>
  T& get(int slot) {
    return std::get<T>(slots[slot]);
  }
  int64_t integer(int slot) { return get<int64_t>(slot); }
  /// Shows the launch's tracer, if it has one, what the running statement compares. `which` is the case of a switch.
  void note_comparison(int64_t left, int64_t right, uint64_t which = 0) const {
    if (runner.tracer != nullptr) runner.tracer->on_comparison(which << 32 | origin.site->number, left, right);
  }
  /// Returns a reused instruction with the prototype's op and attributes. The caller must set every operand that the
  /// prototype has. The instruction is valid until the next call.
  isa::Instruction& start(const isa::Instruction& prototype);
  /// Gives a slot the element that the core has just read.
  void receive(int slot, isa::Scalar element);
  /// Returns the latest scalar read that any of these slots comes from.
  uint32_t latest_read(const std::vector<int>& sources) const;
  /// Copies the source slots to the target slots. All sources are read before any target is written, since a loop may
  /// swap the values that it carries.
  void assign(const std::vector<int>& targets, const std::vector<int>& sources);
};

/// One executable step, and the site of the op that it belongs to.
struct Statement {
  const sim::SourceOp* site;
  std::function<void(Frame&)> run;
};

inline void execute(const std::vector<Statement>& statements, Frame& frame) {
  for (const Statement& statement : statements) {
    frame.origin.site = statement.site;
    statement.run(frame);
  }
}

/// The facts that lowering collects about a function and all that it calls.
struct Traits : KernelTraits {
  std::optional<isa::CoreKind> declared_kind;
  bool is_marked_entry = false;
  bool is_helper = false;  // It is private, or another function calls it.
  bool uses_cube = false;  // It has a tile or a section of the cube core.
  bool uses_vector = false;
  bool has_sections = false;
  bool needs_ffts = false;
  bool sets_ffts = false;
  int fifos_opened = 0;
  std::vector<std::pair<isa::Tile, const sim::SourceOp*>> tiles_at_constant_addresses;
};

/// A lowered function, with its calls inlined.
struct Function {
  /// One parameter of the function.
  struct Parameter {
    std::string name;  // Without the %.
    Type type;
    sim::Location location;
    bool is_untyped = false;  // An LLVM pointer, which may stand for any buffer.
  };

  std::string name;
  const sim::SourceOp* site = nullptr;
  std::vector<Parameter> parameters;
  Traits traits;
  std::vector<Statement> body;
  int slot_count = 0;

  /// Runs the function on a core or a thread. Throws a sim::Error if the kernel cannot go on.
  void run(sim::Runner& runner, std::span<const Slot> arguments) const;
};

/// A basic block, for reporting code that never ran. SourceOp::block is its position in Program::blocks.
struct BlockInfo {
  sim::Location location;
  const sim::SourceOp* owner = nullptr;  // The loop, branch or call that holds it.
  std::optional<int> outer;
  int64_t effects = 0;  // How many of its ops synchronise or touch memory, counting those of nested blocks.
};

/// Where a site's op stands in the text, and whether it has an effect. It is empty for a site that is not an op.
struct OpInfo {
  Span span;
  bool has_effect = false;
};

/// The lowered functions of one file, with the sites and blocks that they refer to.
struct Program {
  std::string path;
  isa::Arch arch = isa::Arch::A3;
  sim::Limits limits;               // The limits that it was compiled under.
  std::vector<Function> functions;  // Only the functions that have a body.
  std::deque<sim::SourceOp> sites;
  std::vector<OpInfo> ops;  // By SourceOp::number.
  std::vector<BlockInfo> blocks;
  sim::FlagsInUse flags;      // The flags that the file names, or could compute at run time.
  bool places_tiles = false;  // ptosim chose the address of some tile, since the file gives none.
};

}  // namespace ptosim::ir
