// TMPipe: a ring whose tiles are fixed by its type, and whose kernel counts the slots and asks for each wait.
#pragma once

#include "pto/npu/custom/hand_over.hpp"

namespace pto {

enum class FIFOType : uint8_t { GM_FIFO, VEC_FIFO, MAT_FIFO, CTRL_FIFO };
enum class VecCubeRatio : uint8_t { V1C1_VEC0, V1C1_VEC1, V2C1_VECS };

template <uint8_t Flag, FIFOType Where, uint8_t Depth, uint8_t Period, typename Pushed, typename Popped,
          bool HasUnitFlag = false, uint8_t LocalDepth = 2, VecCubeRatio Ratio = VecCubeRatio::V2C1_VECS>
struct TMPipe {
  static_assert(Where != FIFOType::CTRL_FIFO, "ptosim lacks FIFOType::CTRL_FIFO");
  using T = typename Popped::DType;
  static constexpr bool is_c2v = Pushed::Loc == TileType::Acc, is_v2c = !is_c2v, kInGm = Where == FIFOType::GM_FIFO;
  using Flags = TSync_Custom<is_c2v  ? kInGm ? SyncOpType::TSTORE_C2GM : SyncOpType::TMOV_C2UB
                             : kInGm ? SyncOpType::TSTORE_V2GM
                                     : SyncOpType::TINSERT_V2L1>;

  struct DataFiFo {
    static constexpr int fifoDepth = Depth, fifoPeriod = Period, localFiFoDepth = LocalDepth;
    static constexpr FIFOType fifoType = Where;

    uint64_t fifoBase;
    uint32_t localFiFoBase;
  };
  /// A step of the other kind of core does nothing.
  struct Side : PipeSide {
    void allocate() const { on(is_c2v, &Flags::allocate); }
    void record() const { on(is_c2v, &Flags::record); }
    void wait() const { on(is_v2c, &Flags::wait); }
    void free() const { on(is_v2c, &Flags::free); }

   private:
    static void on(bool cube, void (Flags::*step)() const) {
      if (cube == (ptosim::abi::call("is_cube") != 0)) (Flags{Flag}.*step)();
    }
  };

  DataFiFo fifo;
  Side prod;
  Side cons;

  explicit TMPipe(T* ring, uint32_t local_address = 0) : fifo{reinterpret_cast<uint64_t>(ring), local_address} {
    cons.free();
  }
  explicit TMPipe(uint32_t address) : fifo{address, 0} { cons.free(); }
  TMPipe(const TMPipe&) = delete;
  TMPipe& operator=(const TMPipe&) = delete;
  ~TMPipe() { prod.allocate(); }

  void push(Pushed& tile) {
    if (prod.waits_) prod.allocate();
    if constexpr (kInGm) {
      // A slot holds the wider of the two tiles as pieces of the narrower's width.
      constexpr int kPiece = is_c2v ? Pushed::Cols : Popped::Cols;
      constexpr int kRows = is_c2v ? Pushed::Rows : Popped::Rows;
      each_piece<Pushed, kPiece>(tile, slot(prod, kRows * (is_c2v ? Popped::Cols : Pushed::Cols)), kRows,
                                 [](auto& piece, auto& view) {
                                   TSTORE<is_c2v && HasUnitFlag ? STPhase::Final : STPhase::Unspecified>(view, piece);
                                 });
    } else if constexpr (is_c2v) {
      constexpr bool kByRows = Pushed::Rows != Popped::Rows, kByCols = Pushed::Cols != Popped::Cols;
      constexpr AccToVecMode kMode = kByRows   ? AccToVecMode::DualModeSplitM
                                     : kByCols ? AccToVecMode::DualModeSplitN
                                               : AccToVecMode::SingleModeVec0;
      Tile<TileType::Vec, T, Pushed::Rows / (kByRows ? 2 : 1), Pushed::Cols / (kByCols ? 2 : 1)> half;
      TASSIGN(half, slot(prod, half.Numel));
      TMOV<kMode>(half, tile);
    } else {
      Popped whole;
      TASSIGN(whole, slot(prod, Popped::Numel) - prod.entryOffset);
      const int64_t part = Ratio == VecCubeRatio::V2C1_VECS ? get_subblockid() : 0;
      const bool by_rows = Pushed::Rows != Popped::Rows;
      TINSERT(whole, tile, by_rows ? part * Popped::Rows / 2 : 0, by_rows ? 0 : part * Pushed::Cols);
    }
    if (prod.signals_) prod.record();
    count(prod);
  }

  void pop(Popped& tile) {
    if (cons.waits_) cons.wait();
    if constexpr (kInGm) {
      if constexpr (LocalDepth > 0)
        TASSIGN(tile, fifo.localFiFoBase + cons.tileIndex % LocalDepth * Popped::Numel * sizeof(T));
      constexpr int kRows = is_c2v ? Pushed::Rows : Popped::Rows;
      each_piece<Popped, is_c2v ? Pushed::Cols : Popped::Cols>(
          tile, slot(cons, kRows * (is_c2v ? Popped::Cols : Pushed::Cols)), kRows,
          [](auto& piece, auto& view) { TLOAD(piece, view); });
      if (cons.signals_) cons.free();
    }
    count(cons);
  }

 private:
  uint64_t slot(const Side& side, int elements) const {
    return fifo.fifoBase + side.tileIndex % Depth * elements * sizeof(T) + side.entryOffset;
  }

  /// On A5 only setTileId moves on to another slot.
  static void count([[maybe_unused]] Side& side) {
#ifndef PTO_NPU_ARCH_A5
    ++side.tileIndex;
#endif
  }

  template <typename Whole, int Cols, typename Move>
  static void each_piece(Whole& tile, uint64_t start, int rows_in_slot, Move move) {
    for (int first = 0; first < Whole::Cols; first += Cols) {
      GlobalTensor<T, Shape<1, 1, 1, Whole::Rows, Cols>, Stride<1, 1, 1, Cols, 1>> view(reinterpret_cast<T*>(start) +
                                                                                        first * rows_in_slot);
      if constexpr (Whole::Loc == TileType::Vec) {
        Tile<TileType::Vec, T, Whole::Rows, Whole::Cols, BLayout::RowMajor, Whole::Rows, Cols> piece;
        TSUBVIEW(piece, tile, 0, first);
        move(piece, view);
      } else {
        move(tile, view);
      }
    }
  }
};

#define PTOSIM_MANUAL_PIPE TMPipe<Flag, Where, Depth, Period, Pushed, Popped, HasUnitFlag, LocalDepth, Ratio>
#define PTOSIM_OF_MANUAL_PIPE                                                                              \
  template <uint8_t Flag, FIFOType Where, uint8_t Depth, uint8_t Period, typename Pushed, typename Popped, \
            bool HasUnitFlag, uint8_t LocalDepth, VecCubeRatio Ratio>
PTOSIM_OF_MANUAL_PIPE RecordEvent TPUSH(Pushed& tile, PTOSIM_MANUAL_PIPE& pipe) {
  return pipe.push(tile), RecordEvent();
}
PTOSIM_OF_MANUAL_PIPE RecordEvent TPOP(Popped& tile, PTOSIM_MANUAL_PIPE& pipe) { return pipe.pop(tile), RecordEvent(); }
PTOSIM_OF_MANUAL_PIPE RecordEvent TFREE(PTOSIM_MANUAL_PIPE& pipe) {
#ifdef PTO_NPU_ARCH_A5
  if (pipe.cons.signals_) pipe.cons.free();
#endif
  return static_cast<void>(pipe), RecordEvent();
}

}  // namespace pto
