// The calls that ptosim's torch_npu and its pytest plugin make.
// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
#include "ptosim/framework.h"

#include <sstream>

#include "frontends/host/copies.hpp"
#include "isa/simd/paths.hpp"

namespace ptosim::host {
namespace {

/// PyTorch's allocator for the device adds 32 bytes to a tensor, and rounds it up to a multiple of this.
constexpr std::size_t kTensorAlignmentBytes = 512;
constexpr std::size_t kTensorPaddingBytes = 32;

/// The storage of a freed tensor that another stream may still be using.
struct FreedTensor {
  aclrtStream stream;
  int64_t padded_bytes;
  PendingAccesses pending;
};

std::vector<FreedTensor>& freed_tensors() {
  static auto& all = *new std::vector<FreedTensor>;
  return all;
}

/// Reports each freed tensor whose memory a new one of this size may get while another stream still uses it.
void check_reuse(RuntimeCall& call, aclrtStream handle, int64_t padded_bytes) {
  std::erase_if(freed_tensors(), [&](FreedTensor& freed) {
    freed.pending.retire(call.device.streams.host());
    if (freed.stream != handle || freed.padded_bytes < padded_bytes) return freed.pending.empty();
    Stream& stream = call.stream(handle);
    const std::shared_ptr<Work> work = call.start_work(&stream);
    work->frees = true;
    freed.pending.check({work, nullptr, sim::GmUse::Write, {{0, freed.padded_bytes}}, "a freed tensor"}, stream.clock,
                        call.findings);
    return true;
  });
}

/// Returns the bytes of a view that starts at an offset, in as few ranges as its strides allow.
std::vector<isa::StridedRange> ranges_of(const ptosimView& view, int64_t offset) {
  std::vector<std::pair<int64_t, int64_t>> dimensions;  // The stride and the size of each.
  for (std::size_t i = 0; i < view.rank; ++i) {
    if (view.sizes[i] > 1 && view.strides[i] != 0) dimensions.emplace_back(view.strides[i], view.sizes[i]);
  }
  std::ranges::sort(dimensions);
  std::vector<isa::StridedRange> ranges{{offset, view.element_bytes}};
  for (const auto& [stride, size] : dimensions) {
    isa::StridedRange& only = ranges.front();
    if (ranges.size() == 1 && only.count == 1 && stride <= only.run) {
      only.run += (size - 1) * stride;
    } else if (ranges.size() == 1 && (only.count == 1 || stride == only.count * only.stride)) {
      only = {offset, only.run, only.count * size, only.count == 1 ? stride : only.stride};
    } else {
      for (std::size_t i = 0, inner = ranges.size(); i < inner * (size - 1); ++i) {
        ranges.push_back(ranges[i]);
        ranges.back().begin += stride;
      }
    }
  }
  return ranges;
}

void use_view(RuntimeCall& call, const ptosimView& view, const std::shared_ptr<Work>& work, const Stream& stream) {
  Block* block = call.device.memory.find(reinterpret_cast<uint64_t>(view.first), 1);
  if (block == nullptr) throw Misuse("a tensor lies in no allocation of the device");
  sim::Allocation& bytes = block->bytes;
  Access access{work, nullptr, view.writes ? sim::GmUse::Write : sim::GmUse::Read,
                ranges_of(view, static_cast<int64_t>(reinterpret_cast<uint64_t>(view.first) - block->address)),
                block->name};
  const isa::ByteRange hull = hull_of(access.ranges);
  if (hull.end > bytes.size_bytes()) throw Misuse("a tensor leaves its allocation");
  if (view.needs_values) warn_if_unwritten(call, *block, access.ranges);
  if (view.reads) bytes.fill_unwritten(hull.begin, {bytes.data() + hull.begin, bytes.data() + hull.end});
  for (std::size_t i = 0; view.writes && i < access.ranges.size(); ++i) bytes.mark_written(access.ranges[i]);
  call.device.check_access(block->pending, std::move(access), &stream, call.findings);
}

const char* lasting(std::string text) {
  thread_local std::string kept;
  return (kept = std::move(text)).c_str();
}

}  // namespace

extern "C" {

aclrtStream ptosimCreateStream(const char* name) {
  const std::scoped_lock lock(Device::get().mutex);
  return Device::get().streams.create_stream(name);
}

void* ptosimAllocateTensor(size_t bytes, aclrtStream stream) {
  void* storage = nullptr;
  RuntimeCall::run("a new tensor", [&](RuntimeCall& call) {
    const std::size_t padded =
        (bytes + kTensorPaddingBytes + kTensorAlignmentBytes - 1) / kTensorAlignmentBytes * kTensorAlignmentBytes;
    Block* block = call.device.memory.allocate(bytes, padded,
                                               call.device.session.options().fill.value_or(isa::kGarbage), "tensor");
    if (block == nullptr) return;
    block->stream = stream;
    storage = reinterpret_cast<void*>(block->address);
    check_reuse(call, stream, block->bytes.padded_bytes());
  });
  return storage;
}

// A tensor may be freed while Python collects garbage, so this must not look at its frames.
void ptosimFreeTensor(void* storage) {
  RuntimeCall::run("the free of a tensor", {}, [&](RuntimeCall& call) {
    Block& block = call.device.memory.blocks().at(reinterpret_cast<uint64_t>(storage));
    const Stream* own = call.device.streams.find_stream(block.stream.value_or(nullptr));
    FreedTensor freed{block.stream.value_or(nullptr), block.bytes.padded_bytes()};
    block.pending.retire(own != nullptr ? call.device.streams.end_of(*own) : call.device.streams.host());
    block.pending.for_each([&](const Access& access) {
      if (!block.recorded_lanes.contains(access.work->lane)) freed.pending.add(access);
    });
    if (!freed.pending.empty()) freed_tensors().push_back(std::move(freed));
    call.device.memory.release(block);
  });
}

void ptosimRecordStream(void* storage, aclrtStream stream) {
  RuntimeCall::run("record_stream", [&](RuntimeCall& call) {
    if (Block* block = call.device.memory.find(reinterpret_cast<uint64_t>(storage), 1))
      block->recorded_lanes.insert(call.stream(stream).lane);
  });
}

void* ptosimHostAddress(const void* first, size_t bytes) {
  const std::scoped_lock lock(Device::get().mutex);
  const auto address = reinterpret_cast<uint64_t>(first);
  Block* block = Device::get().memory.find(address, bytes);
  return block != nullptr ? block->bytes.data() + (address - block->address) : nullptr;
}

void ptosimFreePinned(void* storage) {
  RuntimeCall::run("the free of a pinned tensor", {}, [&](RuntimeCall& call) {
    if (PinnedBlock* block = call.device.pinned.find(storage)) call.device.pinned.release(*block);
  });
}

bool ptosimIsPinned(const void* address) {
  const std::scoped_lock lock(Device::get().mutex);
  return Device::get().pinned.find(address) != nullptr;
}

void ptosimStartOp(const char* name, aclrtStream stream, const ptosimView* views, size_t count, bool is_inexact) {
  RuntimeCall::run(name, [&](RuntimeCall& call) {
    Stream& own = call.stream(stream);
    const std::shared_ptr<Work> work = call.start_work(&own);
    work->is_inexact = is_inexact;
    // A view that is read gets its unwritten bytes filled before another view can mark them as written.
    for (const bool reads : {true, false}) {
      for (const ptosimView& view : std::span(views, count)) {
        if (view.reads == reads) use_view(call, view, work, own);
      }
    }
  });
}

void ptosimCopy(const char* name, aclrtStream stream, void* dst, const void* src, size_t bytes) {
  RuntimeCall::run(name, [&](RuntimeCall& call) { copy_rows(call, {dst, bytes}, {src, bytes}, &call.stream(stream)); });
}

void ptosimAddProduct(float* sums, const float* left, const float* right, int64_t rows, int64_t depth, int64_t columns,
                      bool is_half) {
  using isa::simd::Product;
  // The loop is made for tiles. Each sum still takes its products in ascending order.
  constexpr int64_t kSide = 256;
  constexpr int64_t kBytes = sizeof(float);
  for (int64_t column = 0; column < columns; column += kSide) {
    for (int64_t k = 0; k < depth; k += kSide) {
      isa::simd::loops().accumulate(
          is_half ? Product::Exact : Product::Rounded,
          {reinterpret_cast<std::byte*>(sums + column), columns * kBytes, rows, std::min(kSide, columns - column)},
          {reinterpret_cast<const std::byte*>(left + k), depth * kBytes},
          {reinterpret_cast<const std::byte*>(right + k * columns + column), columns * kBytes},
          std::min(kSide, depth - k));
    }
  }
}

const char* ptosimTakeFindings(bool ends_test) {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  device.report_early_uses();
  if (ends_test) device.wait_for(nullptr);
  return lasting(device.results.take_for_test());
}

const char* ptosimSummarise(const char* log) {
  driver::LaunchTally tally;
  tally.read(log);
  std::ostringstream summary;
  tally.write_summary(summary);
  return lasting(std::move(summary).str());
}
}

}  // namespace ptosim::host
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
