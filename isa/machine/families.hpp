// The families of machine instructions, and the helpers with which they write their rows. Each family is one file with
// a namespace of its own.
#pragma once

#include <vector>

#include "isa/machine/decoder.hpp"

namespace ptosim::isa::machine {

// clang-format off
namespace accumulator_stores { std::vector<Row> rows(); }
namespace comparisons { std::vector<Row> rows(); }
namespace conversions { std::vector<Row> rows(); }
namespace copies { std::vector<Row> rows(); }
namespace cube_loads { std::vector<Row> rows(); }
namespace fixpipe { std::vector<Row> rows(); }
namespace fractal_loads { std::vector<Row> rows(); }
namespace gathers { std::vector<Row> rows(); }
namespace img2col { std::vector<Row> rows(); }
namespace lanewise { std::vector<Row> rows(); }
namespace matmul { std::vector<Row> rows(); }
namespace move_registers { std::vector<Row> rows(); }
namespace reductions { std::vector<Row> rows(); }
namespace sorts { std::vector<Row> rows(); }
namespace special_registers { std::vector<Row> rows(); }
namespace strided_copies { std::vector<Row> rows(); }
namespace transposes { std::vector<Row> rows(); }
// clang-format on

inline constexpr EnumSet<Arch> kOnlyA5{Arch::A5};

using Parameters = std::vector<Parameter>;
using Typing = Parameter::Typing;

inline Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Returns a pair for each type, for an instruction whose operands all have one type.
std::vector<Types> alike(std::initializer_list<DType> dtypes);

/// Returns the first form of a tile op.
const OpDef& tile_op(std::string_view name);
/// Returns the arithmetic of a tile op, with its cost class, tolerance and traits, for a row to take over. The row must
/// give its operands the positions that they have in that op.
OpDef arithmetic_of(std::string_view name);
/// Calls the compute function of a tile op.
template <const std::string_view& Name>
void compute_as(const Call& call) {
  static const auto compute = tile_op(Name).compute;
  compute(call);
}

/// The fields that follow the operands of a vector instruction with two sources, and of one with a single source.
inline const Parameters kBinaryStrides{
    field("repeat", 8),          field("dstBlockStride", 8),   field("src0BlockStride", 8), field("src1BlockStride", 8),
    field("dstRepeatStride", 8), field("src0RepeatStride", 8), field("src1RepeatStride", 8)};
inline const Parameters kUnaryStrides{field("repeat", 8), field("dstBlockStride", 16), field("srcBlockStride", 16),
                                      field("dstRepeatStride", 12), field("srcRepeatStride", 12)};

/// Throws a Fault if the product of these positive numbers, which is the bytes that a move writes, is beyond reason.
/// Only a move that writes the same bytes again and again can get that far inside an on-chip memory.
void require_bounded_work(std::initializer_list<int64_t> factors);

/// Decodes an instruction whose result in each lane comes from that lane of each source.
void decode_lanewise(Decoder& decoder);

/// The offsets in Space::Spr of the registers in which the vector unit leaves results.
inline constexpr int64_t kCompareMaskAt = 0;  // CMPMASK, with a bit for each of 128 lanes.
inline constexpr int64_t kCompareMaskBytes = 16;
inline constexpr int64_t kKeptCountAt = 16;     // RSVD_CNT: how many elements vreducev2 kept.
inline constexpr int64_t kMergedCountsAt = 24;  // VMS4_SR: how many records vmrgsort4 took from each list.

/// The index of the attribute that holds 0 for a plain store, and else 1 more than the AtomicMode::Op.
inline constexpr std::size_t kAtomicOp = 1;
/// Reads the atomic mode for a store to GM. Returns the type that the store combines, or nothing if it is plain.
std::optional<DType> take_atomic_mode(Decoder& decoder);
/// Writes the values to dst, or combines them with it, as the call's attribute kAtomicOp says.
void store_atomically(const Call& call, const View& dst, const View& values);

}  // namespace ptosim::isa::machine
