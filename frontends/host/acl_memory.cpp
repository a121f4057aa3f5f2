// The calls of the ACL runtime that allocate, free, copy and fill memory.
// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
#include <unistd.h>

#include "frontends/host/copies.hpp"

namespace ptosim::host {
namespace {

/// The runtime rounds an allocation up to this many bytes. On A2/A3, aclrtMalloc then adds as many again.
constexpr std::size_t kPaddingBytes = 32;

void allocate(RuntimeCall& call, void** pointer, std::size_t bytes, bool adds_padding) {
  if (bytes == 0) {
    call.status = ACL_ERROR_INVALID_PARAM;
    return;
  }
  RuntimeCall::give(pointer, nullptr);
  const bool is_padded = adds_padding && call.device.chip().arch == isa::Arch::A3;
  const std::size_t padded = ((bytes + kPaddingBytes - 1) / kPaddingBytes + (is_padded ? 1 : 0)) * kPaddingBytes;
  // The runtime promises no value, but board tests that compare bytes which nothing has written find zeros there.
  const std::byte fill = call.device.session.options().fill.value_or(std::byte{0});
  const Block* block = call.device.memory.allocate(bytes, padded, fill, "allocation");
  if (block == nullptr) throw std::bad_alloc();
  *pointer = reinterpret_cast<void*>(block->address);
}

/// A free takes effect at once, so it races with every use that the host has not waited for.
void check_free(RuntimeCall& call, PendingAccesses& pending, int64_t bytes, std::string name) {
  const std::shared_ptr<Work> work = call.start_work(nullptr);
  work->frees = true;
  call.device.check_access(pending, {work, nullptr, sim::GmUse::Write, {{0, bytes}}, std::move(name)}, nullptr,
                           call.findings);
}

void free_on_device(RuntimeCall& call, void* pointer) {
  if (pointer == nullptr) {
    call.status = ACL_ERROR_INVALID_PARAM;
    return;
  }
  Block* block = call.device.memory.find(reinterpret_cast<uint64_t>(pointer), 0);
  if (block == nullptr || block->address != reinterpret_cast<uint64_t>(pointer) || block->stream)
    throw Misuse("aclrtMalloc did not give this pointer, or it is freed already");
  check_free(call, block->pending, block->bytes.padded_bytes(), block->name);
  call.device.memory.release(*block);
}

void free_on_host(RuntimeCall& call, void* pointer) {
  if (pointer == nullptr) {
    call.status = ACL_ERROR_INVALID_PARAM;
    return;
  }
  PinnedBlock* block = call.device.pinned.find(pointer);
  if (block == nullptr || block->data != pointer)
    throw Misuse("aclrtMallocHost did not give this pointer, or it is freed already");
  check_free(call, block->pending, block->size_bytes, "pinned host memory");
  call.device.pinned.release(*block);
}

void require_room(std::size_t bytes, std::size_t room) {
  if (bytes > room) throw Misuse("the count is larger than the room that it gives for dst");
}

/// Only aclrtMemcpy ignores its kind. No other copy goes from the host to the host.
void require_kind(aclrtMemcpyKind kind, const Rows& dst, const Rows& src) {
  if (!dst.is_on_device() && !src.is_on_device())
    throw Misuse("only aclrtMemcpy copies within the host", ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  const aclrtMemcpyKind actual = !src.is_on_device()  ? ACL_MEMCPY_HOST_TO_DEVICE
                                 : dst.is_on_device() ? ACL_MEMCPY_DEVICE_TO_DEVICE
                                                      : ACL_MEMCPY_DEVICE_TO_HOST;
  const bool is_within = kind == ACL_MEMCPY_INNER_DEVICE_TO_DEVICE && actual == ACL_MEMCPY_DEVICE_TO_DEVICE;
  if (kind != actual && kind != ACL_MEMCPY_DEFAULT && !is_within)
    throw Misuse("dst or src is not on the side that the kind of copy names");
}

void copy_matrix(RuntimeCall& call, const Rows& dst, const Rows& src, aclrtMemcpyKind kind, Stream* stream) {
  if (dst.width == 0 || dst.height == 0) return;
  if (dst.width > dst.pitch || src.width > src.pitch) throw Misuse("the width is larger than a pitch");
  require_kind(kind, dst, src);
  if (stream == nullptr && dst.is_on_device() && src.is_on_device())
    throw Misuse("it copies only to and from the host; aclrtMemcpy2dAsync copies within the device");
  copy_rows(call, dst, src, stream);
}

}  // namespace

extern "C" {

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  return RuntimeCall::run("aclrtMalloc", [&](RuntimeCall& call) { allocate(call, pointer, bytes, true); });
}

aclError aclrtMallocAlign32(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  return RuntimeCall::run("aclrtMallocAlign32", [&](RuntimeCall& call) { allocate(call, pointer, bytes, false); });
}

aclError aclrtFree(void* pointer) {
  return RuntimeCall::run("aclrtFree", [&](RuntimeCall& call) { free_on_device(call, pointer); });
}

aclError aclrtFreeWithDevSync(void* pointer) {
  return RuntimeCall::run("aclrtFreeWithDevSync", [&](RuntimeCall& call) {
    call.device.wait_for(nullptr);
    free_on_device(call, pointer);
  });
}

aclError aclrtGetMemInfo(aclrtMemAttr /*memory*/, size_t* free_bytes, size_t* total_bytes) {
  return RuntimeCall::run("aclrtGetMemInfo", [&](RuntimeCall& call) {
    const auto total = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    RuntimeCall::give(free_bytes, total - std::min(call.device.memory.allocated_bytes(), total));
    RuntimeCall::give(total_bytes, total);
  });
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
  return RuntimeCall::run("aclrtMallocHost", [&](RuntimeCall& call) {
    RuntimeCall::give(pointer, nullptr);
    *pointer = call.device.pinned.allocate(bytes);
    if (*pointer == nullptr) call.status = bytes == 0 ? ACL_ERROR_INVALID_PARAM : ACL_ERROR_BAD_ALLOC;
  });
}

aclError aclrtFreeHost(void* pointer) {
  return RuntimeCall::run("aclrtFreeHost", [&](RuntimeCall& call) { free_on_host(call, pointer); });
}

aclError aclrtFreeHostWithDevSync(void* pointer) {
  return RuntimeCall::run("aclrtFreeHostWithDevSync", [&](RuntimeCall& call) {
    call.device.wait_for(nullptr);
    free_on_host(call, pointer);
  });
}

aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind /*kind*/) {
  return RuntimeCall::run("aclrtMemcpy", [&](RuntimeCall& call) {
    require_room(bytes, room);
    if (bytes > 0) copy_rows(call, {dst, bytes}, {src, bytes}, nullptr);
  });
}

aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  return RuntimeCall::run("aclrtMemcpyAsync", [&](RuntimeCall& call) {
    require_room(bytes, room);
    copy_matrix(call, {dst, bytes, 1, bytes}, {src, bytes, 1, bytes}, kind, &call.stream(stream));
  });
}

aclError aclrtMemcpy2d(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  return RuntimeCall::run("aclrtMemcpy2d", [&](RuntimeCall& call) {
    copy_matrix(call, {dst, width, height, dst_pitch}, {src, width, height, src_pitch}, kind, nullptr);
  });
}

aclError aclrtMemcpy2dAsync(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream) {
  return RuntimeCall::run("aclrtMemcpy2dAsync", [&](RuntimeCall& call) {
    copy_matrix(call, {dst, width, height, dst_pitch}, {src, width, height, src_pitch}, kind, &call.stream(stream));
  });
}

aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t bytes) {
  return RuntimeCall::run("aclrtMemset", [&](RuntimeCall& call) {
    require_room(bytes, room);
    if (bytes > 0) fill_rows(call, {dst, bytes}, value, nullptr);
  });
}

aclError aclrtMemsetAsync(void* dst, size_t room, int32_t value, size_t bytes, aclrtStream stream) {
  return RuntimeCall::run("aclrtMemsetAsync", [&](RuntimeCall& call) {
    require_room(bytes, room);
    if (bytes > 0) fill_rows(call, {dst, bytes}, value, &call.stream(stream));
  });
}

/// Each launch starts with the L2 cache that --l2 says, whatever this asks for.
aclError aclrtCmoAsync(void* pointer, size_t bytes, aclrtCmoType /*type*/, aclrtStream stream) {
  return RuntimeCall::run("aclrtCmoAsync", [&](RuntimeCall& call) {
    call.stream(stream);
    if (call.device.memory.find(reinterpret_cast<uint64_t>(pointer), bytes) == nullptr)
      throw Misuse("the bytes leave their allocation");
  });
}
}

}  // namespace ptosim::host
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
