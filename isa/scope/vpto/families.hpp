// The families of A5's register ops, and the helpers with which they write their rows. Each family is one file with a
// namespace of its own.
#pragma once

#include "isa/scope/arithmetic.hpp"
#include "isa/scope/row.hpp"
#include "isa/scope/unit.hpp"
#include "isa/scope/vpto/table.hpp"

namespace ptosim::isa::scope {

// clang-format off
namespace aligned { std::vector<Row> rows(); }
namespace conversions { std::vector<Row> rows(); }
namespace indexed { std::vector<Row> rows(); }
namespace lanewise { std::vector<Row> rows(); }
namespace library_only { std::vector<Row> rows(); }
namespace predicates { std::vector<Row> rows(); }
namespace rearrangements { std::vector<Row> rows(); }
namespace reductions { std::vector<Row> rows(); }
namespace unaligned { std::vector<Row> rows(); }
// clang-format on

using Shape = Parameter::Shape;

constexpr Parameter vec(std::string_view name) { return {name, Shape::Vector}; }
constexpr Parameter any_vec(std::string_view name) { return {name, Shape::AnyVector}; }
constexpr Parameter mask(std::string_view name = "mask") { return {name, Shape::Mask}; }
constexpr Parameter any_mask(std::string_view name = "mask") { return {name, Shape::AnyMask}; }
constexpr Parameter align(std::string_view name) { return {name, Shape::Align}; }
constexpr Parameter pointer(std::string_view name) { return {name, Shape::Pointer}; }
constexpr Parameter value(std::string_view name = "scalar") { return {name, Shape::Value}; }
constexpr Parameter integer(std::string_view name, DType dtype) { return {name, Shape::Integer, dtype}; }
constexpr Parameter index(std::string_view name) { return {name, Shape::Index}; }
/// The optional last result of an op that can move its pointer on.
inline constexpr Parameter kUpdatedBase = pointer("updated_base").optional();

inline constexpr DTypes kSmallIntegers{DType::I8, DType::U8, DType::I16, DType::U16, DType::I32, DType::U32};
inline constexpr DTypes kIntegers = kSmallIntegers | DTypes{DType::I64, DType::U64};
inline constexpr DTypes kWords{DType::I32, DType::U32};
inline constexpr DTypes kHalfAndSingle{DType::F16, DType::F32};
inline constexpr DTypes kFloats = kHalfAndSingle | DTypes{DType::BF16};

/// Returns the tolerance and the domain of a tile op, for a register op that does the same arithmetic. `operand` is the
/// position, among the op's registers with its results first, of the one that the domain applies to.
OpDef like_tile_op(std::string_view name, std::size_t operand = 1);

}  // namespace ptosim::isa::scope
