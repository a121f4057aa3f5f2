#include "isa/scope/vmi/families.hpp"

#include <algorithm>

namespace ptosim::isa::scope::vmi {

int32_t physical_parts(const Value& value) {
  const int32_t size = !value.is_mask() ? value.element_bytes() : value.granularity != 0 ? value.granularity : 4;
  return static_cast<int32_t>(ceil_div(value.lanes * size, kRegisterBytes));
}

void repeat_lane(std::byte* to, int64_t lanes, const std::byte* from, int64_t size) {
  with_bits_type(size, [&]<typename Lane>(Lane) {
    const auto element = lane_at<Lane>(from, 0);
    for (int64_t i = 0; i < lanes; ++i) set_lane(to, i, element);
  });
}

void report_nothing_to_merge(const Call& call) {
  call.unit.report(
      invalid(R"(with pmode = "merge" some lanes keep their old value, but no operand holds one; use vsel instead)"));
}

void require(bool holds, const Value& value, std::string_view expected) {
  if (!holds) throw invalid("{} is {}; expected {}", value.name, value.spelling(), expected);
}

void require_lanes(const Value& value, int64_t lanes) {
  if (value.lanes != lanes) require(false, value, fmt::format("{} lane{}", lanes, lanes == 1 ? "" : "s"));
}

void require_elements_of(const Value& value, const Value& model) {
  if (value.dtype != model.dtype || value.is_signless != model.is_signless || value.is_pair != model.is_pair)
    require(false, value, fmt::format("the elements of {}, which are {}", model.name, model.element_name()));
}

void require_layout_of(const Value& value, const Value& model) {
  if (value.layout != model.layout)
    require(false, value, fmt::format("the layout of {}, which is {}", model.name, model.spelling()));
}

void require_assigned_like(const Value& value, const Value& model) {
  if (value.layout.has_value() != model.layout.has_value())
    require(false, value, fmt::format("{} layout, like {}", model.layout ? "a" : "no", model.name));
}

void require_contiguous(const Value& value) {
  require(!value.layout || value.has_layout(LaneLayout::Kind::Contiguous), value, "a contiguous layout");
}

void require_group_slots(const Value& value, int32_t groups) {
  require_lanes(value, groups);
  require(!value.layout || value.has_layout(LaneLayout::Kind::GroupSlots), value, "a layout with num_groups");
}

void require_groups_divide(const Value& value, int32_t groups) {
  if (value.lanes % groups != 0) require(false, value, fmt::format("lanes that divide into {} groups", groups));
}

void require_dense_groups(const Value& value, int32_t groups) {
  require_groups_divide(value, groups);
  require(!value.has_layout(LaneLayout::Kind::GroupSlots), value, "a layout without num_groups");
}

void require_mask_for(const Value& value, const Value& data) {
  require_lanes(value, data.lanes);
  require_layout_of(value, data);
  if (value.granularity != 0 && value.granularity != data.element_bytes())
    require(false, value, fmt::format("the granularity b{}, as for {}", 8 * data.element_bytes(), data.name));
}

void same_vectors(const Binding& binding) {
  const Value& data = binding.data();
  for (const Value* other : binding.all(Type::Kind::Vector)) {
    require_lanes(*other, data.lanes);
    if (other->name != "indices" && other->name != "offsets") require_elements_of(*other, data);
    require_layout_of(*other, data);
  }
}

void same_masks(const Binding& binding) {
  const std::vector<const Value*> masks = binding.all(Type::Kind::Mask);
  for (const Value* other : masks) {
    const Value& first = *masks.front();
    require_lanes(*other, first.lanes);
    require(other->granularity == first.granularity, *other, fmt::format("the granularity of {}", first.name));
    require_layout_of(*other, first);
  }
}

void mask_fits(const Binding& binding) {
  if (const Value* given = binding.find("mask")) require_mask_for(*given, binding.data());
}

void scalars_fit(const Binding& binding) {
  for (const Parameter& parameter : binding.row.operands) {
    if (parameter.shape == Shape::Scalar) require_elements_of(binding[parameter.name], binding.data());
  }
}

}  // namespace ptosim::isa::scope::vmi
