// The steps into which the library expands one instruction: their pipes, their bytes in UB, their use of the vector
// mask, and the flags and barriers between them. A step stands for all the instructions that cover one rectangle.
#pragma once

#include <initializer_list>

#include "isa/library/rows/row.hpp"
#include "isa/operation.hpp"

namespace ptosim::isa::library {

/// The operand that stands for the scratch at the end of UB, which the library uses although no operand names it. No op
/// that has this many operands uses that scratch.
inline constexpr uint8_t kHiddenScratch = kMaxOperands - 1;
inline constexpr int64_t kHiddenScratchAddress = 184 << 10;
inline constexpr int64_t kEndOfUb = 192 << 10;

/// Rows of elements in the memory of one operand.
struct Area {
  Area at(int64_t row, int64_t col = 0) const { return moved(row * pitch + col * bits / 8); }
  Area moved(int64_t bytes) const { return {operand, address + bytes, pitch, bits, fixed_bytes}; }
  Area with_pitch(int64_t bytes) const { return {operand, address, bytes, bits, fixed_bytes}; }
  Area with_bits(int64_t element_bits) const { return {operand, address, pitch, element_bits, fixed_bytes}; }
  /// Returns the area with this many bytes for each row of a step, however many columns the step has.
  Area holding(int64_t bytes) const { return {operand, address, pitch, bits, bytes}; }
  /// Returns the area with the same `bytes` for all rows of a step.
  Area shared(int64_t bytes) const { return with_pitch(0).holding(bytes); }

  uint8_t operand = kDst;
  int64_t address = 0;
  int64_t pitch = 0;  // In bytes.
  int64_t bits = 8;   // Of an element.
  int64_t fixed_bytes = 0;
};

/// How a vector step uses the mask.
enum class Masking : uint8_t {
  Inherited,  // It runs under the mask and the mode that it finds.
  Bits,       // It sets the bits of the mask in the mode that it finds, and turns them all on afterwards.
  Own,        // It sets both the mode and the mask, and puts back their defaults afterwards.
  Ignored,    // It ignores the bits, but takes its repeats from the count if it finds counter mode.
  Unused,     // It ignores both.
};

/// The rectangle of elements that a step covers, row by row.
struct Part : Rect {
  Masking masking = Masking::Own;
};

/// One step, or a flag or a barrier.
struct Step {
  /// The bytes of one operand. The step goes through each row in proportion to its columns.
  struct Span {
    StridedRange range(int64_t rows) const;

    uint8_t operand = 0;
    int64_t address = 0;
    int64_t pitch = 0;
    int64_t bytes = 0;
    bool is_fixed = false;  // Every column needs all of the row's bytes.
  };

  Pipe pipe = Pipe::V;
  std::optional<Pipe> waits_for;  // Set for a flag or a barrier, which has no spans.
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t grain = 1;  // How many columns it reads before it writes them.
  int64_t lanes = 0;  // The columns of one repeat. It is 0 for a step without repeats.
  bool copies = false;
  std::optional<Span> dst;
  RecycledVector<Span> sources;
};

/// Collects the steps of an instruction, and the preconditions that it breaks.
class Expansion {
 public:
  using Areas = std::initializer_list<Area>;

  /// Unless `is_in_full`, each_row() joins the rows between the first and the last.
  Expansion(const Instruction& instruction, const Row& row, bool is_in_full)
      : op(instruction), row_(row), is_in_full_(is_in_full) {}

  /// Returns the rows of an operand's tile. A missing tmp is one that ptoas adds, and ptosim leaves its bytes out.
  Area area(std::size_t operand) const;
  /// Returns the bytes that an index may pick. To judge overlaps, those end with the valid region, as a tile's type
  /// often reaches over its neighbours.
  Area table(std::size_t operand) const;
  bool is_hidden(std::size_t operand) const { return operand >= op.op->operands.size(); }
  /// Returns what the op does to an operand, by its definition.
  Role role_of(std::size_t operand) const { return is_hidden(operand) ? Role::Hidden : op.op->operands[operand].role; }
  std::size_t position_of(std::string_view operand) const;
  /// Returns an operand's valid region.
  Part valid(std::size_t operand, Masking masking = Masking::Own) const;
  /// Returns the rows and columns of an operand's C++ type. For a subview those are its parent's.
  Rect declared(std::size_t operand) const;
  bool has_static_rows(std::size_t operand) const { return ((op.static_valid_rows >> operand) & 1U) != 0; }
  bool has_static_cols(std::size_t operand) const { return ((op.static_valid_cols >> operand) & 1U) != 0; }
  /// Whether an operand's type says that all its columns are valid.
  bool has_full_cols(std::size_t operand) const;
  bool is_statically_full(std::size_t operand) const;

  void vector(const Part& part, const Area& dst, Areas sources = {});
  /// Adds one that reads all of a repeat before it writes any of it.
  void by_repeats(const Part& part, const Area& dst, Areas sources);
  /// Adds a vector instruction whose result stays in a register.
  void look_at(const Part& part, Areas sources);
  /// Adds a loop of A5 that loads a register of each source, and then stores one. It takes `lanes` columns at a time
  /// or, by default, as many as a register holds of the widest type.
  void registers(const Rect& part, const std::optional<Area>& dst, Areas sources, int64_t lanes = 0);
  void scalar(const Rect& part, const std::optional<Area>& dst, Areas sources = {});
  /// Adds a copy of whole blocks, which ignores the mask. It moves at least `row_bytes` of each row.
  void copy(const Rect& part, const Area& dst, const Area& src, int64_t row_bytes = 0);
  /// Adds a transfer from GM.
  void load(const Rect& part, const Area& dst) { add(Pipe::MTE2, part, dst, {}); }
  /// Adds garbage that the latest vector instruction writes beside its result.
  void spill(const Rect& part, const Area& dst);

  /// Adds a barrier on V. A5 runs that pipe in order, and needs none.
  void barrier() {
    if (op.on_a3()) flag(Pipe::V, Pipe::V);
  }
  void flag(Pipe from, Pipe to) { steps.push_back({.pipe = to, .waits_for = from}); }
  /// Notes what an instruction of this many lanes needs of the mask, and leaves there.
  void use_mask(const Part& part, int64_t lanes);
  void set_normal_mode() { mask.leaves_counting = false; }
  void set_full_mask() { mask.leaves_mask = VectorMask(); }
  /// Says that the op ends with a count in the mask, or with only its first lanes on.
  void leave_count(int64_t count);
  void leave_lanes(int64_t lanes);

  /// Calls `body` with each row of a part, as a part of its own.
  template <typename Body>
  void each_row(const Part& part, Body body) {
    for (int64_t row = 0, count = 1; row < part.rows; row += count) {
      count = is_in_full_ || row == 0 ? 1 : std::max<int64_t>(part.rows - row - 1, 1);
      body(Part{{count, part.cols, part.first_row + row, part.first_col}, part.masking});
    }
  }

  /// Calls `body` with each strip of `lanes` columns of a part. Unless the expansion is in full, all are one strip.
  template <typename Body>
  void each_strip(const Rect& part, int64_t lanes, Body body) {
    const int64_t width = is_in_full_ ? lanes : part.cols;
    for (int64_t col = 0; col < part.cols; col += width)
      body(Rect{part.rows, std::min(width, part.cols - col), part.first_row, part.first_col + col});
  }
  bool is_in_full() const { return is_in_full_; }

  /// Notes a breach unless the precondition holds, and returns whether it does. The text says what a board does.
  template <typename... Args>
  bool require(const Precondition& precondition, bool holds, fmt::format_string<Args...> effect, Args&&... args) {
    if (!holds) add_breach(precondition, fmt::format(effect, std::forward<Args>(args)...));
    return holds;
  }

  const Instruction& op;
  RecycledVector<Step> steps;
  LibraryEffects effects;
  MaskUse mask;
  bool reads_less = false;  // The steps read only some of what the op's plan does.

 private:
  Step& add(Pipe pipe, const Rect& part, const std::optional<Area>& dst, Areas sources);
  void add_breach(const Precondition& precondition, std::string effect);

  const Row& row_;
  bool is_in_full_;
};

/// Returns the elements of a type in one repeat of a vector instruction.
constexpr int64_t lanes_of(DType dtype) { return kRepeatBytes / size_of(dtype); }

}  // namespace ptosim::isa::library
