// The part of the IR parser that reads types and attributes.
#pragma once

#include "frontends/ir/syntax/scanner.hpp"
#include "sim/support/limits.hpp"

namespace ptosim::ir {

/// Parses what stands inside and beside ops: types, attributes and loc(...), with their aliases.
class ValueParser {
 public:
  ValueParser(Scanner& scanner, const sim::Limits& limits, bool has_llvm)
      : scanner_(scanner), limits_(limits), has_llvm_(has_llvm) {}

  Type type();
  /// Parses one type, or any number of types in parentheses.
  std::vector<Type> type_list();
  /// Parses an attribute's value, but not the `: type` that may follow it in a dictionary.
  Attribute attribute();
  Attribute type_attribute();
  /// Parses `(types) -> types` into the parameter types and the result types.
  std::vector<std::vector<Type>> function_type();
  /// Adds the entries of a dictionary, if one follows.
  void optional_dictionary(Attributes& attributes);
  LocationTag optional_location();
  /// Parses `!name = type` or `#name = attribute`.
  void alias_definition(FileSyntax& file);
  /// Charges the bytes that a short text, such as an alias, expands to, and throws above the limit on file size. This
  /// keeps a small file from taking the memory of a vast one.
  void spend(std::size_t bytes, Position at);

 private:
  Type element();
  isa::DType element_type() { return element().dtype; }
  /// Parses an element type, or one of the names that PTO has for a vector of two.
  Type element_or_pair();
  Type pointer_type();
  // These four are in register_types.cpp.
  Type vector_register_type(Type::Kind kind);
  Type mask_type(Type::Kind kind);
  int64_t lane_count();
  std::string optional_vmi_layout();

  Type llvm_pointer_type();
  Type llvm_array_type();
  isa::Space memory_space();
  /// Parses the extents in front of an element type, such as `16x?x`.
  std::vector<int64_t> extents();
  Type view_type(Type::Kind kind);
  Type builtin_shaped_type(Type::Kind kind);
  /// Parses the type of a dense constant, which no value can have, as an array.
  Type tensor_type();
  Type array_type();
  Type struct_type();
  Type multi_tile_type();
  /// Parses what follows the < of a tile type, up to the > or to a multi-buffer tile's count.
  isa::Tile tile_fields();
  void tile_field(isa::Tile& tile, const std::string& key, Position at);
  int64_t extent();
  template <typename Enum>
  Enum keyword(std::string_view what);

  Scanner& scanner_;
  sim::Limits limits_;
  bool has_llvm_;
  int64_t copied_bytes_ = 0;
  std::map<std::string, Type> type_aliases_;
  std::map<std::string, Attribute> attribute_aliases_;
  int struct_depth_ = 0;
};

}  // namespace ptosim::ir
