#include "frontends/host/copies.hpp"

#include <cstring>

#include "sim/api/buffer.hpp"

namespace ptosim::host {
namespace {

/// Rows with the block that they lie in. Host memory that is not pinned has none.
class Side {
 public:
  Side(Device& device, const Rows& rows, const char* role) : device_(device), rows_(rows) {
    if (rows.first == nullptr) throw Misuse(fmt::format("{} is null", role));
    constexpr auto kMax = static_cast<std::size_t>(sim::Buffer::kMaxBytes);
    const bool is_vast = rows.width > kMax || (rows.height > 1 && rows.height - 1 > kMax / rows.pitch);
    const std::size_t span = (rows.height - 1) * rows.pitch + rows.width;
    first_ = static_cast<std::byte*>(const_cast<void*>(rows.first));
    if (rows.is_on_device()) {
      block_ = device.memory.find(reinterpret_cast<uint64_t>(rows.first), span);
      offset_ = block_ != nullptr ? static_cast<int64_t>(reinterpret_cast<uint64_t>(rows.first) - block_->address) : 0;
    } else if ((pinned_ = device.pinned.find(rows.first)) != nullptr) {
      offset_ = first_ - pinned_->data;
    }
    const bool leaves_pinned = pinned_ != nullptr && offset_ + static_cast<int64_t>(span) > pinned_->size_bytes;
    if (is_vast || leaves_pinned || (rows.is_on_device() && block_ == nullptr))
      throw Misuse(fmt::format("{} leaves its allocation, or has been freed", role));
    if (block_ != nullptr) first_ = block_->bytes.data() + offset_;
  }

  const Block* block() const { return block_; }
  bool is_pageable() const { return block_ == nullptr && pinned_ == nullptr; }
  sim::Allocation* allocation() const { return block_ != nullptr ? &block_->bytes : nullptr; }
  std::span<std::byte> row(std::size_t i) const { return {first_ + i * rows_.pitch, rows_.width}; }
  int64_t offset_of_row(std::size_t i) const { return offset_ + static_cast<int64_t>(i * rows_.pitch); }

  isa::StridedRange range() const {
    const auto width = static_cast<int64_t>(rows_.width);
    const auto height = static_cast<int64_t>(rows_.height);
    if (height == 1 || rows_.pitch == rows_.width) return {offset_, width * height};
    return {offset_, width, height, static_cast<int64_t>(rows_.pitch)};
  }

  void open() const {
    if (pinned_ != nullptr) PinnedMemory::open(*pinned_, range());
  }

  /// Checks what a work has done to these rows against the other works, and keeps it for those to come.
  void check(const std::shared_ptr<Work>& work, sim::GmUse use, const Stream* stream, sim::FindingLog& findings) const {
    if (is_pageable()) return;
    const Access access{work, nullptr, use, {range()}, block_ != nullptr ? block_->name : "pinned host memory"};
    device_.check_access(block_ != nullptr ? block_->pending : pinned_->pending, access, stream, findings);
    if (pinned_ != nullptr && stream != nullptr) device_.pinned.guard(*pinned_, access);
  }

 private:
  Device& device_;
  Rows rows_;
  Block* block_ = nullptr;
  PinnedBlock* pinned_ = nullptr;
  std::byte* first_ = nullptr;
  int64_t offset_ = 0;
};

/// A copy within the device leaves new memory unwritten wherever its source is, so that a later read is still found.
void mark_copied(const Side& to, const Side& from, const Rows& rows) {
  if (from.allocation() == nullptr || from.allocation()->written().is_complete() ||
      from.allocation() == to.allocation())
    return to.allocation()->mark_written(to.range());
  for (std::size_t i = 0; i < rows.height; ++i) {
    const int64_t begin = from.offset_of_row(i);
    from.allocation()->written().for_each_run(
        {begin, begin + static_cast<int64_t>(rows.width)}, true, [&](isa::ByteRange run) {
          to.allocation()->mark_written({to.offset_of_row(i) + run.begin - begin, run.end - run.begin});
        });
  }
}

}  // namespace

void warn_if_unwritten(RuntimeCall& call, const Block& block, std::span<const isa::StridedRange> ranges) {
  for (const isa::StridedRange& range : ranges) {
    for (int64_t i = 0, begin = range.begin; i < range.count; ++i, begin += range.stride) {
      if (block.bytes.written().first_run({begin, begin + range.run}, true).begin < begin + range.run) return;
    }
  }
  const isa::ByteRange hull = hull_of(ranges);
  call.findings.add({.kind = sim::FindingKind::UninitializedRead,
                     .severity = sim::Severity::Warning,
                     .message = fmt::format("{} reads the bytes {} of {}, which nothing has written", call.name,
                                            sim::hex_range(hull.begin, hull.end), block.name),
                     .locations = {call.caller.location()}});
}

void copy_rows(RuntimeCall& call, const Rows& dst, const Rows& src, Stream* stream) {
  const Side to(call.device, dst, "dst");
  const Side from(call.device, src, "src");
  if (from.block() != nullptr && to.block() == nullptr)
    warn_if_unwritten(call, *from.block(), std::array{from.range()});
  to.open();
  from.open();
  for (std::size_t i = 0; i < dst.height; ++i) {
    if (from.allocation() != nullptr) from.allocation()->fill_unwritten(from.offset_of_row(i), from.row(i));
    std::memmove(to.row(i).data(), from.row(i).data(), dst.width);
  }
  if (to.allocation() != nullptr) mark_copied(to, from, dst);
  const std::shared_ptr<Work> work = call.start_work(stream);
  from.check(work, sim::GmUse::Read, stream, call.findings);
  to.check(work, sim::GmUse::Write, stream, call.findings);
  // An asynchronous copy of host memory that is not pinned returns only when it has finished.
  if (stream != nullptr && (to.is_pageable() || from.is_pageable())) call.device.wait_for(stream->clock);
}

void fill_rows(RuntimeCall& call, const Rows& dst, int value, Stream* stream) {
  const Side to(call.device, dst, "dst");
  to.open();
  for (std::size_t i = 0; i < dst.height; ++i) std::memset(to.row(i).data(), value, dst.width);
  if (to.allocation() != nullptr) to.allocation()->mark_written(to.range());
  to.check(call.start_work(stream), sim::GmUse::Write, stream, call.findings);
}

}  // namespace ptosim::host
