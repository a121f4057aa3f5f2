// Runs a compiled C++ kernel on a simulated core.
#pragma once

#include <csetjmp>
#include <csignal>
#include <exception>

#include "frontends/cpp/run/addresses.hpp"
#include "frontends/cpp/run/pointer_access.hpp"
#include "frontends/cpp/run/scope_recorder.hpp"
#include "frontends/cpp/run/sites.hpp"
#include "frontends/cpp/run/thread_ops.hpp"
#include "frontends/cpp/run/tile_places.hpp"
#include "sim/api/restart.hpp"
#include "sim/core/core.hpp"

namespace ptosim::cpp {

class Execution;

/// What the cores of a launch have in common.
struct LaunchContext {
  uint64_t (*call_intrinsic)(Execution& execution, const char* name, std::span<const abi::Arg> args) = nullptr;
  AddressMap addresses;
  CallSites* call_sites = nullptr;
  const sim::SourceOp* entry = nullptr;
  /// Called when the kernel uses a buffer for signals or reads its rank there. Throws a sim::Restart if the launch was
  /// not set up for that use.
  std::function<void(int buffer, sim::BufferUse use)> on_buffer_use;
};

/// One core's run of a kernel for one block. The kernel's code runs natively, and calls back for each intrinsic and for
/// each access through a pointer.
class Execution {
 public:
  using Body = std::function<void(const void* arguments)>;

  /// Calls `body`, which enters the image, with a copy of the arguments that the kernel may read. Throws a sim::Error
  /// if the kernel crashes or cannot go on.
  static void run(sim::Core& core, Image& image, const LaunchContext& launch, std::span<const std::byte> arguments,
                  const Body& body);

  /// Does the same for one SIMT thread, which shares the static variables of the core that has launched it.
  static void run_thread(ThreadContext& context, std::span<const std::byte> arguments, void (*body)(const void*));

  /// Returns the execution whose kernel code is running now, or null.
  static Execution* current();

  /// Puts this core's static variables back into the image. Call it before touching the kernel's objects, if another
  /// core may have run since the kernel called ptosim.
  void restore_statics() { image.swap_in(statics_); }
  /// Sets `call_site` and `origin` to the kernel's current call, which it finds by walking the stack.
  void locate_call(const char* name);
  /// Returns the tile op of the user's pto-isa that the located call is a part of, or null. It lasts until the next
  /// call.
  const sim::LibraryOp* library_op();
  /// Counts a call of an intrinsic towards the limit on loop iterations. Several calls count as one iteration.
  void count_call();
  /// Ends the block here, as if the kernel had returned.
  [[noreturn]] void end_block() { throw BlockEnded(); }
  /// Returns whether an address is on the kernel's stack or in its image, where ptosim may read and write it.
  bool owns(const void* place) const {
    const auto address = reinterpret_cast<uintptr_t>(place);
    return (place >= frame_ && address < stack_end_) || image.contains(address);
  }
  /// Returns the kernel's stack and its static variables. With the memories, they decide what its code does next.
  std::array<std::span<const std::byte>, 2> state() const;

  sim::Core& core;
  Image& image;
  const LaunchContext& launch;
  CallSite* call_site = nullptr;
  sim::OpInstance origin;
  std::vector<sim::Fifo*> fifos;
  PointerAccess pointers{*this};
  ScopeRecorder scopes{*this};
  TilePlaces tile_places;
  ThreadContext* in_thread = nullptr;  // Null unless this is the run of a SIMT thread.

 private:
  /// Thrown by end_block().
  struct BlockEnded : std::exception {};
  class CrashHandler;

  Execution(sim::Core& own_core, Image& own_image, const LaunchContext& shared);
  explicit Execution(ThreadContext& context);
  ~Execution() { image.swap_out(own_statics_); }

  /// Does ptosim's work for a hook that the kernel has called. `frame` is the hook's frame record.
  template <typename Work>
  static uint64_t enter(void* frame, Work work);
  static void on_signal(int number, siginfo_t* info, void* context);
  [[gnu::noinline]] void call_kernel(const Body& body, const void* arguments);
  /// Calls the kernel, and throws whatever has ended it early.
  void run_to_end(const Body& body, const void* arguments);
  void append_position(sim::simt::Position& position) const;
  /// Prepares to hand control to the kernel.
  void resume();
  sim::Error crash() const;

  Image::Statics own_statics_;
  Image::Statics& statics_ = own_statics_;
  uintptr_t stack_end_ = 0;
  uint32_t calls_ = 0;
  void* frame_ = nullptr;
  CallSites::Chain chain_;
  std::vector<int64_t> visits_;  // By SourceOp::number.
  std::vector<sim::LibraryOp::Tile> held_tiles_;
  sim::LibraryOp library_op_;
  sigjmp_buf exit_{};
  std::exception_ptr thrown_;
  int signal_ = 0;
  uintptr_t faulting_code_ = 0;
  uintptr_t faulting_address_ = 0;
};

}  // namespace ptosim::cpp
