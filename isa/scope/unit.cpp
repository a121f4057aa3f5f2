#include "isa/scope/unit.hpp"

namespace ptosim::isa::scope {

bool Unit::admit(int64_t address, int64_t bytes) {
  if (address >= 0 && address < INT32_MAX && extend_to(address + bytes)) return true;
  report(out_of_bounds("bytes [{}, {}) leave UB", address, offset_by(address, 1, bytes)));
  return false;
}

void Unit::report_misaligned(int64_t address, int64_t alignment) {
  report({Fault::Kind::Misaligned,
          fmt::format("the address {:#x} in UB is not a multiple of {} bytes", address, alignment)});
}

}  // namespace ptosim::isa::scope
