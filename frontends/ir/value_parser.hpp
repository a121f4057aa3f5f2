#pragma once

#include "frontends/ir/scanner.hpp"

namespace ptosim::ir {

/// Parses what stands inside and beside ops: types, attributes and loc(...), with their aliases.
class ValueParser {
 public:
  explicit ValueParser(Scanner& scanner) : scanner_(scanner) {}

  Type type();
  /// One type, or any number in parentheses.
  std::vector<Type> type_list();
  /// The value alone, without the `: type` that it may have in a dictionary.
  Attribute attribute();
  /// Adds the entries of a dictionary, if one follows.
  void optional_dictionary(Attributes& attributes);
  LocationTag optional_location();
  /// Parses `!name = type` or `#name = attribute`.
  void alias_definition(FileSyntax& file);

 private:
  isa::DType element_type();
  Type pointer_type();
  Type view_type(Type::Kind kind);
  Type tile_type();
  void tile_field(isa::Tile& tile, const std::string& key, Position at);
  int64_t extent();
  template <typename Enum>
  Enum keyword(std::string_view what);

  Scanner& scanner_;
  std::map<std::string, Type> type_aliases_;
  std::map<std::string, std::string> attribute_aliases_;
};

}  // namespace ptosim::ir
