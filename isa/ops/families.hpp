// The families of tile ops, and the helpers with which they write their rows of the op table. Each family is one file
// with a namespace of its own.
#pragma once

#include <algorithm>
#include <vector>

#include "isa/rules.hpp"
#include "isa/vector_steps.hpp"

namespace ptosim::isa {

// clang-format off
namespace arithmetic_ops { std::vector<OpDef> rows(); }
namespace bitwise_ops { std::vector<OpDef> rows(); }
namespace broadcast_ops { std::vector<OpDef> rows(); }
namespace compare_ops { std::vector<OpDef> rows(); }
namespace convert_ops { std::vector<OpDef> rows(); }
namespace convolution_ops { std::vector<OpDef> rows(); }
namespace fused_ops { std::vector<OpDef> rows(); }
namespace gather_ops { std::vector<OpDef> rows(); }
namespace generate_ops { std::vector<OpDef> rows(); }
namespace gm_gather_ops { std::vector<OpDef> rows(); }
namespace matmul_ops { std::vector<OpDef> rows(); }
namespace move_ops { std::vector<OpDef> rows(); }
namespace partial_ops { std::vector<OpDef> rows(); }
namespace quantise_ops { std::vector<OpDef> rows(); }
namespace rearrange_ops { std::vector<OpDef> rows(); }
namespace reduce_ops { std::vector<OpDef> rows(); }
namespace scalar_ops { std::vector<OpDef> rows(); }
namespace sort_ops { std::vector<OpDef> rows(); }
namespace transcendental_ops { std::vector<OpDef> rows(); }
namespace transfer_ops { std::vector<OpDef> rows(); }
// clang-format on

inline constexpr EnumSet<Arch> kOnA3{Arch::A3};
inline constexpr EnumSet<Arch> kOnA5{Arch::A5};
inline constexpr Route kOnVector{Space::Vec, Space::Vec, Pipe::V};
inline constexpr Route kOnA5Vector{Space::Vec, Space::Vec, Pipe::V, kOnA5};

// Where ptoas takes an integer of some width, it takes it with either sign.
inline constexpr DTypes kInt8{DType::I8, DType::U8};
inline constexpr DTypes kInt16{DType::I16, DType::U16};
inline constexpr DTypes kInt32{DType::I32, DType::U32};
inline constexpr DTypes kInt64{DType::I64, DType::U64};
inline constexpr DTypes kIntegers = kInt8 | kInt16 | kInt32;
inline constexpr DTypes kHalfAndFloat{DType::F16, DType::F32};
inline constexpr DTypes kFloats = kHalfAndFloat | DTypes{DType::BF16};
inline constexpr DTypes kFp8{DType::F8E4M3FN, DType::F8E4M3, DType::F8E5M2};
inline constexpr DTypes kFp4{DType::F4E2M1x2, DType::F4E1M2x2};
inline constexpr DTypes kLowPrecision = kFp8 | kFp4 | DTypes{DType::HiF8, DType::F8E8M0};
inline constexpr DTypes kA3Arithmetic = kHalfAndFloat | kInt16 | kInt32;
inline constexpr DTypes kUpTo32Bits = kFloats | kIntegers;

/// A set of element types for A3, and one for A5.
using DTypesByArch = std::array<DTypes, kNames<Arch>.size()>;
constexpr DTypesByArch on_both(DTypes dtypes) { return {dtypes, dtypes}; }
inline constexpr DTypesByArch kArithmeticTypes{kA3Arithmetic, kUpTo32Bits};
inline constexpr DTypesByArch kFloatTypes = on_both(kHalfAndFloat);
/// The `library_dtypes` of an op that takes 64-bit integers on A5, whose library works on them as pairs of words.
inline constexpr DTypesByArch kInt64OnA5{{{}, kInt64}};
/// The element types of an op that only moves bits.
inline constexpr DTypesByArch kMovableTypes{kUpTo32Bits, kUpTo32Bits | kLowPrecision};

inline AttributeDef precision_attribute() { return {"precisionType", {"default", "high_precision"}}; }
inline AttributeDef flag_attribute(std::string_view name) { return {name, {"false", "true"}}; }
inline AttributeDef phase_attribute(std::string_view name) { return {name, {"unspecified", "partial", "final"}}; }
inline AttributeDef required(AttributeDef attribute) {
  attribute.is_required = true;
  return attribute;
}

inline void copy_source(const Call& call) { copy(call.views[kDst], call.views[1]); }

/// The loosest bound at which pto-isa's own board tests pass exp, log, sqrt, pow and the reciprocal.
inline constexpr double kBoardTolerance = 1e-3;

inline OpDef with_trait(Trait trait, OpDef op) {
  op.traits = op.traits | EnumSet{trait};
  return op;
}

/// Completes the row of an op whose every result depends on the source elements at the same place.
inline OpDef elementwise(const std::vector<OperandDef>& sources, OpDef op) {
  if (op.operands.empty()) op.operands = {out("dst")};
  op.operands.insert(op.operands.end(), sources.begin(), sources.end());
  if (op.routes.empty()) op.routes = {kOnVector};
  op.rules.insert(op.rules.begin(), {same_dtype, row_major_or_gapless_by_rows, same_valid_shape});
  if (op.plan == nullptr) op.plan = over_dst_region;
  // An op of several steps may write dst before it reads one of its sources.
  return op.steps == nullptr ? with_trait(Trait::Elementwise, std::move(op)) : op;
}

inline OpDef unary(OpDef op) { return elementwise({in("src")}, std::move(op)); }
inline OpDef binary(OpDef op) { return elementwise({in("src0"), in("src1")}, std::move(op)); }
inline OpDef with_scalar(OpDef op) { return elementwise({in("src"), scalar("scalar")}, std::move(op)); }
/// Lets an element-wise op take column-major tiles without gaps, where its library code does not insist on
/// blayout=row_major.
inline OpDef also_on_columns(OpDef op) {
  std::ranges::replace(op.rules, Rule{row_major_or_gapless_by_rows}, Rule{row_major_or_gapless});
  return op;
}
/// Adds the scratch that A3 needs. A5 accepts it and leaves it alone.
inline OpDef with_tmp(OpDef op) {
  op.operands.push_back(scratch("tmp", kOnA3));
  return op;
}

inline OpDef library_only(OpDef op) { return with_trait(Trait::LibraryOnly, std::move(op)); }
inline OpDef exact(OpDef op) { return with_trait(Trait::KeepsValues, std::move(op)); }
/// Gives Trait::KeepsValues to every op of a family that does no arithmetic on floats.
inline std::vector<OpDef> all_exact(std::vector<OpDef> ops) {
  for (OpDef& op : ops) op = exact(std::move(op));
  return ops;
}

using Needs = Domain::Kind;

/// Whether the tile has the valid shape 0x0. PyPTO uses that to turn an op off, and ptoas then checks no other extent.
inline bool is_marked_empty(const Tile& tile) { return tile.valid_rows == 0 && tile.valid_cols == 0; }

/// Whether ptoas checks the size of the instruction's tmp. The library takes only its address.
inline bool checks_tmp(const Instruction& op, std::size_t tmp) { return op.on_a3() && op.has(tmp) && !op.in_library(); }

}  // namespace ptosim::isa
