// The FIFO between a cube core and its vector cores.
#pragma once

#include "pto/common/intrinsics.hpp"

namespace pto {

enum TileSplitAxis : uint8_t { TILE_NO_SPLIT, TILE_UP_DOWN, TILE_LEFT_RIGHT, TILE_UP_DOWN_ODD, TILE_LEFT_RIGHT_ODD };
enum Direction : uint8_t { UNDEFINED, DIR_C2V, DIR_V2C, DIR_BOTH, DIR_V2C_CTRL, DIR_C2V_GM, DIR_V2C_GM, DIR_BOTH_GM };
enum ClipReluMode_t : int { NOCLIP_RELU, CLIP_RELU };
PTOSIM_OPTION(LayoutMode_t, uint8_t, NZ2NZ, NZ2ND, NZ2DN)

constexpr ptosim::abi::Arg arg_of(TileSplitAxis split) {
  return {ptosim::abi::Arg::Kind::Option, ptosim::abi::Element::Other, split, "TileSplitAxis"};
}

template <LayoutMode_t Order = LayoutMode_t::NZ2ND, QuantMode_t Quant = NoQuant, ReluPreMode Relu = ReluPreMode::NoRelu,
          STPhase Step = STPhase::Unspecified, uint8_t Target = 0, AtomicType Atomic = AtomicType::AtomicNone,
          ClipReluMode_t Clip = NOCLIP_RELU, bool SplitsChannels = false>
struct FixpipeParams {
  static constexpr LayoutMode_t LayoutMode = Order;
  static constexpr QuantMode_t QuantPre = Quant;
  static constexpr ReluPreMode ReluMode = Relu;
  static constexpr STPhase Phase = Step;
  static constexpr uint8_t SubBlockId = Target;
  static constexpr AtomicType AtomicT = Atomic;
  static constexpr ClipReluMode_t ClipReluMode = Clip;
  static constexpr bool IsChannelSplit = SplitsChannels;
};

/// What the fixpipe makes of a sum.
template <QuantMode_t Mode, typename Sum>
struct FixpipeConsDType {
  template <typename Then, typename Else, QuantMode_t... Modes>
  using Among = std::conditional_t<((Mode == Modes) || ...), Then, Else>;
  using Narrow =
      Among<ptosim::narrow::hifloat8_t, Among<ptosim::narrow::float8_e4m3_t, Sum, QF322FP8_PRE>, QF322HIF8_PRE>;
  using Byte = Among<int8_t, Narrow, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8>;
  using type = Among<half, Among<bfloat16_t, Byte, F322BF16, QF322BF16_PRE, QS322BF16_PRE, VQS322BF16_PRE>, F322F16,
                     QF322F16_PRE, DEQF16, VDEQF16>;
};
template <QuantMode_t Mode, typename Sum>
using FixpipeConsDType_t = typename FixpipeConsDType<Mode, Sum>::type;

/// What both sides of every kind of pipe let a kernel set.
struct PipeSide : ptosim::abi::PipeEnd {
  void setTileId(int tile, int part) {
    tileIndex = tile;
    subTileIndex = part;
  }
  int getTileId() const { return static_cast<int>(tileIndex); }
  int getSubTileId() const { return static_cast<int>(subTileIndex); }
  void setEntryOffset(int bytes) {
    entryOffset = bytes;
    has_offset_ = true;
  }
#define PTOSIM_STATUS(Step, member)                  \
  void set##Step##Status(bool on) { (member) = on; } \
  bool get##Step##Status() const { return member; }
  PTOSIM_STATUS(Allocate, waits_)
  PTOSIM_STATUS(Wait, waits_)
  PTOSIM_STATUS(Record, signals_)
  PTOSIM_STATUS(Free, signals_)
#undef PTOSIM_STATUS
};

template <uint8_t Flag, uint8_t Dir, uint32_t SlotBytes, uint32_t Slots, uint32_t LocalSlots = 2,
          bool IsNoSplit = false, bool HasUnitFlag = false>
struct TPipe : ptosim::abi::PipeState {
  struct RingFiFo {
    static constexpr uint32_t SLOT_SIZE = SlotBytes, SLOT_NUM = Slots, LOCAL_SLOT_NUM = LocalSlots;
  };
  struct Side : PipeSide {
    PipeState* pipe;
#define PTOSIM_STEP(name)                             \
  template <TileSplitAxis Split = TILE_UP_DOWN>       \
  void name() const {                                 \
    ptosim::abi::call("TPipe::" #name, *pipe, Split); \
  }
    PTOSIM_STEP(allocate)
    PTOSIM_STEP(record)
    PTOSIM_STEP(wait)
    PTOSIM_STEP(free)
#undef PTOSIM_STEP
  };
  using Producer = Side;
  using Consumer = Side;
  static constexpr bool is_c2v = Dir == DIR_C2V || Dir == DIR_C2V_GM, is_v2c = Dir == DIR_V2C || Dir == DIR_V2C_GM;
  static constexpr bool is_both = Dir == DIR_BOTH;
  static constexpr uint32_t SyncPeriod = Slots <= 2 ? Slots : Slots / 2;

  Side prod{{}, this};
  Side cons{{}, this};

  explicit TPipe(const volatile void* gm, uint32_t ub_address, uint32_t l1_address)
      : PipeState{Flag, Dir, SlotBytes, Slots, LocalSlots, HasUnitFlag, gm, ub_address, l1_address, &prod, &cons} {
    ptosim::abi::call("TPipe", static_cast<PipeState&>(*this));
  }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() { ptosim::abi::call("~TPipe", static_cast<PipeState&>(*this)); }

  static constexpr bool shouldWaitFree(uint32_t tile) { return tile >= Slots && tile % SyncPeriod == 0; }
  static constexpr bool shouldNotifyFree(uint32_t tile) { return (tile + 1) % SyncPeriod == 0; }
  static constexpr uint32_t countPendingFreeCredits(uint32_t tiles) {
    uint32_t pending = tiles / SyncPeriod;
    for (uint32_t tile = 0; tile < tiles; ++tile) pending -= shouldWaitFree(tile) ? 1 : 0;
    return pending;
  }
};

template <typename Pipe, typename Sums, typename Config, typename... Events>
RecordEvent TPUSH(Pipe& pipe, Sums& tile, Events&... events) {
  static_assert(Config::ClipReluMode == NOCLIP_RELU && !Config::IsChannelSplit,
                "ptosim lacks the fixpipe's ClipReluMode and IsChannelSplit");
  ptosim::abi::call("TPUSH", pipe, tile,
                    ptosim::abi::kElementOf<FixpipeConsDType_t<Config::QuantPre, typename Sums::DType>>,
                    ptosim::abi::option_of(int{Config::QuantPre}), Config::LayoutMode, Config::ReluMode, Config::Phase,
                    static_cast<AccToVecMode>(Config::SubBlockId), Config::AtomicT, events...);
  return {};
}

}  // namespace pto
