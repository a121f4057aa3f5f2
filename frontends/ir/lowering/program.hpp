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

/// The bits of the scalars in a local array or struct.
using Cells = std::shared_ptr<std::vector<uint64_t>>;
/// The buffers of a multi-buffer tile.
using Tiles = std::shared_ptr<const std::vector<isa::Tile>>;

/// A value at run time. Integers of every width are held sign-extended, and floats widened.
using Slot = std::variant<int64_t, double, isa::Pointer, isa::Window, isa::Tile, sim::Fifo*, Cells, Tiles>;

isa::Scalar scalar_of(const Slot& slot, isa::DType dtype);
Slot slot_of(isa::Scalar scalar);
Slot slot_of(const ArgumentValue& value);

struct Frame {
  sim::Runner& runner;
  std::vector<Slot> slots;
  sim::OpInstance origin;                 // Of the statement that is running.
  std::optional<std::size_t> next_block;  // Set by a branch.
  isa::Instruction instruction;           // Only for its storage.
  /// By slot, the latest scalar read that its value comes from, or zero. It is empty until there has been one.
  std::vector<uint32_t> reads;

  /// Only for the ops of PTO, which nothing else runs.
  sim::Core& core() { return static_cast<sim::Core&>(runner); }
  template <typename T>
  T& get(int slot) {
    return std::get<T>(slots[slot]);
  }
  int64_t integer(int slot) { return get<int64_t>(slot); }
  /// Shows the launch's tracer, if it has one, what the running statement compares. `which` is the case of a switch.
  void note_comparison(int64_t left, int64_t right, uint64_t which = 0) const {
    if (runner.tracer != nullptr) runner.tracer->on_comparison(which << 32 | origin.site->number, left, right);
  }
  /// An instruction like the prototype, but for the operands that it has, which the caller must set. It holds until the
  /// next call.
  isa::Instruction& start(const isa::Instruction& prototype);
  /// Gives a slot the element that the core has just read.
  void receive(int slot, isa::Scalar element);
  /// The latest read that any of these slots comes from.
  uint32_t latest_read(const std::vector<int>& sources) const;
  /// All sources are read before any target is written, since a loop may swap what it carries.
  void assign(const std::vector<int>& targets, const std::vector<int>& sources);
};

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

/// What the text of a function tells of it and of all that it calls.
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

struct Function {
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

  /// Throws a sim::Error if the kernel cannot go on.
  void run(sim::Runner& runner, std::span<const Slot> arguments) const;
};

/// Ops that run together, known by their SourceOp::block.
struct BlockInfo {
  sim::Location location;
  const sim::SourceOp* owner = nullptr;  // The loop, branch or call that holds it.
  std::optional<int> outer;
  int64_t effects = 0;  // Its ops that synchronise or touch memory, with those of the blocks in it.
};

/// The text of the op behind a site. It is empty for a site that is no op.
struct OpInfo {
  Span span;
  bool has_effect = false;
};

struct Program {
  std::string path;
  isa::Arch arch = isa::Arch::A3;
  sim::Limits limits;               // Those that it was compiled under.
  std::vector<Function> functions;  // Those with a body.
  std::deque<sim::SourceOp> sites;
  std::vector<OpInfo> ops;  // By SourceOp::number.
  std::vector<BlockInfo> blocks;
  sim::FlagsInUse flags;      // Those that the file names, or could at run time.
  bool places_tiles = false;  // Some have no address in the file.
};

}  // namespace ptosim::ir
