// Flags that are named by the ops at their ends.
#pragma once

#include "pto/common/constants.hpp"
#include "ptosim/sketch.hpp"

#define FFTS_MODE_VAL 2

namespace pto {

/// The number of each holds its pipe above the low byte.
// clang-format off
enum class Op : uint16_t {
  SCALAR = PIPE_S << 8, TRESHAPE, TCI, SETFMATRIX, SET_IMG2COL_RPT, SET_IMG2COL_PADDING,
  TMATMUL = PIPE_M << 8, TGEMV,
  TMOV_M2B = PIPE_MTE1 << 8, TMOV_M2L, TMOV_M2R, TEXTRACT_M2LR, TIMG2COL,
  TLOAD = PIPE_MTE2 << 8, TEXPANDS_MAT, TPREFETCH, TFILLPAD_MAT, MGATHER_MAT,
  TSTORE_VEC = PIPE_MTE3 << 8, TSTORE_MAT,
  TSTORE_ACC = PIPE_FIX << 8, TMOV_V2M, TEXTRACT_V2M, TMOV_M2S, TMOV_A2V, TMOV_A2M, TEXTRACT_A2M, TINSERT_A2M,
  VECTOR = PIPE_V << 8,
  MGATHER_VEC, MSCATTER, TABS, TADD, TADDDEQRELU, TADDRELUCONV, TADDS, TAND, TANDS, TAXPY, TCMP, TCMPS, TCOLARGMAX,
  TCOLARGMIN, TCOLEXPAND, TCOLEXPANDADD, TCOLEXPANDDIV, TCOLEXPANDEXPDIF, TCOLEXPANDMAX, TCOLEXPANDMIN, TCOLEXPANDMUL,
  TCOLEXPANDSUB, TCOLMAX, TCOLMIN, TCOLPROD, TCOLSUM, TCONCAT, TCVT, TDEINTERLEAVE, TDEQUANT, TDIV, TDIVS, TEXP,
  TEXPANDS, TFILLPAD_VEC, TFMOD, TFMODS, TFUSEDMULADD, TFUSEDMULADDRELU, TGATHER, TGATHERB, THISTOGRAM, TINTERLEAVE,
  TLOG, TLRELU, TMAX, TMAXS, TMIN, TMINS, TMOV_V2V, TMRGSORT, TMUL, TMULADDDST, TMULS, TNEG, TNOT, TOR, TORS,
  TPAIRREDUCESUM, TPARTADD, TPARTARGMAX, TPARTARGMIN, TPARTMAX, TPARTMIN, TPARTMUL, TPOW, TPOWS, TPRELU, TQUANT,
  TRANDOM, TRECIP, TRELU, TREM, TREMS, TROWARGMAX, TROWARGMIN, TROWEXPAND, TROWEXPANDADD, TROWEXPANDDIV,
  TROWEXPANDEXPDIF, TROWEXPANDMAX, TROWEXPANDMIN, TROWEXPANDMUL, TROWEXPANDSUB, TROWMAX, TROWMIN, TROWPROD, TROWSUM,
  TRSQRT, TSCATTER, TSEL, TSELS, TSHL, TSHLS, TSHR, TSHRS, TSORT32, TSQRT, TSUB, TSUBRELU, TSUBRELUCONV, TSUBS,
  TTRANS, TTRI, TXOR, TXORS,
};
// clang-format on

struct RecordEvent {};
constexpr ptosim::abi::Arg arg_of(RecordEvent /*event*/) { return {}; }

constexpr pipe_t pipe_of(Op op) { return static_cast<pipe_t>(static_cast<int>(op) >> 8); }

constexpr uint16_t getFFTSMsg(uint16_t mode, uint16_t id, uint16_t count = 1) {
  return (count & 15) | (mode & 3) << 4 | (id & 15) << 8;
}

template <pipe_t From, pipe_t To>
class EventIdCounter {
 public:
  static event_t PeekNextId() { return static_cast<event_t>(taken_ % EVENT_ID_MAX); }
  static event_t GetNextId() { return static_cast<event_t>(taken_++ % EVENT_ID_MAX); }
  static void Reset() { taken_ = 0; }

 private:
  static inline unsigned taken_ = 0;
};

struct EventBaseTag {};

template <Op From, Op To, bool AutoToken = true, event_t Id = EVENT_ID0>
struct Event : EventBaseTag {
  static constexpr Op srcOp = From, dstOp = To;
  static constexpr pipe_t srcPipe = pipe_of(From), dstPipe = pipe_of(To);
  static constexpr bool isSamePipe = srcPipe == dstPipe;
  static constexpr bool kEntersL1 = From == Op::TMOV_V2M || From == Op::TEXTRACT_V2M;
#ifdef PTO_NPU_ARCH_A5
  static constexpr bool kOnA5 = true;
#else
  static constexpr bool kOnA5 = false;
#endif
  static constexpr bool IsCrossCore =
      (From == Op::TMOV_A2V && (kOnA5 || dstPipe == PIPE_V)) || (kEntersL1 && (kOnA5 || dstPipe == PIPE_MTE1));

  const event_t token = AutoToken ? EventIdCounter<srcPipe, dstPipe>::GetNextId() : Id;

  Event() = default;
  Event(RecordEvent /*event*/) { Init(); }
  Event& operator=(RecordEvent /*event*/) { return Init(); }

  Event& InitAddr(uint64_t address) {
    if (!kOnA5) set_ffts_base_addr(address);
    return *this;
  }
  template <uint8_t CrossCoreId = 0xFF>
  Event& Init() {
    if constexpr (kIsAutomatic) {
      return *this;
    } else if constexpr (IsCrossCore && kOnA5) {
      set_intra_block(srcPipe, CrossCoreId);
      set_intra_block(srcPipe, CrossCoreId + 16);
    } else if constexpr (IsCrossCore) {
      ffts_cross_core_sync(srcPipe, getFFTSMsg(FFTS_MODE_VAL, CrossCoreId));
    } else if constexpr (!isSamePipe) {
      set_flag(srcPipe, dstPipe, token);
    }
    return *this;
  }
  template <uint8_t CrossCoreId = 0xFF>
  Event& Record() {
    return Init<CrossCoreId>();
  }
  template <uint8_t CrossCoreId = 0xFF>
  Event& Wait() {
    if constexpr (kIsAutomatic) {
      return *this;
    } else if constexpr (IsCrossCore) {
      kOnA5 ? wait_intra_block(srcPipe, CrossCoreId) : wait_flag_dev(CrossCoreId);
    } else if constexpr (!isSamePipe) {
      wait_flag(srcPipe, dstPipe, token);
    } else if constexpr (!kOnA5 || srcPipe == PIPE_MTE2 || srcPipe == PIPE_MTE3) {
      pipe_barrier(srcPipe);
    }
    return *this;
  }
};

/// An event among an intrinsic's arguments is waited for.
template <Op From, Op To, bool AutoToken, event_t Id>
ptosim::abi::Arg arg_of(Event<From, To, AutoToken, Id>& event) {
  event.Wait();
  return {};
}

template <typename... Types>
inline constexpr bool all_events_v = (std::is_base_of_v<EventBaseTag, Types> && ...);

template <typename... Events>
void WaitAllEvents(Events&... events) {
  (events.Wait(), ...);
}

template <pipe_t From, pipe_t To>
void PtoSetWaitFlag(event_t set_id = EVENT_ID0, event_t wait_id = EVENT_ID0) {
  set_flag(From, To, set_id);
  wait_flag(From, To, wait_id);
}

template <Op Which>
void TSYNC() {
  if (!kIsAutomatic) pipe_barrier(pipe_of(Which));
}
template <typename... Events>
void TSYNC(Events&... events) {
  using ptosim::abi::arg_of;
  (static_cast<void>(arg_of(events)), ...);
}

}  // namespace pto
