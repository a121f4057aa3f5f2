// The loads and stores at any address. UB is reached in whole blocks, so a stream of them keeps the block that it has
// begun in an alignment register.
#include "isa/scope/vpto/addressing.hpp"

namespace ptosim::isa::scope::unaligned {
namespace {

/// What an alignment register holds.
struct Align {
  static Align in(const std::byte* bytes) { return lane_at<Align>(bytes, 0); }

  int64_t loaded_block = -1;  // For loads, the address of the block that it holds.
  /// For stores, the bytes from `begin` to `end` of a block, which have not been written yet.
  uint8_t begin = 0;
  uint8_t end = 0;
  std::array<std::byte, kBlockBytes> pending{};
};

constexpr int64_t block_of(int64_t address) { return address & -kBlockBytes; }

void start_stores(const Call& call) { set_lane(call.results[0], 0, Align{}); }

void start_loads(const Call& call) { set_lane(call.results[0], 0, Align{block_of(call.scalars[0])}); }

void load_at_once(const Call& call) {
  call.unit.require_aligned(call.scalars[0], size_of(call.form.ub_dtype));
  call.unit.read(call.results[0], call.scalars[0], kRegisterBytes);
}

/// The second scalar is the address at which the stream goes on.
void load_next(const Call& call) {
  const int64_t address = call.scalars[0];
  if (address != block_of(address) && Align::in(call.sources[0]).loaded_block != block_of(address)) {
    call.unit.report({Fault::Kind::Precondition,
                      fmt::format("its alignment register does not hold the block of the address {:#x}, so the first "
                                  "{} bytes would be wrong; prime it there with vldas",
                                  address, kBlockBytes - (address & (kBlockBytes - 1)))});
  }
  load_at_once(call);
  set_lane(call.results[1], 0, Align{block_of(call.scalars[1])});
}

int64_t find_next_load(const Form& form, Scalars& scalars) {
  const bool updates = form.modes[kUpdatesPointer] != 0;
  return scalars[1] =
             offset_by(scalars[0], updates ? scalars[1] : 1, updates ? form.modes[kOffsetUnit] : kRegisterBytes);
}

void loads_next(Binding& binding) {
  if (binding.updates_pointer() != (binding.signature.operands.size() == 3))
    throw invalid("it takes an increment exactly if it gives an updated pointer");
  offset_counts_elements(binding);
  binding.form.advance = find_next_load;
  binding.form.compute = load_next;
}

/// Adds bytes to a stream of stores: it writes the blocks that they complete, and keeps the rest pending.
void store_next(const Call& call, int64_t address, const std::byte* bytes, int64_t count) {
  const Align before = Align::in(call.sources[0]);
  const int64_t offset = address & (kBlockBytes - 1);
  std::array<std::byte, kRegisterBytes + 2 * kBlockBytes> joined{};
  std::ranges::copy(before.pending, joined.begin());
  std::memcpy(&joined[offset], bytes, count);
  const bool continues = before.begin < before.end && before.begin < offset;
  if (before.begin < before.end && before.end != offset) {
    call.unit.report({Fault::Kind::Precondition,
                      fmt::format("the stream's earlier store ended at byte {} of a block, and this one starts at byte "
                                  "{}, so pending bytes are lost; flush them with vstas or vstar first",
                                  before.end, offset)});
  }
  const int64_t begin = continues ? before.begin : offset;
  const int64_t whole = block_of(offset + count);
  if (whole > 0) call.unit.write(offset_by(block_of(address), begin, 1), &joined[begin], whole - begin);
  Align after{.begin = static_cast<uint8_t>(whole > 0 ? 0 : begin),
              .end = static_cast<uint8_t>(offset + count - whole)};
  std::copy_n(&joined[whole], kBlockBytes, after.pending.begin());
  set_lane(call.results[0], 0, after);
}

void flush(const Call& call, int64_t address) {
  const Align align = Align::in(call.sources[0]);
  // A register that nothing has set may hold any numbers.
  if (align.begin < align.end && align.end <= kBlockBytes)
    call.unit.write(offset_by(block_of(address), align.begin, 1), &align.pending[align.begin], align.end - align.begin);
}

void store_elements(const Call& call) {
  const int64_t count = std::clamp<int64_t>(call.scalars[1], 0, kRegisterBytes);
  call.unit.require_aligned(call.scalars[0], size_of(call.form.ub_dtype));
  store_next(call, call.scalars[0], call.sources[1], count);
  call.unit.use_only(count);
}

/// Turns the number of elements and the pointer into the address and the number of bytes.
int64_t count_stored_bytes(const Form& form, Scalars& scalars) {
  scalars = {scalars[1], int64_t{static_cast<uint32_t>(scalars[0])} * size_of(form.ub_dtype)};
  return offset_by(scalars[0], scalars[1], 1);
}

void stores_elements(Binding& binding) {
  binding.form.advance = count_stored_bytes;
  binding.form.compute = store_elements;
}

void store_squeezed(const Call& call) {
  Unit& unit = call.unit;
  store_next(call, offset_by(call.scalars[0], unit.stored_bytes, 1), call.sources[1], unit.squeezed_bytes);
  if (call.form.modes[0] != 0) unit.stored_bytes += unit.squeezed_bytes;
}

void stores_squeezed(Binding& binding) {
  binding.form.modes[0] = binding.choice();
  binding.form.compute = store_squeezed;
}

/// Stores one bit for each lane of a mask.
void store_mask_bits(const Call& call) {
  const Mask lanes(call.sources[1], kRegisterBytes, static_cast<int32_t>(size_of(call.form.ub_dtype)));
  std::array<std::byte, kBlockBytes> bits{};
  for (int64_t i = 0; i < lanes.lanes(); ++i) {
    if (lanes.has(i)) set_bit(bits.data(), i);
  }
  store_next(call, call.scalars[0], bits.data(), lanes.lanes() / 8);
}

void stores_mask_bits(Binding& binding) {
  const DType dtype = binding.form.ub_dtype;
  if (!same_storage(dtype, DType::U16) && !same_storage(dtype, DType::U32))
    throw invalid("base points to {}; expected u16 or u32", name_of(dtype));
  binding.require("value", binding.operand(1), Type::mask(size_of(dtype)));
  binding.form.advance = [](const Form& form, Scalars& scalars) {
    return offset_by(scalars[0], 1, kBlockBytes / size_of(form.ub_dtype));
  };
  binding.form.compute = store_mask_bits;
}

void flush_at_offset(const Call& call) { flush(call, call.scalars[0]); }
void flush_after_squeezed(const Call& call) { flush(call, offset_by(call.scalars[0], call.unit.stored_bytes, 1)); }

void store_stored_bytes(const Call& call) {
  const auto count = static_cast<uint32_t>(call.unit.stored_bytes);
  call.unit.require_aligned(call.scalars[0], sizeof(count));
  call.unit.write(call.scalars[0], reinterpret_cast<const std::byte*>(&count), sizeof(count));
}

template <bool IsImmediate>
void stores_special_register(Binding& binding) {
  if (!same_storage(binding.form.ub_dtype, DType::U32))
    throw invalid("destination points to {}; expected u32", name_of(binding.form.ub_dtype));
  if (IsImmediate) require_immediate(binding, 1);
  if (const int64_t offset = binding.constant(1).value_or(0); IsImmediate && offset != static_cast<int8_t>(offset))
    throw invalid("offset is {}; expected -128 to 127", offset);
  offset_counts(binding, IsImmediate ? 4 : 1);
  binding.form.reach_bytes = 4;
  binding.form.compute = store_stored_bytes;
}

template <Compute Run>
void computes(Binding& binding) {
  binding.form.compute = Run;
}

template <Compute Run>
void computes_at_offset(Binding& binding) {
  offset_counts_elements(binding);
  binding.form.compute = Run;
}

/// Binds a store of a stream, which may also write the pending bytes before its address.
template <void (*Bind)(Binding&)>
void streams(Binding& binding) {
  Bind(binding);
  binding.form.reach_bytes = kAnyReach;
}

}  // namespace

std::vector<Row> rows() {
  const Parameter source = pointer("source");
  const Parameter destination = pointer("destination");
  const Parameter base = pointer("base");
  const Parameter offset = integer("offset", DType::I32);
  const Mode special_register{"spr", {"AR"}};
  // clang-format off
  return {
      {.name = "vldas", .summary = "starts a stream of unaligned loads", .results = {align("result")}, .operands = {source},
       .bind = computes<start_loads>, .cost = Cost::Load},
      {.name = "vldus", .summary = "loads the next vector of a stream", .results = {vec("result"), align("updated_align"), kUpdatedBase},
       .operands = {source, align("align"), index("increment").optional()}, .bind = loads_next, .cost = Cost::Load,
       .flow = Flow::Lanewise},
      {.name = "uvld", .summary = "loads a vector from any address, as vldas and vldus do", .results = {vec("result")},
       .operands = {source, index("offset")}, .bind = computes_at_offset<load_at_once>, .cost = Cost::Load,
       .flow = Flow::Lanewise, .is_uncovered = true},
      {.name = "init_align", .summary = "starts a stream of unaligned stores", .results = {align("result")},
       .bind = computes<start_stores>, .cost = Cost::Free},
      {.name = "vstus", .summary = "adds the first offset elements of a vector to a stream",
       .results = {align("align_out"), kUpdatedBase}, .operands = {align("align_in"), offset, vec("value"), base},
       .bind = streams<stores_elements>, .cost = Cost::Store},
      {.name = "vstur", .summary = "adds the elements that vsqz has kept to a stream, AR bytes after base",
       .results = {align("align_out")}, .operands = {align("align_in"), vec("value"), base},
       .modes = {{"mode", {"NO_POST_UPDATE", "POST_UPDATE"}}}, .bind = streams<stores_squeezed>, .cost = Cost::Store},
      {.name = "pstu", .summary = "adds one bit for each lane of a mask to a stream", .results = {align("align_out"), pointer("base_out")},
       .operands = {align("align_in"), any_mask("value"), base}, .bind = streams<stores_mask_bits>, .cost = Cost::Store},
      {.name = "vstas", .summary = "writes the pending bytes of a stream that ends at this address", .results = {kUpdatedBase},
       .operands = {align("value"), destination, offset}, .bind = streams<computes_at_offset<flush_at_offset>>, .cost = Cost::Store},
      {.name = "vstar", .summary = "writes the pending bytes of a stream that ends AR bytes after destination",
       .operands = {align("value"), destination}, .bind = streams<computes<flush_after_squeezed>>, .cost = Cost::Store},
      {.name = "sprclr", .summary = "clears AR", .modes = {special_register},
       .bind = [](Binding& binding) { binding.form.compute = [](const Call& call) { call.unit.stored_bytes = 0; }; },
       .cost = Cost::Predicate},
      {.name = "sprsti", .summary = "stores AR, at a constant offset in words", .results = {kUpdatedBase},
       .operands = {destination, offset}, .modes = {special_register}, .bind = stores_special_register<true>, .cost = Cost::Store},
      {.name = "sprsts", .summary = "stores AR, at an offset in bytes", .results = {kUpdatedBase},
       .operands = {destination, offset}, .modes = {special_register}, .bind = stores_special_register<false>, .cost = Cost::Store},
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::unaligned
