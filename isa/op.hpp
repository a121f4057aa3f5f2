// The definition of a tile op, and the types through which it is verified, planned and computed. Each op is one row of
// data, an OpDef, which parsing, verifying, footprints, timing and `ptosim ops` all read.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/copy.hpp"

namespace ptosim::isa {

/// What an op does to the memory of an operand.
enum class Role : uint8_t {
  None,     // No memory is touched: a scalar, or a tile that the op only names.
  Read,     //
  Write,    //
  Update,   // Read, then written.
  Atomic,   // An update that does not race with other atomic updates.
  Clobber,  // Read, then left holding garbage.
  Scratch,  // Written with garbage.
  Hidden,   // Scratch memory that the vendor's library uses although no operand names it.
};
template <>
inline constexpr auto kNames<Role> =
    std::array{"none", "read", "write", "update", "atomic", "clobber", "scratch", "hidden"};

constexpr bool writes(Role role) { return role != Role::None && role != Role::Read; }
constexpr bool leaves_garbage(Role role) { return role >= Role::Clobber; }

/// The definition of one operand of an op: its name, its role and where it may lie.
struct OperandDef {
  /// What sort of value the operand is. An opaque operand is one that the IR names but whose value no op can read.
  enum class Kind : uint8_t { Memory, Scalar, Opaque };

  std::string_view name;
  Role role = Role::None;
  Kind kind = Kind::Memory;
  bool is_out = false;  // The IR lists it in outs(...).
  bool is_optional = false;
  bool has_own_type = false;              // A mask, an index or a parameter, as opposed to the op's data.
  EnumSet<Arch> touched_on = kEveryArch;  // On other architectures, the op accepts it and leaves it alone.
  EnumSet<Space> spaces{Space::Vec};      // Where it may lie. For dst and the leading source, the routes decide.

  constexpr OperandDef optional() const { return with(&OperandDef::is_optional, true); }
  constexpr OperandDef own_type() const { return with(&OperandDef::has_own_type, true); }
  constexpr OperandDef among_outs() const { return with(&OperandDef::is_out, true); }
  constexpr OperandDef within(EnumSet<Space> allowed) const { return with(&OperandDef::spaces, allowed); }

 private:
  template <typename Field>
  constexpr OperandDef with(Field OperandDef::*field, Field value) const {
    OperandDef result = *this;
    result.*field = value;
    return result;
  }
};

constexpr OperandDef out(std::string_view name) { return {.name = name, .role = Role::Write, .is_out = true}; }
constexpr OperandDef in(std::string_view name) { return {name, Role::Read}; }
constexpr OperandDef inout(std::string_view name) { return {.name = name, .role = Role::Update, .is_out = true}; }
constexpr OperandDef untouched(std::string_view name) { return {name, Role::None}; }
constexpr OperandDef scalar(std::string_view name) {
  return {.name = name, .kind = OperandDef::Kind::Scalar, .has_own_type = true};
}
constexpr OperandDef scratch(std::string_view name, EnumSet<Arch> touched_on) {
  return {.name = name, .role = Role::Scratch, .is_optional = true, .has_own_type = true, .touched_on = touched_on};
}

/// The definition of one attribute of an op. Its value is either a word, stored as its index in `choices`, or a number
/// from `least` to `most`.
struct AttributeDef {
  std::string_view name;
  std::vector<std::string_view> choices;  // An empty first choice stands for an attribute that is left out.
  int32_t fallback = 0;                   // The default value.
  int32_t least = 0;
  int32_t most = 0;
  bool is_required = false;
};

/// A pair of memories that an op can work between, and the pipe that then runs it. If an op has several routes for one
/// pair, the first applies unless the op's plan picks another pipe.
struct Route {
  Space from;
  Space to;
  Pipe pipe;
  EnumSet<Arch> archs = kEveryArch;
};

/// The kinds of instruction that a chip description prices.
enum class CostClass : uint8_t {
  VectorUnary,
  VectorBinary,
  VectorSelect,
  VectorMultiplyAdd,
  VectorExp,
  VectorDivide,
  VectorPreciseDivide,
  VectorConvert,
  VectorPack,    // A conversion to a quarter of the bytes.
  VectorUnpack,  // A conversion to four times the bytes.
  VectorSum,     // VectorSum and VectorReduce each fold a repeat to one value.
  VectorReduce,
  VectorBlockReduce,
  VectorGather,
  VectorBlockGather,
  VectorCompact,
  VectorSort,
  VectorTranspose,
  Matmul,
  Move,
  Scalar
};
template <>
inline constexpr auto kNames<CostClass> =
    std::array{"unary",        "binary",  "select", "multiply_add", "exp",    "divide",       "precise_divide",
               "convert",      "pack",    "unpack", "sum",          "reduce", "block_reduce", "gather",
               "block_gather", "compact", "sort",   "transpose",    "matmul", "move",         "scalar"};
inline constexpr std::size_t kVectorClassCount = index_of(CostClass::Matmul);

inline constexpr std::size_t kMaxOperands = 7;
inline constexpr std::size_t kMaxAttributes = 6;
inline constexpr std::size_t kDst = 0;

struct OpDef;
struct VectorStep;
struct Profile;

/// The values of an instruction's attributes, in the order of OpDef::attributes.
using Attributes = std::array<int32_t, kMaxAttributes>;

/// One size of an operand, such as its valid rows, with the words that name it in an error message.
struct Extent {
  constexpr Extent(int64_t number, std::string_view owner = {}, std::string_view unit = {})
      : value(number), operand(owner), what(unit) {}

  bool known() const { return value != kDynamic; }

  int64_t value;
  std::string_view operand;
  std::string_view what;
};

/// Whose rules an instruction must meet: those of ptoas for IR, or those of pto-isa for C++. The library accepts more
/// forms than ptoas does.
enum class Dialect : uint8_t { Ir, Library };

/// An op with its operands and attributes, as a front end issues it. The operands are in the order of OpDef::operands.
struct Instruction {
  const OpDef* op = nullptr;
  Arch arch = Arch::A3;
  std::array<Operand, kMaxOperands> operands;
  Attributes attributes{};
  uint8_t unknown_scalars = 0;  // A bit for each scalar operand whose value the verifier cannot know.
  Dialect dialect = Dialect::Ir;
  uint64_t control = 0;  // The core's CTRL register, which only C++ can set.
  /// A bit for each tile whose type states its valid rows, or its valid columns. The library picks its code by them.
  uint8_t static_valid_rows = 0;
  uint8_t static_valid_cols = 0;
  uint8_t k_aligned = 0;  // A bit for each tile on which C++ has called SetKAligned(true).

  /// Makes an instruction with every attribute at its default.
  static Instruction of(const OpDef& op, Arch arch, std::initializer_list<Operand> operands = {});
  /// Sets the named attribute to one of its words.
  void choose(std::string_view attribute, std::string_view choice);

  /// Notes which sides of a tile's valid shape its type states.
  void note_type(std::size_t i, bool states_rows, bool states_cols) {
    static_valid_rows |= static_cast<unsigned>(states_rows) << i;
    static_valid_cols |= static_cast<unsigned>(states_cols) << i;
  }

  const Tile& tile(std::size_t i) const { return std::get<Tile>(operands[i]); }
  const Window& window(std::size_t i) const { return std::get<Window>(operands[i]); }
  const Scalar& scalar(std::size_t i) const { return std::get<Scalar>(operands[i]); }
  bool has(std::size_t i) const { return !std::holds_alternative<std::monostate>(operands[i]); }
  bool on_a3() const { return arch == Arch::A3; }
  bool in_library() const { return dialect == Dialect::Library; }
  std::string_view name(std::size_t i) const;
  Space space(std::size_t i) const;
  DType dtype(std::size_t i) const;
  int64_t integer(std::size_t i) const { return ((unknown_scalars >> i) & 1) != 0 ? kDynamic : scalar(i).integer(); }

  Extent rows(std::size_t i) const { return {tile(i).rows, name(i), "rows"}; }
  Extent cols(std::size_t i) const { return {tile(i).cols, name(i), "columns"}; }
  Extent valid_rows(std::size_t i) const { return {tile(i).valid_rows, name(i), "valid rows"}; }
  Extent valid_cols(std::size_t i) const { return {tile(i).valid_cols, name(i), "valid columns"}; }
  Extent bytes(std::size_t i) const { return {tile(i).size_bytes(), name(i), "bytes"}; }
};

/// The synchronisation that the vendor's library builds into an op, before and after its main step. The op may also
/// touch one operand in a first step, on a pipe of its own, and write one in a last step.
struct BuiltInSync {
  /// Pairs of pipes. Each stands for a set and a wait or, if both pipes are the same, for a barrier.
  using Edges = std::vector<std::pair<Pipe, Pipe>>;

  Edges before;
  Pipe first_pipe = Pipe::S;
  std::optional<std::size_t> first_operand;  // The operand that the first step touches, if any.
  Edges between;  // Between the two steps. With none, the main step uses what the first reads.
  Edges after;
  std::optional<std::size_t> last_operand;  // An operand that the scalar unit writes in the last step.
};

/// Where a matmul or a store of an accumulator stands in a hand-over by unit flags.
enum class Phase : uint8_t { Unspecified, Partial, Final };

/// How an instruction uses its operands, and the pipe that runs it. By default each operand has the role from its
/// OperandDef, over the tile's valid region. OpDef::plan may then change that.
struct Plan {
  /// How the instruction uses one operand.
  struct Use {
    Role role = Role::None;
    Rect rect;
    Layout fold = Layout::Nd;  // How a window folds to two dimensions; see Region::of.
    bool indexed = false;      // Only the parts that OpDef::locate finds are touched.
    bool is_table = false;     // Any part of it may be read, so its size says nothing of the work.
    Operand seen_as;           // If set, it replaces the instruction's operand, or adds a hidden one.

    /// Replaces the operand by `tile`, and uses all of that tile.
    void cover(const Tile& tile) {
      seen_as = tile;
      rect = {tile.rows, tile.cols};
    }
  };

  std::array<Use, kMaxOperands> uses;
  Pipe pipe = Pipe::S;
  const BuiltInSync* built_in_sync = nullptr;
  Phase phase = Phase::Unspecified;
  uint16_t result_fractals = 0;  // See BarrierFacts.
};

/// The arguments of an op's compute function: a view for each operand that it touches, and a value for each scalar.
struct Call {
  Arch arch = Arch::A3;
  Attributes attributes{};
  std::array<View, kMaxOperands> views;
  std::array<std::optional<Scalar>, kMaxOperands> given_scalars;
  std::span<const int64_t> constants;  // See Pieces::constants.
  Space from = Space::Gm;              // The memory of the op's leading source.
  std::string* output = nullptr;       // Receives what the op prints, up to about kMaxPrintedBytes in a launch.
  static constexpr std::size_t kMaxPrintedBytes = std::size_t{16} << 20;
  std::byte garbage = kGarbage;  // For the bytes that the hardware leaves undefined.

  bool touches(std::size_t i) const { return !views[i].empty(); }
  Scalar scalar(std::size_t i) const { return given_scalars[i].value_or(Scalar{}); }
};

/// A verifier rule. It throws a Fault if the instruction breaks it, and must accept any number that is still kDynamic.
using Rule = void (*)(const Instruction&);

/// A property of an op that other parts of ptosim need to know, beyond the tiles that it reads and writes.
enum class Trait : uint8_t {
  ReadsIndices,  // What it touches, or whether it faults, depends on data.
  GivesElement,  // The one element that it reads is a value for the scalar code.
  SetsElement,   // It writes one element, with a value from the scalar code.
  DrainsPipes,   // It first waits for every pipe.
  LibraryOnly,   // C++ can call it, and the IR has no such op.
  KeepsValues,   // It picks or orders floats, and rounds none. Moves do not need this trait.
  Converts,      // It rounds only for a narrower dst, as a move out of an accumulator does.
  RoundsTwice,   // The first result may be as large as a source, and the second much smaller.
  Reduces,       // It folds rows or columns with a rounding at each step. Matmuls do not need this trait.
  Elementwise,   // It reads a position in every source of dst's shape before it writes that position in dst.
};

/// The values that some of an op's operands should hold for it to give a useful result.
struct Domain {
  /// What the values must be, or what they are used as.
  enum class Kind : uint8_t {
    Any,
    Positive,
    Divisor,
    Exponent,
    ShiftCount,
    GatherIndex,   // An index into operand 1.
    ScatterIndex,  // An index into dst. No two are equal.
    BlockOffset,   // A byte offset into operand 1.
    Descending,
    MxScale,
    FixpipeScale,
  };

  constexpr Domain() = default;
  constexpr Domain(Kind needed, std::initializer_list<std::size_t> positions) : kind(needed) {
    for (const std::size_t position : positions) operands |= 1U << position;
  }
  constexpr bool covers(std::size_t operand) const { return ((operands >> operand) & 1U) != 0; }

  Kind kind = Kind::Any;
  uint32_t operands = 0;  // A bit for each operand that the domain applies to.
};

/// The definition of one form of an op, which is one row of the op table. An op with several forms has a row for each,
/// under one name, and their operands tell them apart.
struct OpDef {
  std::string_view name;
  std::string_view summary;
  /// The outs, then the ins in their order. The op does nothing if the region of the first operand is empty.
  std::vector<OperandDef> operands;
  std::vector<AttributeDef> attributes;
  std::vector<Route> routes;
  std::array<DTypes, kNames<Arch>.size()> dtypes;          // The types that the leading source may have.
  std::array<DTypes, kNames<Arch>.size()> library_dtypes;  // Further types, which only C++ may use.
  std::vector<Rule> rules;
  /// Adjusts the default plan; null if the op needs no change. One plan serves every iteration of a loop, so a window's
  /// address in GM may affect only the address of its use, and nothing else in the plan.
  void (*plan)(const Instruction&, Plan&) = nullptr;
  void (*compute)(const Call&) = nullptr;
  CostClass cost = CostClass::Move;
  /// Lists a vector op's instructions. Null if the op is one step of class `cost`.
  std::vector<VectorStep> (*steps)(const Profile&) = nullptr;
  /// The relative error that a board may have against the accurate value. Zero for an op that is exact.
  double tolerance = 0;
  EnumSet<Trait> traits;
  Domain domain;
  RecycledVector<Rect> (*locate)(const Call&) = nullptr;  // Finds the parts that an indexed use touches.
  std::string_view note;                                  // What a user would not expect, for the manual.

  /// Returns the position of the leading source, which selects the route and the arithmetic. It is the first source
  /// without a type of its own, or else the first operand.
  std::size_t leading_source() const;
};

inline bool is_library_only(const OpDef& op) { return op.traits.contains(Trait::LibraryOnly); }

}  // namespace ptosim::isa
