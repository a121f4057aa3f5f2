// Tiles. Each only names bytes of an on-chip memory.
#pragma once

#include "pto/common/constants.hpp"
#include "ptosim/sketch.hpp"

namespace pto {

namespace TileConfig {
inline constexpr int alignedSize = 32, fixedRowSize = 16, fixedColSize = 16, fixedMxRowSize = 16, fixedMxColSize = 2;
inline constexpr int fractalABSize = 512, fractalCSize = 1024, fractalMxSize = 32;
}  // namespace TileConfig

template <TileType Where, typename Element, int RowCount, int ColCount, BLayout Order = BLayout::RowMajor,
          int ValidRows = RowCount, int ValidCols = ColCount, SLayout Boxing = SLayout::NoneBox,
          int FractalBytes = TileConfig::fractalABSize, auto Pad = PadValue::Null,
          CompactMode Packing = CompactMode::Null>
struct Tile : ptosim::abi::TileState {
  using DType = Element;
  using TileDType = Element*;
  static constexpr TileType Loc = Where;
  static constexpr int Rows = RowCount, Cols = ColCount, Numel = Rows * Cols;
  static constexpr int ValidRow = ValidRows, ValidCol = ValidCols;
  static constexpr BLayout BFractal = Order;
  static constexpr SLayout SFractal = Boxing;
  static constexpr int SFractalSize = FractalBytes;
  static constexpr auto PadVal = Pad;
  static constexpr CompactMode Compact = Packing;
  static constexpr bool isRowMajor = Order == BLayout::RowMajor, isBoxedLayout = Boxing != SLayout::NoneBox;
  static constexpr bool isInnerRowMajor = Boxing == SLayout::RowMajor, isInnerColMajor = Boxing == SLayout::ColMajor;
  static constexpr int RowStride = isRowMajor ? Cols : 1, ColStride = isRowMajor ? 1 : Rows;
  static constexpr int kLine = FractalBytes == 1024 ? 16 : FractalBytes == 32 ? 2 : 32 / sizeof(Element);
  static constexpr int InnerRows = isInnerRowMajor ? 16 : isBoxedLayout ? kLine : 1;
  static constexpr int InnerCols = isInnerRowMajor ? kLine : isBoxedLayout ? 16 : 1;
  static constexpr int InnerNumel = InnerRows * InnerCols;
  static constexpr ptosim::abi::TileTraits kTraits{static_cast<int>(Where),
                                                   ptosim::abi::kElementOf<Element>,
                                                   Rows,
                                                   Cols,
                                                   ValidRow,
                                                   ValidCol,
                                                   static_cast<int>(Order),
                                                   static_cast<int>(Boxing),
                                                   FractalBytes,
                                                   static_cast<uint64_t>(Pad),
                                                   static_cast<int>(Packing)};

  PTOSIM_UNCOUNTED Tile() : TileState{&kTraits, 0, 0} {
    PTOSIM_SKETCH("Tile", {ptosim::abi::Arg::Kind::Tile, {}, 0, kTraits});
  }
  /// For a tile with one dynamic side.
  PTOSIM_UNCOUNTED Tile(unsigned valid) : TileState{&kTraits, valid, valid} {
    static_assert((ValidRow == DYNAMIC) != (ValidCol == DYNAMIC), "give one value for each dynamic side of the tile");
  }
  PTOSIM_UNCOUNTED Tile(unsigned rows, unsigned cols) : TileState{&kTraits, rows, cols} {
    static_assert(ValidRow == DYNAMIC && ValidCol == DYNAMIC, "give one value for each dynamic side of the tile");
  }

  Tile(const Tile&) = default;
  /// The library leaves a new tile's address undefined, and kernels count on `tile = Tile(rows)` keeping the old one.
  PTOSIM_UNCOUNTED Tile& operator=(const Tile& other) {
    const TileState own = *this;
    TileState::operator=(other);
    if (pointer_ == 0) {
      pointer_ = own.pointer_;
      assigned_at_ = own.assigned_at_;
    }
    return *this;
  }

  TileDType& data() { return reinterpret_cast<TileDType&>(pointer_); }
  const TileDType& data() const { return reinterpret_cast<const TileDType&>(pointer_); }

#define PTOSIM_VALID(Side, member)                                                 \
  template <int Fixed = Valid##Side>                                               \
  static constexpr std::enable_if_t<Fixed != DYNAMIC, unsigned> GetValid##Side() { \
    return Fixed;                                                                  \
  }                                                                                \
  template <int Fixed = Valid##Side>                                               \
  std::enable_if_t<Fixed == DYNAMIC, unsigned> GetValid##Side() const {            \
    return member;                                                                 \
  }                                                                                \
  void SetValid##Side(unsigned count) {                                            \
    static_assert(Valid##Side == DYNAMIC, "only a dynamic side can be set");       \
    (member) = count;                                                              \
  }
  PTOSIM_VALID(Row, RowMaskInternal)
  PTOSIM_VALID(Col, ColMaskInternal)
#undef PTOSIM_VALID
  void SetValidShape(unsigned rows, unsigned cols) {
    RowMaskInternal = rows;
    ColMaskInternal = cols;
  }

  DType GetValue(uint32_t offset) const {
    const uint64_t bits = ptosim::abi::call("GetValue", static_cast<const TileState&>(*this), offset);
    return *reinterpret_cast<const DType*>(&bits);
  }
  void SetValue(uint32_t offset, DType value) {
    ptosim::abi::call("SetValue", static_cast<TileState&>(*this), offset, value);
  }

  bool GetKAligned() const { return k_aligned_; }
  void SetKAligned(bool aligned) { k_aligned_ = aligned; }
  void SetMadTF32Mode(RoundMode mode = RoundMode::CAST_ROUND) {
    const uint64_t bits = sbitset1(get_ctrl(), MAD_MODE_BIT);
    set_ctrl((mode == RoundMode::CAST_ROUND ? sbitset1 : sbitset0)(bits, MAD_ROUND_MODE_BIT));
  }
  void ResetMadMode() { set_ctrl(sbitset0(get_ctrl(), MAD_MODE_BIT)); }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PTOSIM_TILE(Name, Where, Order, Boxing, bytes)                                                              \
  template <typename T, int Rows, int Cols, int ValidRows = Rows, int ValidCols = Cols>                             \
  using Name = Tile<TileType::Where, T, Rows, Cols, BLayout::Order, ValidRows, ValidCols, SLayout::Boxing, bytes>;  \
  template <typename T, int Rows, int Cols, int ValidRows = Rows, int ValidCols = Cols>                             \
  using Name##Compact = Tile<TileType::Where, T, Rows, Cols, BLayout::Order, ValidRows, ValidCols, SLayout::Boxing, \
                             bytes, PadValue::Null, CompactMode::Normal>;
// NOLINTEND(bugprone-macro-parentheses)
#ifdef PTO_NPU_ARCH_A5
PTOSIM_TILE(TileLeft, Left, ColMajor, RowMajor, 512)
#else
PTOSIM_TILE(TileLeft, Left, RowMajor, RowMajor, 512)
#endif
PTOSIM_TILE(TileRight, Right, RowMajor, ColMajor, 512)
PTOSIM_TILE(TileAcc, Acc, ColMajor, RowMajor, 1024)
PTOSIM_TILE(TileLeftScale, ScaleLeft, RowMajor, RowMajor, 32)
PTOSIM_TILE(TileRightScale, ScaleRight, ColMajor, ColMajor, 32)
#undef PTOSIM_TILE

template <typename T>
using is_tile = std::is_base_of<ptosim::abi::TileState, T>;
template <typename T>
inline constexpr bool is_tile_data_v = is_tile<T>::value;
template <typename T>
using is_Nz_layout = std::bool_constant<!T::isRowMajor && T::isInnerRowMajor>;
template <typename T>
using is_Zn_layout = std::bool_constant<T::isRowMajor && T::isInnerColMajor>;
template <typename T>
using is_Zz_layout = std::bool_constant<T::isRowMajor && T::isInnerRowMajor>;

template <typename T>
constexpr TileLayoutCustom GetTileLayoutCustom() {
  if (!T::isBoxedLayout) return T::isRowMajor ? TileLayoutCustom::ND : TileLayoutCustom::DN;
  if (T::SFractalSize != TileConfig::fractalABSize) return TileLayoutCustom::NONE;
  if (T::isInnerRowMajor) return T::isRowMajor ? TileLayoutCustom::ZZ : TileLayoutCustom::NZ;
  return T::isRowMajor ? TileLayoutCustom::ZN : TileLayoutCustom::NONE;
}

// ---- Feature maps and filters

template <int... Sizes>
struct ConvTileShape {
  static constexpr int totalDimCount = sizeof...(Sizes);
  static constexpr int dynamicDimCount = ((Sizes == DYNAMIC) + ... + 0);
  static constexpr int64_t staticShape[ptosim::abi::kConvRank] = {Sizes...};
};

template <TileType Where, typename Element, int BufferSize, Layout Of, typename Sizes>
struct ConvTile : ptosim::abi::ConvState {
  using DType = Element;
  using TileDType = Element*;
  using ShapeType = Sizes;
  static constexpr TileType Loc = Where;
  static constexpr int bufferSize = BufferSize;
  static constexpr Layout layout = Of;
  static constexpr int totalDimCount = Sizes::totalDimCount, dynamicDimCount = Sizes::dynamicDimCount;
  static constexpr const auto& staticShape = Sizes::staticShape;

  ConvTile()
      : ConvState{static_cast<int>(Where), ptosim::abi::kElementOf<Element>, static_cast<int>(Of), BufferSize,
                  totalDimCount} {
    for (int dim = 0; dim < totalDimCount; ++dim) shape[dim] = staticShape[dim];
  }
  template <typename... Values>
  explicit ConvTile(int64_t first, Values... rest) : ConvTile() {
    SetDynamicShape(first, rest...);
  }

  template <typename... Values>
  void SetDynamicShape(Values... values) {
    static_assert(sizeof...(Values) == dynamicDimCount, "give one value for each dynamic dimension");
    const int64_t given[] = {static_cast<int64_t>(values)..., 0};
    for (int dim = 0, next = 0; dim < totalDimCount; ++dim) {
      if (staticShape[dim] == DYNAMIC) shape[dim] = given[next++];
    }
  }
  constexpr int64_t GetShape(int dim) const { return dim >= 0 && dim < totalDimCount ? shape[dim] : -1; }
  TileDType& data() { return reinterpret_cast<TileDType&>(pointer_); }

#define PTOSIM_FIELD(Name, Type, member)    \
  Type Get##Name() const { return member; } \
  void Set##Name(Type value) { (member) = value; }
  PTOSIM_FIELD(FmapH, uint16_t, map_h_)
  PTOSIM_FIELD(FmapW, uint16_t, map_w_)
  PTOSIM_FIELD(FilterH, uint16_t, filter_h_)
  PTOSIM_FIELD(FilterW, uint16_t, filter_w_)
  PTOSIM_FIELD(DilationH, uint8_t, dilation_h_)
  PTOSIM_FIELD(DilationW, uint8_t, dilation_w_)
  PTOSIM_FIELD(StrideH, uint8_t, stride_h_)
  PTOSIM_FIELD(StrideW, uint8_t, stride_w_)
  PTOSIM_FIELD(ChannelSize, uint16_t, channels_)
  PTOSIM_FIELD(RepeatStride, uint16_t, repeat_stride_)
  PTOSIM_FIELD(RepeatTime, uint8_t, repeat_times_)
  PTOSIM_FIELD(RepeatMode, uint8_t, repeat_mode_)
  PTOSIM_FIELD(DstStride, uint16_t, dst_stride_)
  PTOSIM_FIELD(DstMposition, uint16_t, dst_row_)
  PTOSIM_FIELD(Transpose, bool, transposes_)
  PTOSIM_FIELD(PadValue, DType, (*(DType*)&pad_bits_))
#undef PTOSIM_FIELD
  uint8_t GetPadList(uint8_t side) const { return pads_[side]; }
  void SetPadList(uint8_t side, uint8_t width) { pads_[side] = width; }
  const uint8_t* GetPadListArray() const { return pads_; }
  void SetPadListArray(const uint8_t* widths) {
    for (int side = 0; side < 4; ++side) pads_[side] = widths[side];
  }
};

template <typename T>
using is_conv_tile = std::is_base_of<ptosim::abi::ConvState, T>;
template <typename T>
inline constexpr bool is_conv_tile_v = is_conv_tile<T>::value;

}  // namespace pto
