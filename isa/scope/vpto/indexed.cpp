// The gathers and the scatter, whose addresses in UB come from a vector of offsets.
#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope::indexed {
namespace {

/// Calls `move(place in the register, address, bytes)` for each active lane of the offsets.
template <typename Move>
void for_each_element(const Call& call, const std::byte* offsets, Move move) {
  const int64_t size = size_of(call.form.ub_dtype);
  call.unit.require_aligned(call.scalars[0], size);
  with_bits_type(call.form.mask_stride, [&]<typename Offset>(Offset) {
    call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
      for (int64_t i = first; i < first + count; ++i) {
        move(i * int64_t{sizeof(Offset)},
             offset_by(call.scalars[0], static_cast<int64_t>(lane_at<Offset>(offsets, i)), size), size);
      }
    });
  });
}

void gather(const Call& call) {
  std::memset(call.results[0], 0, kRegisterBytes);
  for_each_element(call, call.sources[0], [&](int64_t at, int64_t address, int64_t bytes) {
    call.unit.read(call.results[0] + at, address, bytes);
  });
}

void scatter(const Call& call) {
  for_each_element(call, call.sources[1], [&](int64_t at, int64_t address, int64_t bytes) {
    call.unit.write(address, call.sources[0] + at, bytes);
  });
}

void gather_blocks(const Call& call) {
  std::memset(call.results[0], 0, kRegisterBytes);
  for (int64_t block = 0; block < kRegisterBytes / kBlockBytes; ++block) {
    if (!call.mask().has(block)) continue;
    const int64_t address = offset_by(call.scalars[0], lane_at<uint32_t>(call.sources[0], block), 1);
    call.unit.require_aligned(address, kBlockBytes);
    call.unit.read(call.results[0] + block * kBlockBytes, address, kBlockBytes);
  }
  call.unit.use_only(kBlockBytes);
}

void has_offsets_of(Binding& binding, int64_t bytes, Compute compute) {
  const Type& offsets = binding.form.sources[binding.form.mask - 1];
  if (!same_storage(offsets.dtype, unsigned_of_size(bytes)))
    throw invalid("offsets is {}; expected integers of {} bits", offsets.to_string(), 8 * bytes);
  if (info_of(offsets.dtype).is_signed && !binding.in_library() &&
      (binding.row.name == "vgather2" || compute == scatter))
    throw invalid("offsets is {}; expected unsigned or signless integers", offsets.to_string());
  binding.govern_lanes_of(bytes);
  binding.form.reach_bytes = kAnyReach;
  binding.form.compute = compute;
}

/// Checks that the vector has the elements that the pointer has. A gather widens 8-bit integers to 16 bits.
void require_pointer_elements(const Binding& binding, bool may_widen) {
  const DType stored = binding.form.ub_dtype;
  const bool widens = may_widen && size_of(stored) == 1 && !binding.in_library();
  if (size_of(stored) <= 4 &&
      (widens ? binding.dtype() == (stored == DType::I8 ? DType::I16 : DType::U16) && !is_float(stored)
              : same_storage(binding.dtype(), stored) || binding.in_library()))
    return;
  throw invalid("it does not move {} between UB and {}", name_of(stored), binding.type.to_string());
}

void gathers(Binding& binding) {
  require_pointer_elements(binding, true);
  has_offsets_of(binding, std::max<int64_t>(size_of(binding.form.ub_dtype), 2), gather);
}

void gathers_by_words(Binding& binding) {
  if (!binding.in_library() && binding.type.element_bytes() != 4)
    throw invalid("result is {}; expected as many lanes as offsets has", binding.type.to_string());
  if (size_of(binding.form.ub_dtype) > 4) throw invalid("it does not gather {}", name_of(binding.form.ub_dtype));
  has_offsets_of(binding, 4, gather);
}

void scatters(Binding& binding) {
  require_pointer_elements(binding, false);
  has_offsets_of(binding, std::max<int64_t>(size_of(binding.form.ub_dtype), 2), scatter);
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<Parameter> result{vec("result")};
  const std::vector<Parameter> operands{pointer("source"), any_vec("offsets"), any_mask()};
  // clang-format off
  return {
      {.name = "vgather2", .summary = "loads the element at each active offset, and widens an 8-bit one with zeros",
       .results = result, .operands = operands, .bind = gathers, .cost = Cost::Gather},
      {.name = "vgather2_bc", .summary = "loads the element at each active offset into a 32-bit lane", .results = result,
       .operands = operands, .bind = gathers_by_words, .cost = Cost::Gather},
      {.name = "vgatherb", .summary = "loads the block at each of the first eight offsets, which count bytes", .results = result,
       .operands = operands, .bind = [](Binding& binding) { has_offsets_of(binding, 4, gather_blocks); }, .cost = Cost::BlockGather},
      {.name = "vscatter", .summary = "stores each active lane at its offset",
       .operands = {vec("value"), pointer("destination"), any_vec("offsets"), any_mask()}, .bind = scatters, .cost = Cost::Scatter,
       .note = "Of lanes with equal offsets the last one wins here, and any may on a board. An 8-bit vector gives its even lanes."},
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::indexed
