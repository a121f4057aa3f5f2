// An access needs the alignment of the VPTO instructions that ptoas makes of it. Where that depends on the layouts
// that ptoas picks, the weakest need counts.
#include "isa/scope/vmi/accesses.hpp"

#include <algorithm>

#include "isa/scope/shuffles.hpp"
#include "isa/scope/vmi/families.hpp"

namespace ptosim::isa::scope::vmi::accesses {
namespace {

// The positions in Form::modes.
constexpr std::size_t kAlignment = 0;
constexpr std::size_t kRows = 1;
constexpr std::size_t kMerges = 2;

// The positions in Scalars.
constexpr std::size_t kAddress = 0;
constexpr std::size_t kOffset = 1;
constexpr std::size_t kStride = 2;
constexpr std::size_t kRepeatStride = 3;

using Staged = std::array<std::byte, std::size_t{2} * kMaxVectorBytes>;

bool stores(const Form& form) { return form.results.empty(); }

/// Moves some bytes of the op's vector, from its byte `at` on, between it and UB.
void move_bytes(const Call& call, int64_t at, int64_t address, int64_t bytes) {
  stores(call.form) ? call.unit.write(address, call.sources[0] + at, bytes)
                    : call.unit.read(call.results[0] + at, address, bytes);
}

int64_t checked_address(const Call& call) {
  call.unit.require_aligned(call.scalars[kAddress], call.form.modes[kAlignment]);
  return call.scalars[kAddress];
}

int64_t add_offset(const Form& form, Scalars& scalars) {
  scalars[kAddress] = offset_by(scalars[kAddress], scalars[kOffset], size_of(form.ub_dtype));
  return 0;
}

void reaches(Binding& binding, Compute compute, int64_t alignment, int64_t reach_bytes) {
  Form& form = binding.form;
  form.compute = compute;
  form.advance = binding.find("offset") != nullptr ? add_offset : nullptr;
  form.modes[kAlignment] = static_cast<int32_t>(alignment);
  form.reach_bytes = reach_bytes;
  form.has_scalar_stride = binding.find("stride") != nullptr;
  if (binding.find("passthru") != nullptr) {
    form.clears_inactive = true;
    form.merged = static_cast<int8_t>(form.sources.size() - 1);
  }
}

/// Returns how far some rows reach, if their stride in elements is a constant.
int64_t reach_of_rows(const Binding& binding, int64_t row_bytes) {
  const Value* stride = binding.find("stride");
  const int64_t elements = stride == nullptr ? 0 : stride->constant.value_or(-1);
  if (elements < 0 || elements > INT32_MAX) return kAnyReach;
  return std::min(kAnyReach, (binding.groups() - 1) * elements * size_of(binding.form.ub_dtype) + row_bytes);
}

int64_t address_of_row(const Call& call, int64_t row) {
  return offset_by(call.scalars[kAddress], call.scalars[kStride], row * size_of(call.form.ub_dtype));
}

/// Returns the alignment of an access to one slot for each group. ptoas can store slots one by one, but it loads
/// several only as a block, unless it fuses the load with a broadcast.
int64_t alignment_of_slots(const Binding& binding) {
  const bool is_block = !stores(binding.form) && binding.data().lanes > 1 && !binding.signature.feeds_broadcast;
  return is_block ? kBlockBytes : size_of(binding.form.ub_dtype);
}

void move_active_lanes(const Call& call) {
  const int64_t size = call.form.lead().element_bytes();
  const Mask active = call.mask();
  if (!active.is_full()) call.unit.require_aligned(call.scalars[kAddress], kBlockBytes);
  const int64_t address = checked_address(call);
  active.for_each_run(true, [&](int64_t first, int64_t count) {
    move_bytes(call, first * size, offset_by(address, first, size), count * size);
  });
}

void load_whole(const Call& call) { move_bytes(call, 0, checked_address(call), call.form.lead().bytes()); }

void load_interleaved(const Call& call) {
  const Type& type = call.form.lead();
  Staged staged;
  call.unit.read(staged.data(), checked_address(call), call.form.reach_bytes);
  for (int64_t i = 0; i < 2; ++i)
    take_every(call.results[i], staged.data() + i * type.element_bytes(), type.bytes(), type.element_bytes(), 2);
}

void store_interleaved(const Call& call) {
  const Type& type = call.form.lead();
  const int64_t pair = int64_t{2} * type.element_bytes();
  const int64_t address = checked_address(call);
  Staged staged;
  interleave(staged.data(), call.sources[0], call.sources[1], type.bytes(), type.element_bytes());
  call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
    call.unit.write(offset_by(address, first, pair), staged.data() + first * pair, count * pair);
  });
}

void load_unpacked(const Call& call) {
  const int64_t size = size_of(call.form.ub_dtype);
  Staged staged;
  call.unit.read(staged.data(), checked_address(call), call.form.reach_bytes);
  spread(call.results[0], staged.data(), call.form.reach_bytes, size, call.form.lead().element_bytes() / size);
}

void move_rows(const Call& call) {
  const int64_t rows = call.form.modes[kRows];
  const int64_t lanes = call.form.lead().lanes / rows;
  const int64_t bytes = lanes * size_of(call.form.ub_dtype);
  checked_address(call);
  if (call.scalars[kStride] == lanes) return move_bytes(call, 0, call.scalars[kAddress], rows * bytes);
  for (int64_t row = 0; row < rows; ++row) {
    call.unit.require_aligned(address_of_row(call, row), call.form.modes[kAlignment]);
    move_bytes(call, row * bytes, address_of_row(call, row), bytes);
  }
}

void store_low_bytes_of_rows(const Call& call) {
  Staged staged;
  take_every(staged.data(), call.sources[0], call.form.lead().lanes, 1, 4);
  const std::byte* source = staged.data();
  move_rows({call.form, call.results, &source, call.scalars, call.unit});
}

void load_and_repeat(const Call& call) {
  const Type& type = call.form.lead();
  const int64_t size = type.element_bytes();
  const int64_t lanes = type.lanes / call.form.modes[kRows];
  checked_address(call);
  for (int64_t row = 0; row < call.form.modes[kRows]; ++row) {
    std::array<std::byte, 8> element{};
    call.unit.read(element.data(), address_of_row(call, row), size);
    repeat_lane(call.results[0] + row * lanes * size, lanes, element.data(), size);
  }
}

/// Loads each block that has an active lane from `address_of(block)`, and clears the others.
template <typename AddressOf>
void load_active_blocks(const Call& call, AddressOf address_of) {
  const Type& type = call.form.lead();
  const int64_t size = type.element_bytes();
  const Mask active = call.form.mask == Form::kNone ? Mask(nullptr, type) : call.mask();
  std::memset(call.results[0], 0, type.bytes());
  int64_t next = 0;
  active.for_each_run(true, [&](int64_t first, int64_t count) {
    for (next = std::max(next, first * size / kBlockBytes); next * kBlockBytes < (first + count) * size; ++next) {
      const int64_t at = next * kBlockBytes;
      call.unit.require_aligned(address_of(next), kBlockBytes);
      move_bytes(call, at, address_of(next), std::min<int64_t>(kBlockBytes, type.bytes() - at));
    }
  });
}

int64_t address_of_block(const Call& call, int64_t block) {
  return offset_by(call.scalars[kAddress], block * static_cast<uint16_t>(call.scalars[kStride]), kBlockBytes);
}

int64_t add_offset_and_repeat_stride(const Form& form, Scalars& scalars) {
  scalars[kAddress] = offset_by(scalars[kAddress], static_cast<uint16_t>(scalars[kRepeatStride]), kBlockBytes);
  return add_offset(form, scalars);
}

void load_blocks(const Call& call) {
  load_active_blocks(call, [&](int64_t block) { return address_of_block(call, block); });
}

void store_blocks(const Call& call) {
  const int64_t size = call.form.lead().element_bytes();
  checked_address(call);
  call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
    for (int64_t at = first * size, end = (first + count) * size; at < end;) {
      const int64_t bytes = std::min(end - at, kBlockBytes - at % kBlockBytes);
      move_bytes(call, at, offset_by(address_of_block(call, at / kBlockBytes), at % kBlockBytes, 1), bytes);
      at += bytes;
    }
  });
}

void move_compacted(const Call& call) {
  const int64_t size = call.form.lead().element_bytes();
  int64_t address = checked_address(call);
  call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
    move_bytes(call, first * size, address, count * size);
    address = offset_by(address, count, size);
  });
}

/// Returns a lane of the op's indices, which stand just before its mask.
int64_t index_at(const Call& call, int64_t lane) {
  const std::byte* indices = call.sources[call.form.mask - 1];
  const bool is_short = call.form.sources[call.form.mask - 1].element_bytes() == 2;
  return is_short ? lane_at<uint16_t>(indices, lane) : lane_at<uint32_t>(indices, lane);
}

void check_merge(const Call& call) {
  if (call.form.modes[kMerges] != 0 && !call.mask().is_full()) report_nothing_to_merge(call);
}

void move_indexed(const Call& call) {
  const int64_t size = call.form.lead().element_bytes();
  const int64_t base = checked_address(call);
  call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i)
      move_bytes(call, i * size, offset_by(base, index_at(call, i), size), size);
  });
  check_merge(call);
}

void gather_blocks(const Call& call) {
  load_active_blocks(call, [&](int64_t block) { return offset_by(call.scalars[kAddress], index_at(call, block), 1); });
  check_merge(call);
}

void gathers(Binding& binding, Compute compute) {
  reaches(binding, compute, binding.data().element_bytes(), kAnyReach);
  binding.form.clears_inactive = !stores(binding.form);
  binding.form.modes[kMerges] = binding.merges() && !stores(binding.form) ? 1 : 0;
}

}  // namespace

void contiguous(Binding& binding) {
  const bool is_whole = !stores(binding.form) && binding.form.mask == Form::kNone;
  reaches(binding, is_whole ? load_whole : move_active_lanes, kBlockBytes, binding.data().bytes());
  if (is_whole) binding.form.flow = Flow::Lanewise;
}

void contiguous_or_slots(Binding& binding) {
  contiguous(binding);
  const int32_t lanes = binding.data().lanes;
  if (lanes == 1 || lanes == 2 || lanes == 4 || lanes == 8)
    binding.form.modes[kAlignment] = static_cast<int32_t>(alignment_of_slots(binding));
}

void interleaved(Binding& binding) {
  const bool is_store = stores(binding.form);
  reaches(binding, is_store ? store_interleaved : load_interleaved, kBlockBytes, int64_t{2} * binding.data().bytes());
  if (is_store) binding.form.cost = Cost::InterleavingStore;
  if (!is_store) binding.form.flow = Flow::Lanewise;
}

void unpacking(Binding& binding) {
  reaches(binding, load_unpacked, kBlockBytes, binding.data().lanes * size_of(binding.form.ub_dtype));
  binding.form.flow = Flow::Lanewise;
}

void by_rows(Binding& binding) {
  Form& form = binding.form;
  const Value& data = binding.data();
  const int64_t size = size_of(form.ub_dtype);
  const int64_t row_bytes = data.lanes / binding.groups() * size;
  reaches(binding, size == data.element_bytes() ? move_rows : store_low_bytes_of_rows,
          row_bytes == size ? alignment_of_slots(binding) : kBlockBytes, reach_of_rows(binding, row_bytes));
  form.modes[kRows] = binding.groups();
  // One instruction moves eight neighbouring slots, and any other slot takes one of its own.
  if (row_bytes == size)
    form.repeats = binding["stride"].constant == 1 ? static_cast<int32_t>(ceil_div(data.lanes, 8)) : data.lanes;
}

void broadcasting(Binding& binding) {
  const Value& data = binding.data();
  const int64_t size = data.element_bytes();
  // A group of whole registers is loaded from its own element, and shorter groups are loaded eight at a time.
  const bool is_by_element = binding.groups() == 1 || data.bytes() / binding.groups() % kRegisterBytes == 0;
  reaches(binding, load_and_repeat,
          is_by_element ? size
          : size == 2   ? 8 * size
                        : kBlockBytes,
          reach_of_rows(binding, size));
  binding.form.modes[kRows] = binding.groups();
}

void by_blocks(Binding& binding) {
  const int64_t stride = static_cast<uint16_t>(binding["block_stride"].constant.value_or(-1));
  const int64_t blocks = ceil_div(binding.data().bytes(), kBlockBytes);
  reaches(binding, stores(binding.form) ? store_blocks : load_blocks, kBlockBytes,
          ((blocks - 1) * stride + 1) * kBlockBytes);
  binding.form.advance = add_offset_and_repeat_stride;
}

void compacting(Binding& binding) {
  reaches(binding, move_compacted, binding.data().element_bytes(), binding.data().bytes());
}

void by_indices(Binding& binding) { gathers(binding, move_indexed); }

void by_block_offsets(Binding& binding) { gathers(binding, gather_blocks); }

}  // namespace ptosim::isa::scope::vmi::accesses
