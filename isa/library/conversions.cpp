#include "isa/library/conversions.hpp"

#include <algorithm>

#include "isa/library/instruction.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::library {

void choose_default_saturation(Instruction& convert) {
  using enum DType;
  constexpr auto kWrapping =
      std::to_array<std::pair<DType, DType>>({{F16, U8}, {F16, I8}, {F16, I16}, {F32, I16}, {I64, I32}, {I32, I16}});
  if (std::ranges::count(kWrapping, std::pair(convert.dtype(1), convert.dtype(kDst))) == 0)
    convert.choose("satmode", "ON");
}

void space_int4_rows(Instruction& convert, const DeclaredTiles& declared) {
  for (const std::size_t i : {0, 1}) {
    if (convert.dtype(i) != DType::I4x2) continue;
    const int64_t cols = declared(i).tile.cols;
    std::get<Tile>(convert.operands[i]).cols = cols;
  }
}

void choose_mx_algorithm(Instruction& quantise, MxAlgorithm algorithm) {
  if (algorithm == MxAlgorithm::Hif4) throw lacks("MxQuantAlg::Hif4");
  quantise.choose("quant_type", algorithm < MxAlgorithm::OcpFp4 ? "MXFP8" : "MXFP4_E2M1");
  quantise.choose("quantScaleAlg", index_of(algorithm) % 2 == 0 ? "ocp" : "nv");
}

void reshape_flat_result(Instruction& quantise) {
  Tile* dst = tile_named(quantise, "dst");
  const Tile* src = tile_named(quantise, "src");
  if (dst != nullptr && src != nullptr && is_packed(dst->dtype) && dst->rows == 1)
    *dst = dst->recast(dst->dtype, std::clamp<int64_t>(src->valid_rows, 1, src->rows), ceil_div(src->cols, 2));
}

}  // namespace ptosim::isa::library
