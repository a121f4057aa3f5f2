// The families of VMI's ops, and the helpers and rules with which they write their rows. Each family is one file with a
// namespace of its own, and holds its public ops and the legacy ops that ptoas lowers them to.
#pragma once

#include "isa/scope/vmi/row.hpp"
#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope::vmi {

// clang-format off
namespace conversions { std::vector<Row> rows(); }
namespace lanewise { std::vector<Row> rows(); }
namespace masks { std::vector<Row> rows(); }
namespace memory { std::vector<Row> rows(); }
namespace rearrangements { std::vector<Row> rows(); }
namespace reductions { std::vector<Row> rows(); }
// clang-format on

using Shape = Parameter::Shape;

constexpr Parameter vec(std::string_view name) { return {name, Shape::Vector}; }
constexpr Parameter mask(std::string_view name = "mask") { return {name, Shape::Mask}; }
constexpr Parameter index(std::string_view name) { return {name, Shape::Index}; }

inline Setting pmode() { return {"pmode", Setting::Kind::Word, {"zero", "merge"}}; }
inline Setting number(std::string_view name) { return {name, Setting::Kind::Number}; }
inline Setting num_groups() { return number("num_groups").required(); }

inline constexpr DTypes kSigned{DType::I8, DType::I16, DType::I32};
inline constexpr DTypes kUnsigned{DType::U8, DType::U16, DType::U32};
inline constexpr DTypes kNumbers = kSmallIntegers | kFloats;

constexpr DType signed_of_size(int64_t bytes) { return bytes == 1 ? DType::I8 : bytes == 2 ? DType::I16 : DType::I32; }

/// Returns how many registers ptoas needs for a value. A mask without a granularity counts as one for 32-bit lanes.
int32_t physical_parts(const Value& value);

/// Fills `lanes` lanes with the element of `size` bytes at `from`.
void repeat_lane(std::byte* to, int64_t lanes, const std::byte* from, int64_t size);

/// Reports an op with pmode = "merge" that leaves lanes inactive, and has no operand from which they could come.
void report_nothing_to_merge(const Call& call);

// ---- Checks of single values. Each throws a Fault that names the value.

void require(bool holds, const Value& value, std::string_view expected);
void require_lanes(const Value& value, int64_t lanes);
/// The value is a vector, a scalar or a pointer, and `model` is a vector.
void require_elements_of(const Value& value, const Value& model);
void require_layout_of(const Value& value, const Value& model);
/// Either both have a layout, or neither has.
void require_assigned_like(const Value& value, const Value& model);
void require_contiguous(const Value& value);
/// The vector has one lane for each group, and any layout of it says so.
void require_group_slots(const Value& value, int32_t groups);
/// The groups divide the vector, and any layout of it is not one of slots.
void require_dense_groups(const Value& value, int32_t groups);
void require_groups_divide(const Value& value, int32_t groups);
void require_mask_for(const Value& value, const Value& data);

// ---- Rules

/// All vectors have one length, element type and layout.
void same_vectors(const Binding& binding);
/// All masks have one length, granularity and layout.
void same_masks(const Binding& binding);
/// The governing mask, if there is one, has the length, the granularity and the layout of the data.
void mask_fits(const Binding& binding);
/// Each operand that is a scalar of no fixed type has the type of the data's elements.
void scalars_fit(const Binding& binding);

}  // namespace ptosim::isa::scope::vmi
