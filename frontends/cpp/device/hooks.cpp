// The functions that the compiler's instrumentation calls, which are linked into each kernel. The sanitizers and the
// linker dictate their names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "ptosim/builtins.hpp"

using ptosim::abi::Access;

#define FRAME __builtin_frame_address(0)

namespace ptosim::abi {

Link ptosim_link{};

uint64_t ptosim_call(const char* name, const Arg* args, size_t count) {
  // The constructor of a global runs before the kernel is joined to a core.
  return ptosim_link.call != nullptr ? ptosim_link.call(FRAME, name, args, count) : 0;
}

uint64_t issue(const char* name, Element dst, Element src, int count, ...) {
  int64_t words[kMaxWords];
  va_list given;
  va_start(given, count);
  for (int i = 0; i < count; ++i) words[i] = va_arg(given, int64_t);
  va_end(given);
  return ptosim_link.issue != nullptr ? ptosim_link.issue(FRAME, name, dst, src, words, count) : 0;
}

uint64_t run_thread_op(const ThreadOp& op) {
  return ptosim_link.thread_op != nullptr ? ptosim_link.thread_op(FRAME, op) : 0;
}

ThreadLoop::ThreadLoop() : outer(ptosim_link.thread_loop), code(__builtin_return_address(0)) {
  ptosim_link.thread_loop = this;
}

ThreadLoop::~ThreadLoop() { ptosim_link.thread_loop = outer; }

void record(const char* name, int form, const RegisterArgument* arguments, const volatile void* const* places) {
  if (ptosim_link.record != nullptr) ptosim_link.record(FRAME, name, form, arguments, places);
}

CountedLoop::CountedLoop() : outer(ptosim_link.counted_loop) { ptosim_link.counted_loop = this; }
CountedLoop::~CountedLoop() { ptosim_link.counted_loop = outer; }

int64_t offset_in_loops(const uint32_t* strides, size_t count) {
  uint64_t offset = 0;
  const CountedLoop* loop = ptosim_link.counted_loop;
  for (; loop != nullptr && count > 0; loop = loop->outer) offset += (loop->trips - 1) * uint64_t{strides[--count]};
  if (loop != nullptr || count > 0) call("vag");
  return static_cast<int32_t>(offset);
}

VectorScope::VectorScope() : outer_loop(ptosim_link.counted_loop) {
  ptosim_link.counted_loop = nullptr;
  if (ptosim_link.scope != nullptr) ptosim_link.scope(FRAME, true);
}

VectorScope::~VectorScope() {
  ptosim_link.counted_loop = outer_loop;
  if (ptosim_link.scope != nullptr) ptosim_link.scope(FRAME, false);
}

TileOp::TileOp(const char* own_name, const HeldArgument* own_arguments, size_t own_count)
    : name(own_name), arguments(own_arguments), count(own_count) {
  if (ptosim_link.tile_op == nullptr) ptosim_link.tile_op = this;
}

TileOp::~TileOp() {
  if (ptosim_link.tile_op == this) ptosim_link.tile_op = nullptr;
  for (const HeldArgument* each = arguments; each != arguments + count; ++each) {
    if (each->kind == HeldArgument::Kind::Tile) *each->pointer = on_chip_pointer(each->tile_type, *each->pointer);
  }
}

// The source's host code is built with its device code, so this must link, although that host code never runs.
void launch_held(int64_t /*blocks*/, void* /*stream*/) { call("a launch inside a kernel"); }

}  // namespace ptosim::abi

namespace {

using ptosim::abi::ptosim_link;

/// Returns whether an access needs no report: it is to the kernel's own stack or image, or no core is attached yet.
bool is_own(uintptr_t address, void* frame) {
  return (address >= reinterpret_cast<uintptr_t>(frame) && address < ptosim_link.stack_end) ||
         address - ptosim_link.image_begin < ptosim_link.image_bytes || ptosim_link.access == nullptr;
}

[[gnu::always_inline]] inline void show(void* frame, const void* pointer, size_t bytes, Access access) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (bytes != 0 && !is_own(address, frame)) ptosim_link.access(frame, address, bytes, access);
}

/// Reports a comparison to ptosim. It is identified by its own address and by that of its function's caller, since a
/// helper such as min has many callers.
[[gnu::always_inline]] inline void compare(void* frame, int64_t left, int64_t right, uint64_t which = 0) {
  // The paths inside a tile op of the user's pto-isa are not the kernel's own.
  if (ptosim_link.compare == nullptr || ptosim_link.tile_op != nullptr) return;
  const auto* record = static_cast<const uintptr_t* const*>(frame);
  const uint64_t own = reinterpret_cast<uintptr_t>(record[1]) - ptosim_link.image_begin;
  const uint64_t caller = record[0][1] - ptosim_link.image_begin;
  ptosim_link.compare((caller < ptosim_link.image_bytes ? caller << 32 : 0) + own + (which << 24), left, right);
}

void stop(const char* cause) { ptosim::abi::call("trap", ptosim::abi::text_arg(cause)); }

/// The undefined-behaviour sanitizer's description of a type. The sanitizer dictates this layout and the next.
struct TypeDescriptor {
  uint16_t kind;
  uint16_t info;  // For an integer, twice the logarithm of its width, plus one if it is signed.
  char quoted_name[1];
};

/// The sanitizer's description of an array access.
struct Subscript {
  const char* file;
  uint32_t line, column;
  const TypeDescriptor* array;
  const TypeDescriptor* index;
};

}  // namespace

extern "C" {

#define HOOK(name, bytes, access) \
  void __tsan_##name(void* address) { show(FRAME, address, bytes, Access::access); }
#define HOOKS(bytes)                                        \
  HOOK(read##bytes, bytes, Read)                            \
  HOOK(unaligned_read##bytes, bytes, CopyFrom)              \
  HOOK(volatile_read##bytes, bytes, VolatileRead)           \
  HOOK(unaligned_volatile_read##bytes, bytes, VolatileRead) \
  HOOK(write##bytes, bytes, Write)                          \
  HOOK(unaligned_write##bytes, bytes, CopyTo)               \
  HOOK(volatile_write##bytes, bytes, VolatileWrite)         \
  HOOK(unaligned_volatile_write##bytes, bytes, VolatileWrite)
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
HOOK(vptr_read, sizeof(void*), Read)
HOOK(vptr_update, sizeof(void*), Write)

void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}
void __tsan_read_range(void* address, size_t bytes) { show(FRAME, address, bytes, Access::CopyFrom); }
void __tsan_write_range(void* address, size_t bytes) { show(FRAME, address, bytes, Access::CopyTo); }

void __sanitizer_cov_trace_pc() {
  if (--ptosim_link.blocks_until_tick == 0 && ptosim_link.tick != nullptr) ptosim_link.tick(FRAME);
}

#define COMPARISONS(bytes, Integer)                                                                   \
  void __sanitizer_cov_trace_cmp##bytes(Integer left, Integer right) { compare(FRAME, left, right); } \
  void __sanitizer_cov_trace_const_cmp##bytes(Integer left, Integer right) { compare(FRAME, left, right); }
COMPARISONS(1, uint8_t)
COMPARISONS(2, uint16_t)
COMPARISONS(4, int32_t)
COMPARISONS(8, int64_t)
void __sanitizer_cov_trace_cmpf(float /*left*/, float /*right*/) {}
void __sanitizer_cov_trace_cmpd(double /*left*/, double /*right*/) {}
// The table holds the number of cases, their width in bits, and then their values.
void __sanitizer_cov_trace_switch(int64_t value, const int64_t* table) {
  const auto narrowed = [&](int64_t number) { return table[1] == 32 ? static_cast<int32_t>(number) : number; };
  for (int64_t i = 0; ptosim_link.compare != nullptr && i < table[0]; ++i)
    compare(FRAME, narrowed(value), narrowed(table[2 + i]), i);
}

// Reports an array index that is out of bounds. No other hook sees an access to the kernel's own stack, past which lies
// ptosim's.
void __ubsan_handle_out_of_bounds(const Subscript* subscript, uintptr_t bits) {
  const int width = 1 << (subscript->index->info >> 1);
  const int spare = (subscript->index->info & 1) != 0 && width < 64 ? 64 - width : 0;
  ptosim::abi::call("array access", static_cast<int64_t>(bits << spare) >> spare,
                    ptosim::abi::text_arg(subscript->array->quoted_name));
}

void* __real_memmove(void* dst, const void* src, size_t bytes);
void* __real_memset(void* dst, int value, size_t bytes);

void* __wrap_memmove(void* dst, const void* src, size_t bytes) {
  show(FRAME, src, bytes, Access::CopyFrom);
  show(FRAME, dst, bytes, Access::CopyTo);
  return __real_memmove(dst, src, bytes);
}
void* __wrap_memset(void* dst, int value, size_t bytes) {
  show(FRAME, dst, bytes, Access::CopyTo);
  return __real_memset(dst, value, bytes);
}
void* __wrap_memcpy(void* dst, const void* src, size_t bytes) { return __wrap_memmove(dst, src, bytes); }
void* __tsan_memcpy(void* dst, const void* src, size_t bytes) { return __wrap_memmove(dst, src, bytes); }
void* __tsan_memmove(void* dst, const void* src, size_t bytes) { return __wrap_memmove(dst, src, bytes); }
void* __tsan_memset(void* dst, int value, size_t bytes) { return __wrap_memset(dst, value, bytes); }

int __wrap_printf(const char* format, ...) {
  char text[4096];
  va_list values;
  va_start(values, format);
  const int length = std::vsnprintf(text, sizeof text, format, values);
  va_end(values);
  ptosim::abi::call("printf", ptosim::abi::text_arg(text));
  return length;
}
int __wrap_puts(const char* text) { return __wrap_printf("%s\n", text); }

void __wrap_abort() { stop("it called abort"); }
void __wrap_exit(int /*status*/) { stop("it called exit"); }
void __wrap___assert_fail(const char* condition) {
  char text[1024];
  std::snprintf(text, sizeof text, "the assertion %s failed", condition);
  stop(text);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
