// The intrinsics behind the stores of A5's vector registers.
#include "isa/library/vector_registers.hpp"

#include "frontends/cpp/intrinsics/binding.hpp"

namespace ptosim::cpp {
namespace {

/// Takes (dst, the value that a vdup put in the register, the bytes that it filled, the bytes to store).
void store_register(Invocation& call) {
  const isa::DType dtype = call.element_option();
  if (call.size() != 4 || call.integer(3) > call.integer(2))
    throw isa::invalid("ptosim has only the form that stores the lanes of a vdup");
  issue(call,
        library::store_uniform_register(call.core_state(), call.pointer(0), call.scalar(1).as(dtype), call.integer(3)));
}

/// Takes (dst, src, bytes), for a register that was loaded from src and is stored unchanged.
void copy_register(Invocation& call) {
  const int64_t bytes = call.integer(2);
  if (bytes != 0)
    issue(call, library::copy_through_register(call.core_state(), call.pointer(0), call.pointer(1), bytes));
}

}  // namespace

std::vector<Intrinsic> vector_register_intrinsics() {
  return {{"vsts", action(store_register)}, {"vsts after vldus", action(copy_register)}};
}

}  // namespace ptosim::cpp
