// The parsed text of a file, before any name is resolved. The tree is the same for every op.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/types/operand.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::ir {

struct Position {
  int line = 0;
  int column = 0;
};

struct Type {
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
    LlvmPointer,  // Its shape is its address space.
    LlvmArray,
  };

  Kind kind = Kind::Index;
  isa::DType dtype = isa::DType::I64;  // Of the value itself, or of its elements.
  std::vector<int64_t> shape;  // A multi-buffer tile's count; a struct's number of scalars, and of all its parts.
  isa::Tile tile;              // Without an address.
  isa::Space space = isa::Space::Gm;  // Of a pointer or a memref.
  std::vector<Type> fields;           // Of a struct, or the element of an array.

  static Type of(isa::DType dtype) { return {isa::is_float(dtype) ? Kind::Float : Kind::Integer, dtype}; }
  static Type of(const isa::Tile& tile) { return {.kind = Kind::Tile, .dtype = tile.dtype, .tile = tile}; }
  bool is_integer() const { return kind == Kind::Bool || kind == Kind::Index || kind == Kind::Integer; }
  /// As a parameter of a kernel.
  bool is_buffer() const { return (kind == Kind::Pointer || kind == Kind::MemRef) && space == isa::Space::Gm; }
  int bit_width() const { return kind == Kind::Bool ? 1 : 8 * isa::info_of(dtype).bytes; }
  /// Equal, except that a view's unknown extent matches any.
  bool matches(const Type& other) const;
  std::string to_string() const;
};

/// `text` is the part that carries the meaning: nd for #pto.layout<nd>, 8 for `8 : i32`, a string without its quotes.
struct Attribute {
  std::string text;
  Position position;
  std::string body;                          // All that stands in its brackets, for a list or a record.
  std::vector<std::vector<Type>> signature;  // A function type's parameters and results, or else one type alone.
};
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Name {
  std::string text;
  Position position;
};

inline constexpr std::string_view kSuccessorGroup = "successor";

struct Use {
  std::string_view group;  // The label that the op's syntax gives it.
  Name name;
  std::optional<Type> type;   // As written beside it.
  std::size_t successor = 0;  // In the group kSuccessorGroup, the one that it is passed to.
};

struct Op;

struct Block {
  Name label;
  std::vector<Name> arguments;
  std::vector<Type> argument_types;  // Empty where the op's syntax implies them.
  std::vector<Op> ops;
};

/// Never empty. It starts at its first block.
using Region = std::vector<Block>;

/// A loc(...): the first file position that it holds, or else the alias that it refers to.
struct LocationTag {
  std::optional<sim::Location> location;
  std::string alias;
};

/// Bytes of the file.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct OpForm;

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

struct FunctionSyntax {
  Name name;
  int module = 0;  // The modules of a file are numbered as they open. The file itself is 0.
  bool is_private = false;
  std::vector<Type> parameter_types;
  std::vector<Type> result_types;
  Attributes attributes;       // With those of the modules around it.
  std::optional<Region> body;  // Its arguments are the parameters.
};

struct FileSyntax {
  std::string path;
  std::vector<FunctionSyntax> functions;
  std::vector<Op> globals;  // Each is an llvm.mlir.global.
  std::map<std::pair<int, std::string>, std::size_t> globals_by_module_and_name;
  std::map<std::string, LocationTag, std::less<>> location_aliases;
  std::map<std::pair<int, std::string>, std::size_t> by_module_and_name;  // These two give positions in `functions`.
  std::map<std::string, std::optional<std::size_t>, std::less<>> by_public_name;  // Absent if several have the name.

  void index_public_names();
  sim::Location locate(Position position) const { return {path, position.line, position.column}; }
  std::optional<sim::Location> resolve(const LocationTag& tag) const;
  /// The function with a body that `name` stands for in `from`: its own module's, or else the only public one.
  const FunctionSyntax* find(std::string_view name, const FunctionSyntax& from) const;
  const FunctionSyntax* find_in_module(std::string_view name, int module) const;
};

}  // namespace ptosim::ir
