// The library's helpers for kernels that pass tiles between cores with flags of their own.
#pragma once

#include "pto/common/pipes.hpp"

namespace pto {

enum CVCommFftsEvent : uint16_t { CV_COMM_CTRL = 12 };
enum CVSyncMode : uint16_t { C_ALL_CORE_SYNC, V_ALL_CORE_SYNC = 0, V_SUBCORES_SYNC, CV_CORE_SYNC };
inline constexpr int kCvCommSlotBytes = 512, kCvMaxCores = 25;

constexpr uint16_t _getFFTSMsg(CVSyncMode mode, uint16_t id, uint16_t count = 1) { return getFFTSMsg(mode, id, count); }

/// The number of the physical cube core of this block. On A3 a board passes it through GM; ptosim knows it.
template <int SlotBytes = kCvCommSlotBytes, int MaxCores = kCvMaxCores>
int TSYNC_CVID(int /*block*/, const void* /*workspace*/) {
  return static_cast<int>(ptosim::abi::call("TSYNC_CVID"));
}

enum class SyncOpType : uint8_t { TSTORE_C2GM, TSTORE_V2GM, TMOV_C2UB, TINSERT_V2L1, TLOAD };

/// The flag says that a tile is ready, and the one after it that its place is free again.
template <SyncOpType Producer, SyncOpType Consumer = SyncOpType::TLOAD>
struct TSync_Custom {
  static constexpr bool is_c2v = Producer == SyncOpType::TSTORE_C2GM || Producer == SyncOpType::TMOV_C2UB;
  static constexpr bool is_v2c = !is_c2v;
  static constexpr pipe_t kWriter = is_c2v ? PIPE_FIX : PIPE_MTE3;
  static constexpr pipe_t kReader = Producer == SyncOpType::TMOV_C2UB      ? PIPE_V
                                    : Producer == SyncOpType::TINSERT_V2L1 ? PIPE_MTE1
                                                                           : PIPE_MTE2;

  uint16_t flag_id;

  void record() const { each_peer<is_c2v>(set_intra_block, kWriter, flag_id); }
  void allocate() const { each_peer<is_c2v>(wait_intra_block, kWriter, flag_id + 1); }
  void wait() const { each_peer<is_v2c>(wait_intra_block, kReader, flag_id); }
#ifdef PTO_NPU_ARCH_A5
  void free() const { each_peer<is_v2c>(set_intra_block, is_v2c ? PIPE_MTE1 : kReader, flag_id + 1); }
#else
  void free() const { set_intra_block(kReader, flag_id + 1); }
#endif

 private:
  /// On A3 one flag reaches both vector cores.
  template <bool OnCube>
  static void each_peer(void (*step)(int, int64_t), pipe_t pipe, int id) {
    step(pipe, id);
#ifdef PTO_NPU_ARCH_A5
    if (OnCube) step(pipe, id + 16);
#endif
  }
};

}  // namespace pto
