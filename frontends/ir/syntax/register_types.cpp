// The part of ValueParser that reads the types of A5's registers, and of VMI's logical vectors.
#include <fmt/format.h>

#include "frontends/ir/syntax/value_parser.hpp"
#include "isa/scope/types.hpp"
#include "isa/scope/vmi/layout.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::ir {

int64_t ValueParser::lane_count() {
  const Position at = scanner_.position();
  const int64_t lanes = scanner_.natural("a number of lanes");
  if (lanes < 1 || lanes > isa::scope::kMaxLanes)
    scanner_.fail(at, fmt::format("a vector has 1 to {} lanes, and this has {}", isa::scope::kMaxLanes, lanes));
  if (!scanner_.accept_char('x')) scanner_.fail_expected("'x'");
  return lanes;
}

std::string ValueParser::optional_vmi_layout() {
  if (!scanner_.accept(",")) return "";
  if (scanner_.peek() != '#') scanner_.fail_expected("#pto.vmi.layout");
  const Attribute given = attribute();
  try {
    return isa::scope::vmi::LaneLayout::parse(given.body).to_string();
  } catch (const isa::Fault& fault) {
    scanner_.fail(given.position, fault.what());
  }
}

Type ValueParser::vector_register_type(Type::Kind kind) {
  const Position at = scanner_.position();
  scanner_.expect("<");
  Type vector{.kind = kind, .shape = {lane_count()}};
  const Type element = element_or_pair();
  vector.is_signless = element.is_signless;
  vector.dtype = element.dtype;
  if (element.kind == Type::Kind::Vector) {
    // Ops see a pair as its bits, and `fields` tells it from those.
    vector.dtype = isa::unsigned_of_size(2 * size_of(element.dtype));
    vector.fields = {element};
  }
  if (kind == Type::Kind::VmiVReg) vector.layout = optional_vmi_layout();
  scanner_.expect(">");
  const int64_t bytes = vector.shape.front() * size_of(vector.dtype);
  if (kind == Type::Kind::VReg && bytes != isa::scope::kRegisterBytes) {
    scanner_.fail(at, fmt::format("a vector register has {} bytes, but {} has {}", isa::scope::kRegisterBytes,
                                  vector.to_string(), bytes));
  }
  if (kind == Type::Kind::VmiVReg && (size_of(vector.dtype) > 4 || vector.dtype == isa::DType::I4x2))
    scanner_.fail(at, "the elements of a VMI vector have 8, 16 or 32 bits");
  if (vector.layout.empty()) return vector;
  const auto layout = isa::scope::vmi::LaneLayout::parse(vector.layout);
  if (layout.kind == isa::scope::vmi::LaneLayout::Kind::GroupSlots && layout.factor != vector.shape.front())
    scanner_.fail(at, fmt::format("{} must have one lane for each group", vector.to_string()));
  return vector;
}

Type ValueParser::mask_type(Type::Kind kind) {
  scanner_.expect("<");
  Type mask{kind};
  const bool is_logical = kind == Type::Kind::VmiMask;
  if (is_logical) mask.shape = {lane_count()};
  const int64_t bytes = scanner_.accept("b8") ? 1 : scanner_.accept("b16") ? 2 : scanner_.accept("b32") ? 4 : 0;
  if (bytes == 0 && !(is_logical && scanner_.accept("pred")))
    scanner_.fail_expected(is_logical ? "pred, b8, b16 or b32" : "b8, b16 or b32");
  mask.dtype = isa::unsigned_of_size(is_logical ? 1 : bytes);
  if (is_logical) {
    mask.shape.push_back(bytes);
    const Position at = scanner_.position();
    mask.layout = optional_vmi_layout();
    if (bytes == 0 && !mask.layout.empty()) scanner_.fail(at, "a mask with a layout is b8, b16 or b32, and not pred");
  }
  scanner_.expect(">");
  return mask;
}

}  // namespace ptosim::ir
