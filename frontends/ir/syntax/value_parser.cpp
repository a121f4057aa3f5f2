#include "frontends/ir/syntax/value_parser.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "isa/support/fault.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

constexpr int64_t kMaxLocalElements = 1 << 20;
constexpr std::size_t kMaxDimensions = 64;
// The positions, in a struct's Type::shape, of its number of scalars and of its number of fields at all depths.
constexpr std::size_t kScalars = 0;
constexpr std::size_t kAllParts = 1;

std::optional<isa::DType> dtype_named(std::string name) {
  if (name.starts_with("!pto.")) name.erase(0, 5);
  if (name == "i4") return isa::DType::I4x2;
  if (name.starts_with('u') && !name.starts_with("ui")) return std::nullopt;
  if (name.starts_with("ui")) name.erase(1, 1);
  if (name.starts_with("si")) name.erase(0, 1);
  return isa::from_name<isa::DType>(name);
}

/// Returns the last word of an attribute's body, which for `round_mode RINT` is the value.
std::string last_word(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return std::string(text.substr(text.find_last_of(kSpace) + 1));
}

}  // namespace

Type ValueParser::element() {
  const Position at = scanner_.position();
  const std::string name =
      scanner_.peek() == '!' ? scanner_.sigil_name('!', "a type").text : scanner_.word("an element type");
  if (const auto dtype = dtype_named(name)) {
    Type named = Type::of(*dtype);
    named.is_signless = name.starts_with('i');
    return named;
  }
  const auto alias = type_aliases_.find(name);
  if (alias != type_aliases_.end() && (alias->second.kind == Kind::Integer || alias->second.kind == Kind::Float)) {
    return alias->second;
  }
  scanner_.fail(at, fmt::format("{} is not a supported element type", name));
}

Type ValueParser::element_or_pair() {
  if (scanner_.accept("!pto.hif8x2")) return {Kind::Vector, isa::DType::HiF8, {2}};
  if (scanner_.accept("!pto.bf16x2")) return {Kind::Vector, isa::DType::BF16, {2}};
  return element();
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

isa::Space ValueParser::memory_space() {
  using enum isa::Space;
  constexpr std::array<std::pair<std::string_view, isa::Space>, 7> kOtherNames{
      {{"ub", Vec}, {"l1", Mat}, {"l0a", Left}, {"l0b", Right}, {"l0c", Acc}, {"bt", Bias}, {"fb", Scaling}}};
  // Refuse a function type here: it could hold another pointer type, and so recurse without end.
  if (scanner_.peek() == '(') scanner_.fail_expected("a memory");
  const Attribute name = attribute();
  for (const auto& [other, space] : kOtherNames) {
    if (name.text == other) return space;
  }
  const auto space = isa::from_name<isa::Space>(name.text);
  if (space && space <= Scaling) return *space;
  scanner_.fail(name.position,
                fmt::format("{} is not a memory; expected one of {}", name.text,
                            fmt::join(std::span(isa::kNames<isa::Space>).first(isa::index_of(Scaling) + 1), ", ")));
}

Type ValueParser::type() {
  // MLIR leaves out the name of a pointer type where an op admits no other.
  if (scanner_.peek() == '<') return has_llvm_ ? llvm_pointer_type() : pointer_type();
  if (scanner_.accept("!llvm.ptr")) return llvm_pointer_type();
  if (has_llvm_ && scanner_.accept("!llvm.array")) return llvm_array_type();
  if (scanner_.accept("index")) return {Kind::Index};
  if (scanner_.accept("i1")) return {Kind::Bool};
  if (scanner_.accept("memref")) return builtin_shaped_type(Kind::MemRef);
  if (scanner_.accept("vector")) return builtin_shaped_type(Kind::Vector);
  if (scanner_.at_word() || scanner_.looking_at("!pto.hif8x2") || scanner_.looking_at("!pto.bf16x2"))
    return element_or_pair();
  const Name name = scanner_.sigil_name('!', "a type");
  if (name.text == "!pto.tile_buf") {
    scanner_.expect("<");
    const isa::Tile tile = tile_fields();
    scanner_.expect(">");
    return Type::of(tile);
  }
  if (name.text == "!pto.partition_tensor_view") return view_type(Kind::Window);
  if (name.text == "!pto.tensor_view") return view_type(Kind::TensorView);
  if (name.text == "!pto.ptr") return pointer_type();
  if (name.text == "!pto.vreg") return vector_register_type(Kind::VReg);
  if (name.text == "!pto.vmi.vreg") return vector_register_type(Kind::VmiVReg);
  if (name.text == "!pto.mask") return mask_type(Kind::Mask);
  if (name.text == "!pto.vmi.mask") return mask_type(Kind::VmiMask);
  if (name.text == "!pto.multi_tile_buf") return multi_tile_type();
  if (name.text == "!pto.local_array") return array_type();
  if (name.text == "!pto.struct") return struct_type();
  if (name.text == "!pto.eventid_array") {
    scanner_.expect("<");
    const int64_t size = scanner_.natural("a number of ids");
    if (size < 1 || size > kMaxLocalElements)
      scanner_.fail(name.position, fmt::format("an array has 1 to {} elements", kMaxLocalElements));
    scanner_.expect(">");
    return {.kind = Kind::EventArray, .shape = {size}, .fields = {Type{Kind::Index}}};
  }
  for (const Kind kind : {Kind::Align, Kind::Fifo, Kind::AsyncSession, Kind::AsyncEvent, Kind::PrefetchContext}) {
    if (name.text == Type{kind}.to_string()) return {kind};
  }
  if (const auto alias = type_aliases_.find(name.text); alias != type_aliases_.end()) {
    if (alias->second.kind == Kind::Struct) spend(alias->second.shape[kAllParts] * sizeof(Type), name.position);
    return alias->second;
  }
  if (const auto dtype = dtype_named(name.text)) return Type::of(*dtype);
  scanner_.fail(name.position, fmt::format("the type {} is unknown or not supported", name.text));
}

std::vector<std::vector<Type>> ValueParser::function_type() {
  if (scanner_.peek() != '(') scanner_.fail_expected("'('");
  std::vector<Type> parameters = type_list();
  scanner_.expect("->");
  return {std::move(parameters), type_list()};
}

std::vector<Type> ValueParser::type_list() {
  if (!scanner_.accept("(")) return {type()};
  std::vector<Type> types;
  if (scanner_.accept(")")) return types;
  do {
    types.push_back(type());
    Attributes hints;
    if (has_llvm_) optional_dictionary(hints);
  } while (scanner_.accept(","));
  scanner_.expect(")");
  return types;
}

Type ValueParser::pointer_type() {
  scanner_.expect("<");
  if (scanner_.looking_at("loc")) scanner_.fail(scanner_.position(), "a tile type starts with !pto.tile_buf");
  Type pointer = scanner_.accept("vector") ? builtin_shaped_type(Kind::Vector) : element_or_pair();
  if (pointer.kind == Kind::Vector && (pointer.shape.size() != 1 || pointer.shape[0] < 1 || pointer.shape[0] > 256))
    scanner_.fail(scanner_.position(), "a pointer's vector has one dimension of 1 to 256 elements");
  pointer.kind = Kind::Pointer;
  if (scanner_.accept(",")) pointer.space = memory_space();
  scanner_.expect(">");
  return pointer;
}

Type ValueParser::llvm_pointer_type() {
  Type pointer{.kind = Kind::LlvmPointer, .shape = {0}};
  if (!scanner_.accept("<")) return pointer;
  pointer.shape = {scanner_.natural("an address space")};
  scanner_.expect(">");
  return pointer;
}

Type ValueParser::llvm_array_type() {
  const Position at = scanner_.position();
  Type array{Kind::LlvmArray};
  do {
    scanner_.expect("<");
    if (array.shape.size() == kMaxDimensions)
      scanner_.fail(at, fmt::format("a type has at most {} dimensions", kMaxDimensions));
    array.shape.push_back(scanner_.natural("a number of elements"));
    if (!scanner_.accept_char('x')) scanner_.fail_expected("'x'");
  } while (scanner_.accept("array") || scanner_.accept("!llvm.array"));
  array.dtype = element_type();
  for (std::size_t i = 0; i < array.shape.size(); ++i) scanner_.expect(">");
  return array;
}

std::vector<int64_t> ValueParser::extents() {
  std::vector<int64_t> shape;
  while (scanner_.at_number() || scanner_.peek() == '?') {
    if (shape.size() == kMaxDimensions)
      scanner_.fail(scanner_.position(), fmt::format("a type has at most {} dimensions", kMaxDimensions));
    shape.push_back(extent());
    if (!scanner_.accept_char('x')) scanner_.fail_expected("'x'");
  }
  return shape;
}

Type ValueParser::view_type(Kind kind) {
  const Position at = scanner_.position();
  scanner_.expect("<");
  Type view{.kind = kind, .shape = extents()};
  view.dtype = element_type();
  scanner_.expect(">");
  if (view.shape.empty() || view.shape.size() > isa::kMaxRank) {
    scanner_.fail(at, fmt::format("a view has 1 to {} dimensions, found {}", isa::kMaxRank, view.shape.size()));
  }
  return view;
}

Type ValueParser::builtin_shaped_type(Kind kind) {
  scanner_.expect("<");
  std::vector<int64_t> shape = extents();
  if (kind == Kind::Vector && std::ranges::count(shape, isa::kDynamic) > 0)
    scanner_.fail(scanner_.position(), "a vector has a fixed number of elements");
  Type shaped = element();
  shaped.kind = kind;
  shaped.shape = std::move(shape);
  bool has_space = kind == Kind::MemRef && scanner_.accept(",");
  if (has_space && scanner_.looking_at("strided")) {
    shaped.layout = attribute().body;
    std::erase_if(shaped.layout, [](unsigned char c) { return std::isspace(c) != 0; });
    has_space = scanner_.accept(",");
  }
  if (has_space) shaped.space = memory_space();
  scanner_.expect(">");
  return shaped;
}

Type ValueParser::tensor_type() {
  scanner_.expect("<");
  Type tensor{.kind = Kind::Array, .shape = extents()};
  tensor.fields = {scanner_.accept("i1") ? Type{Kind::Bool} : element()};
  scanner_.expect(">");
  return tensor;
}

Type ValueParser::array_type() {
  const Position at = scanner_.position();
  scanner_.expect("<");
  Type array{.kind = Kind::Array, .shape = extents()};
  array.fields = {scanner_.accept("i1") ? Type{Kind::Bool} : Type::of(element_type())};
  array.dtype = array.fields.front().dtype;
  scanner_.expect(">");
  int64_t count = array.shape.empty() ? 0 : 1;
  for (const int64_t side : array.shape)
    count = std::min(count * std::clamp<int64_t>(side, 0, kMaxLocalElements + 1), kMaxLocalElements + 1);
  if (count < 1 || count > kMaxLocalElements)
    scanner_.fail(at, fmt::format("an array has a static shape of 1 to {} elements", kMaxLocalElements));
  return array;
}

Type ValueParser::struct_type() {
  // Aliases can double a struct at each step, so its size is bounded as well as its depth.
  constexpr int64_t kMaxParts = 4096;
  constexpr int kMaxNesting = 200;
  const Position start = scanner_.position();
  if (++struct_depth_ > kMaxNesting) scanner_.fail(start, fmt::format("structs nest more than {} deep", kMaxNesting));
  scanner_.expect("<");
  Type record{.kind = Kind::Struct, .shape = {0, 0}};
  do {
    const Position at = scanner_.position();
    const Type& field = record.fields.emplace_back(type());
    const bool is_number = (field.kind == Kind::Integer || field.kind == Kind::Float) && !is_low_precision(field.dtype);
    if (!is_number && field.kind != Kind::Struct) {
      scanner_.fail(at,
                    fmt::format("a struct's field is an integer of 8 to 64 bits, a float or a struct, but this is {}",
                                field.to_string()));
    }
    record.shape[kScalars] += is_number ? 1 : field.shape[kScalars];
    record.shape[kAllParts] += is_number ? 1 : field.shape[kAllParts] + 1;
    if (record.shape[kAllParts] > kMaxParts)
      scanner_.fail(start, fmt::format("a struct has at most {} fields, with those of its parts", kMaxParts));
  } while (scanner_.accept(","));
  scanner_.expect(">");
  --struct_depth_;
  return record;
}

Type ValueParser::multi_tile_type() {
  constexpr int64_t kMaxCount = 16;
  scanner_.expect("<");
  const Position start = scanner_.position();
  if (scanner_.looking_at("!pto.multi_tile_buf")) scanner_.fail_expected("a tile type");
  Type multi = scanner_.peek() == '!' ? type() : Type::of(tile_fields());
  if (multi.kind != Kind::Tile) scanner_.fail(start, fmt::format("expected a tile type, found {}", multi.to_string()));
  scanner_.accept(",");
  scanner_.expect("count");
  scanner_.expect("=");
  const Position at = scanner_.position();
  multi.kind = Kind::MultiTile;
  multi.shape = {scanner_.natural("a number of buffers")};
  if (multi.shape[0] < 2 || multi.shape[0] > kMaxCount)
    scanner_.fail(at, fmt::format("count is {}; expected 2 to {}", multi.shape[0], kMaxCount));
  scanner_.expect(">");
  return multi;
}

void ValueParser::tile_field(isa::Tile& tile, const std::string& key, Position at) {
  const auto at_most = [&](int64_t limit) {
    const int64_t value = scanner_.natural("a number");
    if (value > limit) scanner_.fail(at, fmt::format("{}={} is not supported", key, value));
    return value;
  };
  if (key == "loc") {
    tile.space = memory_space();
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
    tile.compact = static_cast<isa::Compact>(at_most(isa::index_of(isa::Compact::RowPlusOne)));
  } else {
    scanner_.fail(at, fmt::format("a tile type has no field {}", key));
  }
}

// PyPTO spells out every field, from `loc=vec` on. ptoas prints `vec, 16x64xf32` and leaves out the defaults.
isa::Tile ValueParser::tile_fields() {
  constexpr std::array<std::string_view, 6> kFirstFields{"loc", "dtype", "rows", "cols", "v_row", "v_col"};
  const Position start = scanner_.position();
  isa::Tile tile;
  const bool spelled_out = scanner_.looking_at("loc");
  if (!spelled_out) {
    tile.space = memory_space();
    scanner_.expect(",");
    for (int64_t* side : {&tile.rows, &tile.cols}) {
      *side = scanner_.natural("the tile's rows and columns");
      if (!scanner_.accept_char('x')) scanner_.fail_expected("'x'");
    }
    tile.dtype = element_type();
  }
  std::set<std::string> seen;
  while ((spelled_out && seen.empty()) || (scanner_.accept(",") && !scanner_.looking_at("count"))) {
    const Position at = scanner_.position();
    const std::string key = scanner_.word("a field of the tile type");
    if (seen.contains(key)) scanner_.fail(at, fmt::format("{} is given twice", key));
    // ptoas accepts the first fields in one order only.
    if (const auto* fixed = std::ranges::find(kFirstFields, key);
        spelled_out && fixed != kFirstFields.end() && std::ranges::any_of(seen, [&](const std::string& earlier) {
          return std::find(kFirstFields.begin(), fixed, earlier) == fixed;
        })) {
      scanner_.fail(at,
                    fmt::format("{} comes too late; a tile type starts with {}", key, fmt::join(kFirstFields, ", ")));
    }
    seen.insert(key);
    scanner_.expect("=");
    tile_field(tile, key, at);
  }
  if (spelled_out && !seen.contains("dtype")) scanner_.fail(start, "the tile type has no dtype");
  if (!seen.contains("valid") && !seen.contains("v_row")) tile.valid_rows = tile.rows;
  if (!seen.contains("valid") && !seen.contains("v_col")) tile.valid_cols = tile.cols;
  if (tile.space == isa::Space::Scaling && tile.dtype == isa::DType::F8E8M0) {
    if (tile.layout() == isa::Layout::Zz) tile.space = isa::Space::LeftScale;
    if (tile.layout() == isa::Layout::Nn) tile.space = isa::Space::RightScale;
  }
  try {
    isa::verify_shape(tile);
  } catch (const isa::Fault& fault) {
    scanner_.fail(start, fault.what());
  }
  return tile;
}

Attribute ValueParser::attribute() {
  Attribute result{.position = scanner_.position()};
  const char first = scanner_.peek();
  if (first == '"') {
    result.text = scanner_.string_literal();
  } else if (first == '@') {
    result.text = scanner_.sigil_name('@', "a symbol").text.substr(1);
  } else if (first == '[' || first == '{') {
    result.body = result.text = scanner_.bracketed();
  } else if (first == '(') {
    result.signature = function_type();
  } else if (scanner_.at_number()) {
    result.text = scanner_.number();
  } else {
    if (first == '#' || first == '!') {
      result.text = scanner_.sigil_name(first, "an attribute").text;
    } else if (first != '<') {
      result.text = scanner_.word("an attribute");
    }
    if (scanner_.peek() == '<') {
      result.body = scanner_.bracketed();
      result.text = last_word(result.body);
    } else if (const auto alias = attribute_aliases_.find(result.text); alias != attribute_aliases_.end()) {
      spend(alias->second.text.size() + alias->second.body.size(), result.position);
      result.text = alias->second.text;
      result.body = alias->second.body;
    }
  }
  return result;
}

Attribute ValueParser::type_attribute() { return {.position = scanner_.position(), .signature = {{type()}}}; }

void ValueParser::optional_dictionary(Attributes& attributes) {
  if (!scanner_.accept("{") || scanner_.accept("}")) return;
  do {
    Attribute value{.position = scanner_.position()};
    const Position at = value.position;
    const std::string key = scanner_.peek() == '"' ? scanner_.string_literal() : scanner_.word("an attribute's name");
    if (key == "elem_type" || (has_llvm_ && (key == "global_type" || key == "value_type"))) {
      scanner_.expect("=");
      value = type_attribute();
    } else if (scanner_.accept("=")) {
      value = attribute();
      const bool has_type = scanner_.accept(":");
      if (has_type && scanner_.accept("tensor")) {
        value.signature = {{tensor_type()}};
      } else if (has_type) {
        type();
      }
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

void ValueParser::spend(std::size_t bytes, Position at) {
  if ((copied_bytes_ += static_cast<int64_t>(bytes)) <= std::max(limits_.file_bytes, sim::Limits().file_bytes)) return;
  scanner_.fail(at, fmt::format("what aliases, modules and counts of results stand for makes the file too large; {}",
                                how_to_raise(limits_, &sim::Limits::file_bytes)));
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
    is_new = attribute_aliases_.emplace(name.text, attribute()).second;
    if (scanner_.accept(":")) type();
  }
  if (!is_new) scanner_.fail(name.position, fmt::format("{} is defined twice", name.text));
}

}  // namespace ptosim::ir
