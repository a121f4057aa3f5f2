// Verifies an instruction, and resolves it to an operation, which can be checked, timed and computed.
#pragma once

#include <memory>
#include <vector>

#include "isa/library_effects.hpp"
#include "isa/op.hpp"
#include "isa/support/shared.hpp"
#include "isa/types/footprint.hpp"

namespace ptosim::isa {

/// The bytes of one operand that an operation touches, and how it touches them.
struct Access {
  uint8_t operand = 0;
  Role role = Role::None;
  Space space = Space::Gm;
  Holder holder = Holder::Self;
  bool indexed = false;        // `ranges` holds all that it might touch; locate() finds what it does touch.
  bool is_table = false;       // See Plan::Use.
  bool checked_apart = false;  // A separate step of the op's macro touches it, and is checked in its place.
  bool is_hidden = false;      // It lies in the library's scratch, so the checkers see it with Role::Hidden.
  int32_t buffer = 0;          // The number of the buffer, for an access to GM.
  Region region;
  StridedRanges ranges;
  /// A copy of the operand's bytes, from the first touched to the last, as a macro's first step read them. The first
  /// step and the main step share it.
  std::shared_ptr<std::vector<std::byte>> kept;
};

/// The part of the hardware that does an operation.
struct Unit {
  CostClass cost = CostClass::Move;
  DType dtype = DType::F32;
  Space from = Space::Gm;
  Space to = Space::Gm;

  bool operator==(const Unit&) const = default;
};

/// What decides whether an operation and its neighbours on one pipe need a barrier between them.
struct BarrierFacts {
  bool is_in_step(std::size_t operand) const { return ((in_step >> operand) & 1U) != 0; }

  uint8_t in_step = 0;           // A bit for each operand that an element-wise op walks in the same order as dst.
  bool ascends = false;          // The op walks its operands once, from the lowest address to the highest.
  uint16_t result_fractals = 0;  // For a matmul, (m / 16) * (n / 16), with both divisions rounded down.
};

/// The work of a machine instruction, which its arguments state. That of a tile op follows from its shapes.
struct Effort {
  int64_t repeats = 0;  // Of a vector instruction.
  int64_t flops = 0;
  int64_t bytes = 0;  // Of a move.
  int64_t bursts = 0;
  bool is_masked = false;     // See VectorStep.
  bool is_staggered = false;  // See VectorStep.
  bool converts = false;      // See MoveWork.

  bool operator==(const Effort&) const = default;
};

/// How a machine instruction is computed. A mask or a stride can make its operands more than one rectangle each, so its
/// compute function is called once for each piece, in order.
struct Pieces {
  /// One operand of a piece. The region's address counts from that of the operand's Access::region.
  struct Part {
    uint8_t operand = 0;
    Region region;
  };
  using Piece = RecycledVector<Part>;

  RecycledVector<Piece> each;         // Empty if there is one piece, which the accesses describe.
  RecycledVector<int64_t> constants;  // Numbers that only the row's own compute function understands.
  Effort effort;
};

/// A resolved instruction: its pipe, its scalar values and the exact bytes that it touches.
struct Operation {
  const OpDef* op = nullptr;  // Null for the first and last steps of a macro, which compute nothing.
  Arch arch = Arch::A3;
  Pipe pipe = Pipe::S;
  Attributes attributes{};
  const BuiltInSync* built_in_sync = nullptr;
  Phase phase = Phase::Unspecified;
  std::array<std::optional<Scalar>, kMaxOperands> scalars;
  RecycledVector<Access> accesses;  // Empty if the destination's region is empty.
  bool has_scratch = false;         // Some access leaves garbage.
  Unit unit;
  BarrierFacts barrier_facts;
  SharedConst<Pieces> pieces;           // Null for a tile op.
  SharedConst<LibraryEffects> library;  // Null for a machine instruction, and where the library adds nothing.

  std::size_t piece_count() const { return pieces && !pieces->each.empty() ? pieces->each.size() : 1; }
};

/// Returns the facts of an element-wise op on the vector pipe, and none for any other op.
BarrierFacts barrier_facts_of(const Operation& operation);

/// Checks what can be checked before a run, and throws a Fault for the first thing wrong.
void verify(const Instruction& instruction);

/// Checks only that the op can work between the memories of its dst and its leading source.
void verify_route(const Instruction& instruction);

/// Turns a verified instruction, with no kDynamic left, into an operation. Throws a Fault if its run-time values do not
/// fit.
Operation resolve(const Instruction& instruction);

/// Points the call's operand views at this operation's bytes. For each access in order, `memories` holds address 0 of
/// its memory or, if it has a `kept` copy, the start of that copy.
void set_up(Call& call, const Operation& operation, std::span<std::byte* const> memories);
/// Narrows the views of a call that is set up to one piece of the operation.
void select_piece(Call& call, const Operation& operation, std::size_t piece);
/// Computes the operation's results, and fills its scratch with garbage. Throws a Fault for a bad index.
void compute(const Operation& operation, const Call& call);
/// Returns the bytes that the operation's indexed access touches. It does not need that access's own memory. Throws a
/// Fault for a bad index.
StridedRanges locate(const Operation& operation, Call& call);

}  // namespace ptosim::isa
