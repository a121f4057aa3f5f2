// Transfers and signals between devices.
#pragma once

#include "pto/common/intrinsics.hpp"

namespace pto {
namespace comm {

PTOSIM_OPTION(NotifyOp, uint8_t, AtomicAdd, Set)
PTOSIM_OPTION(WaitCmp, uint8_t, EQ, NE, GT, GE, LT, LE)
PTOSIM_OPTION(ReduceOp, uint8_t, Sum, Max, Min)
PTOSIM_OPTION(DmaEngine, uint8_t, SDMA, URMA, RDMA)
PTOSIM_OPTION(CollEngine, uint8_t, AIV, CCU)

template <typename Tensor>
struct ParallelGroup {
  using value_type = Tensor;

  Tensor* tensors = nullptr;
  int nranks = 0;
  int rootIdx = -1;

  ParallelGroup() = default;
  constexpr ParallelGroup(Tensor* members, int count, int root) : tensors(members), nranks(count), rootIdx(root) {}
  static constexpr ParallelGroup Create(Tensor* members, int count, int root) { return {members, count, root}; }
  constexpr int GetRootIdx() const { return rootIdx; }
  constexpr int GetSize() const { return nranks; }
  constexpr bool empty() const { return nranks == 0; }
  constexpr Tensor& operator[](int rank) const { return tensors[rank]; }
};

template <typename Element, typename Sizes, typename Strides, Layout Of = Layout::ND>
using GlobalSignal = GlobalTensor<Element, Sizes, Strides, Of>;
using Signal = GlobalSignal<int32_t, Shape<1, 1, 1, 1, 1>, Stride<1, 1, 1, 1, 1>>;

template <int Rows, int Cols>
struct Signal2D : GlobalSignal<int32_t, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, DYNAMIC, 1>> {
  Signal2D(int32_t* words, int row_stride = Cols) : Signal2D::GlobalTensor(words, {}, {row_stride}) {}
};

namespace sdma {
inline constexpr uint64_t kDefaultSdmaBlockBytes = 1 << 20;
inline constexpr uint32_t kAutoChannelGroupIdx = UINT32_MAX;

struct SdmaBaseConfig {
  uint64_t block_bytes;
  uint64_t comm_block_offset;
  uint32_t queue_num;
};
}  // namespace sdma

struct AsyncSession {
  DmaEngine engine = DmaEngine::SDMA;
  bool valid = false;
};
constexpr ptosim::abi::Arg arg_of(const AsyncSession& /*session*/) { return {}; }

struct AsyncEvent {
  uint64_t handle = 0;  // One more than the number of its copy.
  DmaEngine engine = DmaEngine::SDMA;

  constexpr bool valid() const { return handle != 0; }
  bool Wait(const AsyncSession& /*session*/) const { return ptosim::abi::call("AsyncEvent::Wait", handle) != 0; }
  bool Test(const AsyncSession& /*session*/) const { return ptosim::abi::call("AsyncEvent::Test", handle) != 0; }
};

/// The last three arguments tune the engine, and change no result.
template <DmaEngine Engine = DmaEngine::SDMA, typename Scratch>
bool BuildAsyncSession(Scratch& /*scratch*/, const void* /*workspace*/, AsyncSession& session, uint32_t /*id*/ = 0,
                       const sdma::SdmaBaseConfig& /*config*/ = {}, uint32_t /*channels*/ = 0) {
  ptosim::abi::call("BuildAsyncSession");
  session = {Engine, true};
  return true;
}

// clang-format off
#define PTOSIM_COMM(name) PTOSIM_OVERLOAD(name, comm::name, (auto... Options), ({}, PTOSIM_OF(Options)...))
PTOSIM_COMM(TPUT) PTOSIM_COMM(TGET) PTOSIM_COMM(TNOTIFY) PTOSIM_COMM(TWAIT)
#undef PTOSIM_COMM
    // clang-format on

    template <typename... Args>
    bool TTEST(Args&&... args) {
  return ptosim::abi::call("comm::TTEST", args...) != 0;
}

// A group travels as its first member, the distance between members, their number and the root.
#define PTOSIM_COLLECTIVE(name)                                                                        \
  template <CollEngine Engine = CollEngine::AIV, typename Tensor, typename... Args>                    \
  RecordEvent name(ParallelGroup<Tensor>& group, Args&&... args) {                                     \
    static_assert(Engine == CollEngine::AIV, "ptosim lacks the CCU engine");                           \
    ptosim::abi::call("comm::" #name, group[0], sizeof(Tensor), group.nranks, group.rootIdx, args...); \
    return {};                                                                                         \
  }
PTOSIM_COLLECTIVE(TBROADCAST)
PTOSIM_COLLECTIVE(TGATHER)
PTOSIM_COLLECTIVE(TSCATTER)
PTOSIM_COLLECTIVE(TREDUCE)
#undef PTOSIM_COLLECTIVE

#define PTOSIM_ASYNC(name)                                        \
  template <DmaEngine Engine = DmaEngine::SDMA, typename... Args> \
  AsyncEvent name(Args&&... args) {                               \
    return {ptosim::abi::call("comm::" #name, args...), Engine};  \
  }
PTOSIM_ASYNC(TPUT_ASYNC)
PTOSIM_ASYNC(TGET_ASYNC)
#undef PTOSIM_ASYNC

}  // namespace comm

struct PrefetchAsyncContext {
  Tile<TileType::Vec, uint8_t, 1, 256> scratchTile;
  const void* workspace = nullptr;
  comm::AsyncSession session;
  comm::AsyncSession* externalSession = nullptr;

  PrefetchAsyncContext() = default;
  explicit PrefetchAsyncContext(const void* memory, comm::AsyncSession* external = nullptr)
      : workspace(memory), externalSession(external) {}
  comm::AsyncSession& GetSession() { return externalSession != nullptr ? *externalSession : session; }
};

template <typename Tensor, typename... Events>
comm::AsyncEvent TPREFETCH_ASYNC(Tensor& source, PrefetchAsyncContext& context, Events&... events) {
  context.GetSession().valid = true;
  return {ptosim::abi::call("TPREFETCH_ASYNC", source, events...)};
}

}  // namespace pto
