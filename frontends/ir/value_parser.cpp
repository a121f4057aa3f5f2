#include "frontends/ir/value_parser.hpp"

#include <fmt/ranges.h>

#include <set>

#include "isa/fault.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

std::optional<isa::DType> dtype_named(std::string name) {
  if (name.starts_with('u') && !name.starts_with("ui")) return std::nullopt;
  if (name.starts_with("ui")) name.erase(1, 1);
  if (name.starts_with("si")) name.erase(0, 1);
  return isa::from_name<isa::DType>(name);
}

/// The last word of an attribute's body, which for `round_mode RINT` is the value.
std::string last_word(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return std::string(text.substr(text.find_last_of(kSpace) + 1));
}

}  // namespace

isa::DType ValueParser::element_type() {
  const Position at = scanner_.position();
  const std::string name =
      scanner_.peek() == '!' ? scanner_.sigil_name('!', "a type").text : scanner_.word("an element type");
  if (const auto dtype = dtype_named(name)) return *dtype;
  const auto alias = type_aliases_.find(name);
  if (alias != type_aliases_.end() && (alias->second.kind == Kind::Integer || alias->second.kind == Kind::Float)) {
    return alias->second.dtype;
  }
  scanner_.fail(at, fmt::format("the type {} is not supported here", name));
}

int64_t ValueParser::extent() {
  if (scanner_.accept("?") || scanner_.accept("-1")) return isa::kDynamic;
  return scanner_.natural("a number or '?'");
}

template <typename Enum>
Enum ValueParser::keyword(std::string_view what) {
  const Position at = scanner_.position();
  const std::string name = scanner_.word(what);
  if (const auto value = isa::from_name<Enum>(name)) return *value;
  scanner_.fail(at, fmt::format("{} is not {}; expected one of {}", name, what, fmt::join(isa::kNames<Enum>, ", ")));
}

Type ValueParser::type() {
  // ptoas leaves out the name of a pointer type where an op admits no other.
  if (scanner_.peek() == '<') return pointer_type();
  if (scanner_.accept("index")) return {Kind::Index};
  if (scanner_.accept("i1")) return {Kind::Bool};
  if (scanner_.at_word()) return Type::of(element_type());
  const Name name = scanner_.sigil_name('!', "a type");
  if (name.text == "!pto.tile_buf") return tile_type();
  if (name.text == "!pto.partition_tensor_view") return view_type(Kind::Window);
  if (name.text == "!pto.tensor_view") return view_type(Kind::TensorView);
  if (name.text == "!pto.ptr") return pointer_type();
  if (name.text == "!pto.pipe") return {Kind::Fifo};
  if (const auto alias = type_aliases_.find(name.text); alias != type_aliases_.end()) return alias->second;
  scanner_.fail(name.position, fmt::format("the type {} is unknown or not supported", name.text));
}

std::vector<Type> ValueParser::type_list() {
  if (!scanner_.accept("(")) return {type()};
  std::vector<Type> types;
  if (scanner_.accept(")")) return types;
  do {
    types.push_back(type());
  } while (scanner_.accept(","));
  scanner_.expect(")");
  return types;
}

Type ValueParser::pointer_type() {
  scanner_.expect("<");
  Type pointer{Kind::Pointer, element_type()};
  if (scanner_.accept(",")) {
    const Attribute space = attribute();
    if (space.text != "gm")
      scanner_.fail(space.position, fmt::format("a pointer into {} is not supported", space.text));
  }
  scanner_.expect(">");
  return pointer;
}

Type ValueParser::view_type(Kind kind) {
  const Position at = scanner_.position();
  Type view{kind};
  scanner_.expect("<");
  while (scanner_.at_number() || scanner_.peek() == '?') {
    view.shape.push_back(extent());
    if (!scanner_.accept_char('x')) scanner_.fail_expected("'x'");
  }
  view.dtype = element_type();
  scanner_.expect(">");
  if (view.shape.empty() || view.shape.size() > isa::kMaxRank) {
    scanner_.fail(at, fmt::format("a view has 1 to {} dimensions, found {}", isa::kMaxRank, view.shape.size()));
  }
  return view;
}

void ValueParser::tile_field(isa::Tile& tile, const std::string& key, Position at) {
  const auto at_most = [&](int64_t limit) {
    const int64_t value = scanner_.natural("a number");
    if (value > limit) scanner_.fail(at, fmt::format("{}={} is not supported", key, value));
    return value;
  };
  if (key == "loc") {
    tile.space = keyword<isa::Space>("a memory");
  } else if (key == "dtype") {
    tile.dtype = element_type();
  } else if (key == "rows" || key == "cols") {
    (key == "rows" ? tile.rows : tile.cols) = scanner_.natural("a number");
  } else if (key == "v_row" || key == "v_col") {
    (key == "v_row" ? tile.valid_rows : tile.valid_cols) = extent();
  } else if (key == "valid") {
    tile.valid_rows = extent();
    if (!scanner_.accept_char('x')) scanner_.fail_expected("'x'");
    tile.valid_cols = extent();
  } else if (key == "blayout") {
    tile.order = keyword<isa::Order>("a block layout");
  } else if (key == "slayout") {
    tile.boxing = keyword<isa::Boxing>("a fractal layout");
  } else if (key == "fractal") {
    tile.fractal_bytes = static_cast<int32_t>(at_most(std::numeric_limits<int32_t>::max()));
  } else if (key == "pad") {
    tile.pad = static_cast<isa::Pad>(at_most(isa::index_of(isa::Pad::Min)));
  } else if (key == "compact") {
    at_most(0);
  } else {
    scanner_.fail(at, fmt::format("a tile type has no field {}", key));
  }
}

// PyPTO spells out every field, from `loc=vec` on. ptoas prints `vec, 16x64xf32` and leaves out the defaults.
Type ValueParser::tile_type() {
  const Position start = scanner_.position();
  isa::Tile tile;
  scanner_.expect("<");
  const bool spelled_out = scanner_.looking_at("loc");
  if (!spelled_out) {
    tile.space = keyword<isa::Space>("a memory");
    scanner_.expect(",");
    for (int64_t* side : {&tile.rows, &tile.cols}) {
      *side = scanner_.natural("the tile's rows and columns");
      if (!scanner_.accept_char('x')) scanner_.fail_expected("'x'");
    }
    tile.dtype = element_type();
  }
  std::set<std::string> seen;
  while ((spelled_out && seen.empty()) || scanner_.accept(",")) {
    const Position at = scanner_.position();
    const std::string key = scanner_.word("a field of the tile type");
    if (!seen.insert(key).second) scanner_.fail(at, fmt::format("{} is given twice", key));
    scanner_.expect("=");
    tile_field(tile, key, at);
  }
  scanner_.expect(">");
  if (spelled_out && !seen.contains("dtype")) scanner_.fail(start, "the tile type has no dtype");
  if (!seen.contains("valid") && !seen.contains("v_row")) tile.valid_rows = tile.rows;
  if (!seen.contains("valid") && !seen.contains("v_col")) tile.valid_cols = tile.cols;
  try {
    isa::verify_shape(tile);
  } catch (const isa::Fault& fault) {
    scanner_.fail(start, fault.what());
  }
  return {.kind = Kind::Tile, .dtype = tile.dtype, .tile = tile};
}

Attribute ValueParser::attribute() {
  Attribute result{.position = scanner_.position()};
  const char first = scanner_.peek();
  if (first == '"') {
    result.text = scanner_.string_literal();
  } else if (first == '@') {
    result.text = scanner_.sigil_name('@', "a symbol").text.substr(1);
  } else if (first == '[' || first == '{') {
    result.text = scanner_.bracketed();
  } else if (scanner_.at_number()) {
    result.text = scanner_.number();
  } else {
    if (first == '#' || first == '!') {
      result.text = scanner_.sigil_name(first, "an attribute").text;
    } else if (first != '<') {
      result.text = scanner_.word("an attribute");
    }
    if (scanner_.peek() == '<') {
      result.text = last_word(scanner_.bracketed());
    } else if (const auto alias = attribute_aliases_.find(result.text); alias != attribute_aliases_.end()) {
      result.text = alias->second;
    }
  }
  return result;
}

void ValueParser::optional_dictionary(Attributes& attributes) {
  if (!scanner_.accept("{") || scanner_.accept("}")) return;
  do {
    Attribute value{.position = scanner_.position()};
    const Position at = value.position;
    const std::string key = scanner_.peek() == '"' ? scanner_.string_literal() : scanner_.word("an attribute's name");
    if (scanner_.accept("=")) {
      value = attribute();
      if (scanner_.accept(":")) type();
    }
    if (!attributes.emplace(key, value).second) scanner_.fail(at, fmt::format("{} is given twice", key));
  } while (scanner_.accept(","));
  scanner_.expect("}");
}

// Names, call sites and fusions wrap the positions inside a loc(...); the first position is the innermost.
LocationTag ValueParser::optional_location() {
  LocationTag tag;
  if (!scanner_.accept("loc")) return tag;
  scanner_.expect("(");
  for (int depth = 1; depth > 0;) {
    if (scanner_.accept("(") || scanner_.accept("[")) {
      ++depth;
    } else if (scanner_.accept(")") || scanner_.accept("]")) {
      --depth;
    } else if (scanner_.peek() == '"') {
      sim::Location location{scanner_.string_literal()};
      if (!scanner_.accept(":")) continue;
      location.line = static_cast<int>(scanner_.natural("a line number"));
      if (scanner_.accept(":")) location.column = static_cast<int>(scanner_.natural("a column number"));
      if (!tag.location && tag.alias.empty()) tag.location = location;
    } else if (scanner_.peek() == '#') {
      const Name alias = scanner_.sigil_name('#', "an alias");
      if (!tag.location && tag.alias.empty()) tag.alias = alias.text;
    } else if (scanner_.peek() == '<') {
      scanner_.bracketed();
    } else if (scanner_.at_number()) {
      scanner_.natural("a line or column number");
    } else if (!scanner_.accept(",") && !scanner_.accept(":")) {
      scanner_.word("a location");
    }
  }
  return tag;
}

void ValueParser::alias_definition(FileSyntax& file) {
  const char sigil = scanner_.peek();
  const Name name = scanner_.sigil_name(sigil, "an alias");
  scanner_.expect("=");
  bool is_new = false;
  if (sigil == '!') {
    is_new = type_aliases_.emplace(name.text, type()).second;
  } else if (scanner_.looking_at("loc")) {
    is_new = file.location_aliases.emplace(name.text, optional_location()).second;
  } else {
    is_new = attribute_aliases_.emplace(name.text, attribute().text).second;
    if (scanner_.accept(":")) type();
  }
  if (!is_new) scanner_.fail(name.position, fmt::format("{} is defined twice", name.text));
}

}  // namespace ptosim::ir
