// The rules on the forms of calls that several rows share. They follow the library's static assertions.
#pragma once

#include "isa/library/rows/row.hpp"
#include "isa/ops/families.hpp"

namespace ptosim::isa::library {

inline constexpr DTypes kSignedArithmetic{DType::I16, DType::I32, DType::F16, DType::F32};

// These three check what is the same on every architecture.
void verify_tile_type(const Tile& tile);
void verify_reshape(const Tile& dst, const Tile& src);
/// Checks that the library has a form of the op with these operands, between these memories.
void verify_signature(const CallForm& call);
/// Refuses a call whose result and leading source are both empty by their types, as such a type has no GetValidRow.
void verify_valid_shapes(const CallForm& call);

/// Calls `visit(position)` for each tile of the call that holds the op's data.
template <typename Visit>
void for_each_data_tile(const CallForm& call, Visit visit) {
  for (std::size_t i = 0; i < call.op->operands.size(); ++i) {
    if (std::holds_alternative<Tile>(call.operands[i]) && !call.op->operands[i].has_own_type) visit(i);
  }
}

void require_one_type(const CallForm& call, std::size_t a, std::size_t b);
/// Requires two tiles to have the same C++ type, as one template parameter stands for both.
void require_same_tile_type(const CallForm& call, std::size_t a, std::size_t b);
void require_row_major(const CallForm& call, std::size_t i);

/// Requires the data tiles to have one type, in which signs count.
void one_type(const CallForm& call);
/// Requires the data tiles to have BLayout::RowMajor, with or without fractals.
void by_rows(const CallForm& call);
/// Requires the data tiles to have BLayout::RowMajor and no fractals.
void plain_rows(const CallForm& call);
void dst_by_rows(const CallForm& call);
void one_size(const CallForm& call);
/// Requires one type, or an f16 src and an f32 dst.
void same_or_wider_type(const CallForm& call);
/// Requires a dst of 32-bit integers.
void gives_words(const CallForm& call);
// These check the calls of TSCATTER, of TPARTARGMAX and TPARTARGMIN, of TFILLPAD, and of a TEXTRACT with two results.
void indices_as_wide(const CallForm& call);
void indices_alike(const CallForm& call);
void paddable(const CallForm& call);
void rows_into_fractals(const CallForm& call);
/// Refuses an op that the library declares, but has no code for on this architecture.
void has_no_code(const CallForm& call);

}  // namespace ptosim::isa::library
