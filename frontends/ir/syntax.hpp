// The parsed text of a file, before any name is resolved. The tree is the same for every op.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/operand.hpp"
#include "sim/site.hpp"

namespace ptosim::ir {

struct Position {
  int line = 0;
  int column = 0;
};

struct Type {
  enum class Kind : uint8_t { Bool, Index, Integer, Float, Pointer, TensorView, Window, Tile, Fifo };

  Kind kind = Kind::Index;
  isa::DType dtype = isa::DType::I64;  // Of the value itself, or of its elements.
  std::vector<int64_t> shape;          // Of a view or a window.
  isa::Tile tile;                      // Without an address.

  static Type of(isa::DType dtype) { return {isa::is_float(dtype) ? Kind::Float : Kind::Integer, dtype}; }
  bool is_integer() const { return kind == Kind::Bool || kind == Kind::Index || kind == Kind::Integer; }
  int bit_width() const { return kind == Kind::Bool ? 1 : 8 * isa::info_of(dtype).bytes; }
  /// Equal, except that a view's unknown extent matches any.
  bool matches(const Type& other) const;
  std::string to_string() const;
};

/// `text` is the part that carries the meaning: nd for #pto.layout<nd>, 8 for `8 : i32`, a string without its quotes.
struct Attribute {
  std::string text;
  Position position;
};
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Name {
  std::string text;
  Position position;
};

struct Use {
  std::string_view group;  // The label that the op's syntax gives it.
  Name name;
  std::optional<Type> type;  // As written beside it.
};

struct Op;

struct Region {
  std::vector<Name> arguments;
  std::vector<Op> ops;
};

/// A loc(...): the first file position that it holds, or else the alias that it refers to.
struct LocationTag {
  std::optional<sim::Location> location;
  std::string alias;
};

struct OpForm;

struct Op {
  const OpForm* form = nullptr;
  Position position;
  std::vector<Name> results;
  std::vector<Use> uses;
  Attributes attributes;
  std::vector<Type> result_types;
  std::vector<Region> regions;
  LocationTag tag;
};

struct FunctionSyntax {
  Name name;
  bool is_private = false;
  std::vector<Type> parameter_types;
  std::vector<Type> result_types;
  Attributes attributes;       // With those of the modules around it.
  std::optional<Region> body;  // Its arguments are the parameters.
};

struct FileSyntax {
  std::string path;
  std::vector<FunctionSyntax> functions;
  std::map<std::string, LocationTag, std::less<>> location_aliases;

  sim::Location locate(Position position) const { return {path, position.line, position.column}; }
  std::optional<sim::Location> resolve(const LocationTag& tag) const;
  const FunctionSyntax* find(std::string_view name) const;
};

}  // namespace ptosim::ir
