// One core running a built kernel for one block.
#pragma once

#include <csetjmp>
#include <csignal>
#include <exception>
#include <unordered_map>

#include "frontends/cpp/run/addresses.hpp"
#include "frontends/cpp/run/pointer_access.hpp"
#include "frontends/cpp/run/sites.hpp"
#include "sim/api/restart.hpp"
#include "sim/core/core.hpp"

namespace ptosim::cpp {

class Execution;

/// What the cores of a launch have in common.
struct Surroundings {
  uint64_t (*call_intrinsic)(Execution& execution, const char* name, std::span<const abi::Arg> args) = nullptr;
  AddressMap addresses;
  Places* places = nullptr;
  const sim::SourceOp* entry = nullptr;
  /// Hears of each such use of a buffer, and throws a sim::Restart if the launch was not set up for it.
  std::function<void(int buffer, sim::BufferUse use)> on_buffer_use;
};

class Execution {
 public:
  using Body = std::function<void(const void* arguments)>;

  /// Calls `body`, which enters the image, with a copy of the arguments that the kernel may read. Throws a sim::Error
  /// if the kernel crashes or cannot go on.
  static void run(sim::Core& core, Image& image, const Surroundings& surroundings, std::span<const std::byte> arguments,
                  const Body& body);

  /// Call it before touching the kernel's objects, if anything since the kernel's call may have let another core run.
  void reclaim_statics() { image.lend_to(statics_); }
  /// The place and the origin become those of the kernel's current call.
  void arrive(const char* name);
  /// Many calls of intrinsics count as one trip of a loop.
  void count_call();
  /// Ends the block here, as if the kernel had returned.
  [[noreturn]] void leave() { throw Left(); }
  /// All that decides what the kernel's scalar code does next, apart from the memories.
  std::array<std::span<const std::byte>, 2> state() const;

  sim::Core& core;
  Image& image;
  const Surroundings& surroundings;
  Place* place = nullptr;
  sim::OpInstance origin;
  std::vector<sim::Fifo*> fifos;
  PointerAccess pointers{*this};

 private:
  struct Left : std::exception {};
  class Watch;

  Execution(sim::Core& own_core, Image& own_image, const Surroundings& shared);
  ~Execution() { image.take_back(statics_); }

  template <typename Work>
  static uint64_t enter(void* frame, Work work);
  static void on_signal(int number, siginfo_t* info, void* context);
  [[gnu::noinline]] void call_kernel(const Body& body, const void* arguments);
  void resume();
  sim::Error crash() const;

  Image::Statics statics_;
  uintptr_t stack_end_ = 0;
  uint32_t calls_ = 0;
  void* frame_ = nullptr;
  std::vector<uintptr_t> code_;
  std::unordered_map<const Place*, int64_t> visits_;
  sigjmp_buf exit_{};
  std::exception_ptr thrown_;
  int signal_ = 0;
  uintptr_t faulting_code_ = 0;
  uintptr_t faulting_address_ = 0;
};

}  // namespace ptosim::cpp
