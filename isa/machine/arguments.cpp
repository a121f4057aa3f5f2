#include "isa/machine/arguments.hpp"

#include <algorithm>
#include <stdexcept>

namespace ptosim::isa::machine {

const Parameter& Arguments::parameter(std::string_view name) const {
  const auto found = std::ranges::find(row.parameters, name, &Parameter::name);
  if (found == row.parameters.end()) throw std::logic_error(fmt::format("{} has no parameter {}", row.name, name));
  return *found;
}

int64_t Arguments::operator[](std::string_view name) {
  const Parameter& field = parameter(name);
  const int64_t whole = given(field);
  if (field.bits == 64) return whole;
  const int64_t cut = bits_of(whole, 0, field.bits);
  if (cut != whole) {
    faults.emplace_back(Fault::Kind::FieldOverflow,
                        fmt::format("{} is {}, but its field has {} bit{}, so the hardware gets {}", name, whole,
                                    field.bits, field.bits == 1 ? "" : "s", cut));
  }
  return cut;
}

void Arguments::check_alignment(std::string_view name, Space space, int64_t address, int64_t alignment) {
  if (address % alignment == 0) return;
  faults.emplace_back(Fault::Kind::Misaligned, fmt::format("{} is at {:#x} in {}, which is no multiple of {}", name,
                                                           address, memory_name(space), alignment));
}

int64_t Arguments::address(std::string_view name, std::optional<int64_t> alignment) {
  const Parameter& pointer = parameter(name);
  // No memory is this large, and below it no sum of offsets can overflow.
  constexpr int64_t kFarBytes = int64_t{1} << 62;
  if (given(pointer) > kFarBytes || given(pointer) < -kFarBytes)
    throw out_of_bounds("{} is at {:#x}, which lies outside {}", name, given(pointer), memory_name(pointer.space));
  if (pointer.space != Space::Gm)
    check_alignment(name, pointer.space, given(pointer), alignment.value_or(alignment_of(pointer.space)));
  return given(pointer);
}

Scalar Arguments::value(std::string_view name) const {
  const Parameter& number = parameter(name);
  const DType dtype = number.typing == Parameter::Typing::Dst ? dst_type() : src_type();
  const int64_t bits = 8 * size_of(dtype);
  return {dtype, static_cast<uint64_t>(bits == 64 ? given(number) : bits_of(given(number), 0, static_cast<int>(bits)))};
}

}  // namespace ptosim::isa::machine
