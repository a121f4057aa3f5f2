// From an instruction to something that can be checked, timed and computed.
#pragma once

#include <memory>
#include <vector>

#include "isa/op.hpp"
#include "isa/types/footprint.hpp"

namespace ptosim::isa {

/// One operand's bytes.
struct Access {
  uint8_t operand = 0;
  Role role = Role::None;
  Space space = Space::Gm;
  Holder holder = Holder::Self;
  bool indexed = false;        // Its ranges are all that it might touch; locate() tells which it does.
  bool is_table = false;       // See Plan::Use.
  bool checked_apart = false;  // A step of its own in a macro touches it.
  int32_t buffer = 0;          // For GM.
  Region region;
  StridedRanges ranges;
  /// Shared by the two steps of a macro whose first reads the operand: its bytes from the first touched to the last,
  /// as that step found them.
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
struct Pacing {
  bool is_in_step(std::size_t operand) const { return ((in_step >> operand) & 1U) != 0; }

  uint8_t in_step = 0;           // A bit for each operand that an element-wise op goes through together with dst.
  bool ascends = false;          // It goes through them once, from the lowest address to the highest.
  uint16_t result_fractals = 0;  // Of a matmul: (m / 16) * (n / 16), with both divisions rounded down.
};

struct Operation {
  const OpDef* op = nullptr;  // Null for the first and last steps of a macro, which compute nothing.
  Arch arch = Arch::A3;
  Pipe pipe = Pipe::S;
  Attributes attributes{};
  const Macro* macro = nullptr;
  Phase phase = Phase::Unspecified;
  std::array<std::optional<Scalar>, kMaxOperands> scalars;
  RecycledVector<Access> accesses;  // Empty if the destination region is.
  bool has_scratch = false;         // Some access leaves garbage.
  Unit unit;
  Pacing pacing;
};

/// Checks what can be checked before a run, and throws a Fault for the first thing wrong.
void verify(const Instruction& instruction);

/// Takes a verified instruction with no kDynamic left. Throws a Fault if its run-time values do not fit.
Operation resolve(const Instruction& instruction);

/// Points the call's operand views at this operation's bytes. `memories` holds address 0 of the memory of each access,
/// in their order, or else its kept bytes.
void set_up(Call& call, const Operation& operation, std::span<std::byte* const> memories);
/// This and the next throw a Fault for a bad index.
void compute(const Operation& operation, const Call& call);
/// The bytes that the operation's indexed access touches. That access's own memory is not needed.
StridedRanges locate(const Operation& operation, const Call& call);

}  // namespace ptosim::isa
