// The syntax tree of an IR file, before any name is resolved. All ops share one node type.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/types/operand.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::ir {

/// A line and a column in the file, both counted from 1.
struct Position {
  int line = 0;
  int column = 0;
};

/// The type of an IR value. Which of the members apply depends on `kind`.
struct Type {
  /// The families of types. A Window is a !pto.partition_tensor_view, and a Fifo is a !pto.pipe.
  enum class Kind : uint8_t {
    Bool,
    Index,
    Integer,
    Float,
    Pointer,
    TensorView,
    Window,
    Tile,
    Fifo,
    MultiTile,
    Array,
    EventArray,
    Struct,
    MemRef,
    Vector,
    AsyncSession,
    AsyncEvent,
    PrefetchContext,
    LlvmPointer,  // `shape` holds its address space.
    LlvmArray,
    VReg,  // `shape` holds its number of lanes.
    Mask,  // `dtype` is an unsigned type of the size of its lanes.
    Align,
    VmiVReg,  // `shape` holds its number of lanes.
    VmiMask,  // `shape` holds its number of lanes, and then their size in bytes, which is 0 for `pred`.
  };

  Kind kind = Kind::Index;
  isa::DType dtype = isa::DType::I64;  // The type of a scalar, or of the elements of any other value.
  /// The extents. A multi-buffer tile keeps its number of buffers here. A struct keeps its number of scalars, and then
  /// the number of its fields at all depths.
  std::vector<int64_t> shape;
  isa::Tile tile;                     // A tile's description, without an address.
  isa::Space space = isa::Space::Gm;  // The memory that a pointer or a memref points into.
  std::vector<Type> fields;           // A struct's field types, an array's element type, or a register's pair.
  std::string layout;                 // What stands inside a VMI type's #pto.vmi.layout<>, or a memref's strided<>.
  bool is_signless = false;           // The integers are spelt i32 and the like, and not si32.

  static Type of(isa::DType dtype) { return {isa::is_float(dtype) ? Kind::Float : Kind::Integer, dtype}; }
  static Type of(const isa::Tile& tile) { return {.kind = Kind::Tile, .dtype = tile.dtype, .tile = tile}; }
  bool is_integer() const { return kind == Kind::Bool || kind == Kind::Index || kind == Kind::Integer; }
  /// Returns whether a value of this type lives in a vector scope.
  bool is_register() const { return kind >= Kind::VReg && kind <= Kind::VmiMask; }
  /// Returns whether a kernel parameter of this type is a buffer in GM.
  bool is_buffer() const { return (kind == Kind::Pointer || kind == Kind::MemRef) && space == isa::Space::Gm; }
  int bit_width() const { return kind == Kind::Bool ? 1 : 8 * isa::info_of(dtype).bytes; }
  /// Returns whether the types are equal, except that a view's unknown extent matches any extent.
  bool matches(const Type& other) const;
  std::string to_string() const;
};

/// The value of an attribute. `text` is the part that carries the meaning: nd for #pto.layout<nd>, 8 for `8 : i32`, or
/// a string without its quotes.
struct Attribute {
  std::string text;
  Position position;
  std::string body;                          // The text inside the brackets of a list or a record.
  std::vector<std::vector<Type>> signature;  // A function type's parameters and results, or else one type alone.
};
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// An identifier, and where it is written.
struct Name {
  std::string text;
  Position position;
};

/// The group of the operands that a branch passes to its successor blocks.
inline constexpr std::string_view kSuccessorGroup = "successor";

/// One operand of an op, as it is written.
struct Use {
  std::string_view group;  // The operand's role, as OpForm::syntax labels it.
  Name name;
  std::optional<Type> type;   // The type that the op states for it, if any.
  std::size_t successor = 0;  // In kSuccessorGroup, the index of the successor that receives it.
};

struct Op;

/// An MLIR basic block: a label, its arguments and a sequence of ops.
struct Block {
  Name label;
  std::vector<Name> arguments;
  std::vector<Type> argument_types;  // Empty where the op's syntax implies them.
  std::vector<Op> ops;
};

/// An MLIR region, which has at least one block. Execution starts at the first.
using Region = std::vector<Block>;

/// A loc(...): the first file position that it holds, or else the alias that it refers to.
struct LocationTag {
  std::optional<sim::Location> location;
  std::string alias;
};

/// A range of byte offsets in the file.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct OpForm;

/// One op as it is written, in custom syntax or in generic form.
struct Op {
  const OpForm* form = nullptr;
  Position position;
  Span span;
  std::vector<Name> results;
  std::vector<Use> uses;
  Attributes attributes;
  std::vector<Type> result_types;
  std::vector<Region> regions;
  std::vector<Name> successors;
  bool is_generic = false;
  LocationTag tag;
};

/// One function as it is written. A declaration has no body.
struct FunctionSyntax {
  Name name;
  int module = 0;  // The modules of a file are numbered as they open. The file itself is 0.
  bool is_private = false;
  std::vector<Type> parameter_types;
  std::vector<Type> result_types;
  Attributes attributes;       // Includes the attributes of the enclosing modules.
  std::optional<Region> body;  // The arguments of its first block are the parameters.
};

/// A parsed file: its functions, its globals, and the indexes that look them up by name.
struct FileSyntax {
  std::string path;
  std::vector<FunctionSyntax> functions;
  std::vector<Op> globals;  // Each is an llvm.mlir.global.
  std::map<std::pair<int, std::string>, std::size_t> globals_by_module_and_name;
  std::map<std::string, LocationTag, std::less<>> location_aliases;
  std::map<std::pair<int, std::string>, std::size_t> by_module_and_name;  // Positions in `functions`.
  /// The position in `functions` of the public function with each name, or nothing if several have that name.
  std::map<std::string, std::optional<std::size_t>, std::less<>> by_public_name;

  void index_public_names();
  sim::Location locate(Position position) const { return {path, position.line, position.column}; }
  std::optional<sim::Location> resolve(const LocationTag& tag) const;
  /// Returns the function with a body that `name` refers to inside `from`: the one in the same module, or else the only
  /// public one with that name.
  const FunctionSyntax* find(std::string_view name, const FunctionSyntax& from) const;
  const FunctionSyntax* find_in_module(std::string_view name, int module) const;
};

}  // namespace ptosim::ir
