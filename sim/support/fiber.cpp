#include "sim/support/fiber.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

// Null unless the program has AddressSanitizer, which must be told of each change of stack. Boost does that only in a
// build of its library that Debian lacks.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom, std::size_t* old_bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace ptosim::sim {
namespace {

namespace context = boost::context;

/// The exception that unwinds the body of a destroyed fiber. It is not a std::exception, so the body does not catch it.
struct Cancelled {};

/// One side of a switch of stacks: the fiber, or the code that resumes it.
struct Side {
  context::fiber context;
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
  void* saved = nullptr;
};

/// Tells AddressSanitizer that a switch begins. `unless_ended` is the side being left, or null if it has ended.
void depart(Side* unless_ended, const Side& to) {
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(unless_ended != nullptr ? &unless_ended->saved : nullptr, to.stack, to.stack_bytes);
}

/// Tells AddressSanitizer that a switch has finished.
void arrive(const Side& here, Side& from) {
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(here.saved, &from.stack, &from.stack_bytes);
}

/// Switches to `there`, and returns when control comes back.
void visit(Side& here, Side& there) {
  depart(&here, there);
  there.context = std::move(there.context).resume();
  arrive(here, there);
}

}  // namespace

struct Fiber::State {
  std::function<void()> body;
  Side caller;
  Side own;
  bool is_cancelled = false;
};

Fiber::Fiber(std::function<void()> body) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.body = std::move(body);
  const auto start = [&state](context::fiber&& caller) {
    arrive(state.own, state.caller);
    state.caller.context = std::move(caller);
    try {
      if (!state.is_cancelled) state.body();
    } catch (const Cancelled&) {
    }
    depart(nullptr, state.caller);
    return std::move(state.caller.context);
  };
  context::protected_fixedsize_stack allocator(kStackBytes);
  const context::stack_context stack = allocator.allocate();
  state.own = {{std::allocator_arg, context::preallocated(stack.sp, stack.size, stack), allocator, start},
               static_cast<const char*>(stack.sp) - stack.size,
               stack.size};
}

Fiber::~Fiber() {
  state_->is_cancelled = true;
  if (state_->own.context) resume();
}

void Fiber::resume() { visit(state_->caller, state_->own); }

void Fiber::suspend() {
  visit(state_->own, state_->caller);
  if (state_->is_cancelled) throw Cancelled();
}

}  // namespace ptosim::sim
