// Turns a machine instruction into an operation: the exact bytes that it touches, and the pieces that it computes.
#pragma once

#include <span>

#include "isa/machine/arguments.hpp"
#include "isa/operation.hpp"

namespace ptosim::isa::machine {

/// The address in A5's FB of a second segment, which holds the slopes of the fixpipe's ReLU.
inline constexpr int64_t kSlopeSegment = 0x10000;

/// A decoded instruction.
struct Decoded {
  Operation operation;        // It has no accesses if the instruction does nothing.
  std::vector<Fault> faults;  // Those after which it still runs.
  EnumSet<Mode> modes;        // The modes that decided what it does.
  int64_t lanes = 0;          // If the vector mask is one of them, how many of its bits count.
};

/// Decodes an instruction that has Row::decode. A pointer into GM is taken as 0, so that the result serves any address.
/// Throws a Fault if the instruction leaves an on-chip memory, or asks for something that is impossible or not
/// modelled.
Decoded decode(const Instruction& instruction, const Configuration& registers, const Capacities& capacities);

/// Returns a region from the digits of its two axes, innermost first. The rectangle covers them all.
Region region_of(DType dtype, int64_t address, std::initializer_list<Axis::Digit> rows,
                 std::initializer_list<Axis::Digit> cols);
/// Returns `rows` runs of `cols` elements, whose starts are `pitch_bytes` apart.
inline Region matrix_at(DType dtype, int64_t address, int64_t rows, int64_t cols, int64_t pitch_bytes) {
  return region_of(dtype, address, {{rows, pitch_bytes}}, {{cols, size_of(dtype)}});
}
/// Returns a region with another rectangle.
inline Region cut(Region region, const Rect& rect) {
  region.rect = rect;
  return region;
}

/// What a row's decode function works with: the arguments and the registers, and the operation that it builds.
class Decoder : public Arguments {
 public:
  using Part = Pieces::Part;

  Decoder(const Instruction& issued, const Configuration& configuration, const Capacities& capacities);

  /// Adds a piece that touches all of its parts. A piece whose first part is empty is left out.
  void add(std::initializer_list<Part> parts) { add(std::span(parts.begin(), parts.size())); }
  void add(std::span<const Part> parts);
  /// Adds a piece whose bytes touch() states separately.
  void add_untouched(std::span<const Part> parts);
  void touch(const Part& part);
  /// Returns a part that stands for all of the operand's memory, from which the row's locate function picks bytes.
  Part anywhere(uint8_t operand);
  /// Marks an operand of which the row's locate function picks some elements.
  void mark_indexed(uint8_t operand) { indexed_ = operand; }
  void set_role(uint8_t operand, Role role) { roles_[operand] = role; }
  /// Whether the bytes of two operands meet.
  bool overlap(uint8_t a, uint8_t b) const;
  /// Replaces each piece by one for each of its rows, and orders them by their rows. Row i of a part is repeat i.
  void take_repeats_in_turn();
  std::span<const Pieces::Piece> pieces() const { return pieces_->each; }
  /// Returns the access of an operand, or null if it touches nothing.
  Access* access_of(uint8_t operand);

  RecycledVector<int64_t>& constants() { return pieces_->constants; }
  Effort& effort() { return pieces_->effort; }
  /// Returns a register that the instruction needs. Throws a Fault, which names `setter`, if it has not been set.
  template <typename Value>
  Value required(const std::optional<Value>& held, std::string_view setter) const {
    if (!held) throw invalid("it reads a register that the kernel has not set; call {} first", setter);
    return *held;
  }
  uint64_t required(MoveRegister which) const { return required(registers.moves[which], name_of(which)); }

  Decoded finish() &&;

  const Configuration& registers;
  Operation operation;
  EnumSet<Mode> modes;
  int64_t lanes = 0;

 private:
  const Parameter& parameter_of(uint8_t operand) const;

  const Capacities& capacities_;
  Shared<Pieces> pieces_ = make_counted<Pieces>();
  std::array<Role, kMaxOperands> roles_{};
  std::optional<uint8_t> indexed_;
};

}  // namespace ptosim::isa::machine
