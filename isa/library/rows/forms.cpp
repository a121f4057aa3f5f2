#include "isa/library/rows/forms.hpp"

#include <algorithm>

#include "isa/operation.hpp"

namespace ptosim::isa::library {
namespace {

/// The starts of the names of the ops that have a form without tmp.
constexpr auto kTmpIsOptional =
    std::to_array<std::string_view>({"tci", "tcolsum", "tcvt", "tprint", "tquant", "trowexpand", "trsqrt", "tsort32"});
constexpr auto kRequiredOptions = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"tcmp", "CmpMode"}, {"tcmps", "CmpMode"}, {"tcvt", "RoundMode"}});
/// The ops that only the library's CPU simulator has.
constexpr auto kOnlyOnHosts = std::to_array<std::string_view>({"taddc", "taddsc", "tsubc", "tsubsc"});

}  // namespace

void verify_tile_type(const Tile& tile) {
  verify_shape(tile);
  if (!is_packed(tile.dtype)) verify_layout(tile);
}

void verify_reshape(const Tile& dst, const Tile& src) {
  if (dst.space != src.space) throw invalid("src and dst must be in the same memory");
  if (dst.size_bytes() != src.size_bytes() && !is_packed(dst.dtype) && !is_packed(src.dtype))
    throw invalid("dst has {} bytes, but src has {}", dst.size_bytes(), src.size_bytes());
  if ((dst.boxing == Boxing::None) != (src.boxing == Boxing::None))
    throw invalid("either both tiles have fractals, or neither has");
}

void verify_signature(const CallForm& call) {
  const OpDef& op = *call.op;
  verify_route(call);
  const auto tmp = std::ranges::find(op.operands, "tmp", &OperandDef::name);
  const bool lacks_tmp = tmp != op.operands.end() && !call.has(tmp - op.operands.begin());
  if (lacks_tmp &&
      std::ranges::none_of(kTmpIsOptional, [&](std::string_view name) { return op.name.starts_with(name); }))
    throw invalid("the library has no form of it without a tmp tile");
  for (const auto& [name, type] : kRequiredOptions) {
    if (op.name == name && !call.option(type)) throw invalid("the library has no form of it without a {}", type);
  }
  if (std::ranges::count(kOnlyOnHosts, op.name) > 0) has_no_code(call);
}

void verify_valid_shapes(const CallForm& call) {
  for (const auto& [extent, name] : {std::pair(&Tile::valid_rows, "rows"), {&Tile::valid_cols, "columns"}}) {
    const auto is_empty = [&, extent = extent](std::size_t i) {
      const auto* tile = std::get_if<Tile>(&call.operands[i]);
      return tile == nullptr || tile->*extent == 0;
    };
    if (is_empty(kDst) && is_empty(call.op->leading_source()))
      throw invalid("the library cannot take a type that states 0 valid {}; make their number dynamic", name);
  }
}

void require_one_type(const CallForm& call, std::size_t a, std::size_t b) {
  if (call.dtype(a) != call.dtype(b))
    throw invalid("{} is {}, but {} is {}", call.name(a), name_of(call.dtype(a)), call.name(b), name_of(call.dtype(b)));
}

void require_same_tile_type(const CallForm& call, std::size_t a, std::size_t b) {
  if (call.has(a) && call.has(b) && call.tile(a) != call.tile(b))
    throw invalid("{} and {} must have the same Tile type", call.name(a), call.name(b));
}

void require_row_major(const CallForm& call, std::size_t i) {
  if (call.tile(i).order != Order::RowMajor) throw invalid("{} must have BLayout::RowMajor", call.name(i));
}

void one_type(const CallForm& call) {
  for_each_data_tile(call, [&](std::size_t i) { require_one_type(call, i, kDst); });
}

void by_rows(const CallForm& call) {
  for_each_data_tile(call, [&](std::size_t i) { require_row_major(call, i); });
}

void plain_rows(const CallForm& call) { row_major(call); }

void paddable(const CallForm& call) {
  if (call.space(kDst) != Space::Vec) return require_layout(call, kDst, {Layout::Nz});
  constexpr int64_t kExpand = 2;
  if (call.intrinsic != "TFILLPAD_EXPAND" && call.option("TFillPadMode") != kExpand)
    require_same_shape(call, kSrc, kDst);
  if (call.tile(kDst).pad == Pad::Null) throw invalid("dst needs a PadValue");
  require_at_least(call.rows(kDst), call.rows(kSrc));
  require_at_least(call.cols(kDst), call.cols(kSrc));
}

void indices_alike(const CallForm& call) {
  require_dtype(call, 1, call.dtype(kDst) == DType::F16 ? kInt16 | kInt32 : kInt32);
  for (const std::size_t i : {4, 5}) require_one_type(call, i, 1);
}

void same_or_wider_type(const CallForm& call) {
  if (call.dtype(kSrc) != DType::F16 || call.dtype(kDst) != DType::F32) one_type(call);
}

void rows_into_fractals(const CallForm& call) {
  require_layout(call, kSrc, {Layout::Nd});
  require_layout(call, kDst, {Layout::Nz});
}

void one_size(const CallForm& call) { require_same_size(call, kSrc, kDst); }

void gives_words(const CallForm& call) { require_dtype(call, kDst, kInt32); }

void dst_by_rows(const CallForm& call) { require_row_major(call, kDst); }

void indices_as_wide(const CallForm& call) { require_dtype(call, 2, size_of(call.dtype(kDst)) >= 4 ? kInt32 : kInt16); }

void has_no_code(const CallForm& call) { throw invalid("the library has no code for it on {}", name_of(call.arch)); }

}  // namespace ptosim::isa::library
