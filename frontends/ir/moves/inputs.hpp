// Verifies the operands of a micro-op, and reads them at run time as the words that a machine instruction takes.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir::moves {

/// What an op demands of one operand. A bare name stands for an i64 that must be there.
struct Demand {
  /// The types that it may have. Any leaves the check to the op.
  enum class Kind : uint8_t { I64, I32, Flag, Index, Any };

  Demand(const char* name, Kind wanted = Kind::I64) : group(name), kind(wanted) {}
  Demand(std::string_view name, Kind wanted = Kind::I64) : group(name), kind(wanted) {}

  /// Lets the op leave the operand out. It then has this value.
  Demand or_else(int64_t value) const;
  /// Refuses a constant outside this range.
  Demand within(int64_t lowest, int64_t highest = INT64_MAX) const;

  std::string_view group;
  Kind kind;
  std::optional<int64_t> fallback;
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;
};

inline Demand any(std::string_view group) { return {group, Demand::Kind::Any}; }

/// One verified operand.
class Input {
 public:
  /// Makes an input that is always this word.
  explicit Input(int64_t constant = 0) : fallback_(constant) {}
  Input(Lowering& lowering, const Demand& demand);
  /// Takes one of the values of a group that holds a list.
  Input(Lowering& lowering, const Demand& demand, const Value& value);

  /// Returns an integer, the bits of a float, or a pointer's offset in its memory or buffer.
  int64_t operator()(const Frame& frame) const;

 private:
  int slot_ = -1;
  int64_t fallback_ = 0;
  isa::DType dtype_ = isa::DType::I64;
  bool is_flag_ = false;
};

/// Several operands, whose words a structured binding can name.
template <std::size_t Count>
class Inputs {
 public:
  template <typename... Demands>
  explicit Inputs(Lowering& lowering, const Demands&... demands) : inputs_{Input(lowering, demands)...} {}

  std::array<int64_t, Count> operator()(const Frame& frame) const {
    std::array<int64_t, Count> words{};
    std::ranges::transform(inputs_, words.begin(), [&](const Input& input) { return input(frame); });
    return words;
  }

 private:
  std::array<Input, Count> inputs_;
};
template <typename... Demands>
Inputs(Lowering&, const Demands&...) -> Inputs<sizeof...(Demands)>;

inline constexpr Lowering::Kinds kPointers{Type::Kind::Pointer, Type::Kind::MemRef};

inline bool has_operand(const Lowering& lowering, std::string_view group) { return !lowering.operands(group).empty(); }
inline isa::DType elements_of(const Lowering& lowering, std::string_view pointer) {
  return lowering.operand(pointer, kPointers).type.dtype;
}

/// Fails unless the elements of the operands src and dst have one size.
void require_equal_widths(Lowering& lowering);

/// Verifies a value to pad with. Its low bits are what the register takes.
Input pad_value(Lowering& lowering, std::string_view group);

/// Returns a word in which each value starts at its bit. As in ptoas, one that is too wide spills into the next.
int64_t pack(std::initializer_list<std::pair<int64_t, int>> fields);

/// Reports an operand that does not fit its field in a register.
void check_field(Frame& frame, std::string_view name, int64_t value, int bits);

/// Returns the sum of two words, which wraps as the scalar unit's does.
constexpr int64_t wrapping_sum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

}  // namespace ptosim::ir::moves
