// The loads and stores of whole registers at aligned addresses, with their distribution modes, and mem_bar.
#include "isa/scope/shuffles.hpp"
#include "isa/scope/vpto/addressing.hpp"

namespace ptosim::isa::scope::aligned {
namespace {

// The positions in Form::modes.
constexpr std::size_t kLaneBytes = 0;
constexpr std::size_t kAlignment = 1;
constexpr std::size_t kStep = 2;

constexpr int64_t kBlocks = kRegisterBytes / kBlockBytes;
constexpr int64_t kMaskBytes = kRegisterBytes / 8;
using Staged = std::array<std::byte, std::size_t{4} * kRegisterBytes>;

/// Reads all the bytes that a load reaches.
void stage(const Call& call, Staged& staged) {
  call.unit.require_aligned(call.scalars[0], call.form.modes[kAlignment]);
  call.unit.read(staged.data(), call.scalars[0], call.form.reach_bytes);
}

/// Writes all the bytes that a store reaches.
void write_all(const Call& call, const std::byte* bytes) {
  call.unit.require_aligned(call.scalars[0], call.form.modes[kAlignment]);
  call.unit.write(call.scalars[0], bytes, call.form.reach_bytes);
}

// ---- Vector loads

void load_plain(const Call& call) {
  call.unit.require_aligned(call.scalars[0], kBlockBytes);
  call.unit.read(call.results[0], call.scalars[0], kRegisterBytes);
}

/// Repeats each lane that it reads until the lanes fill the register.
void load_repeating(const Call& call) {
  Staged staged;
  stage(call, staged);
  const int64_t size = call.form.modes[kLaneBytes];
  const int64_t lanes = call.form.reach_bytes / size;
  if (lanes > kBlocks) return interleave(call.results[0], staged.data(), staged.data(), kRegisterBytes / 2, size);
  for (int64_t i = 0, bytes = kRegisterBytes / lanes; i < lanes; ++i) {
    int64_t bits = 0;
    std::memcpy(&bits, &staged[i * size], size);
    splat(call.results[0] + i * bytes, bytes, size, bits);
  }
}

void load_block(const Call& call) {
  Staged staged;
  stage(call, staged);
  for (int64_t i = 0; i < kBlocks; ++i) std::memcpy(call.results[0] + i * kBlockBytes, staged.data(), kBlockBytes);
}

/// Takes every second or fourth lane. A second result starts one lane later.
void load_sparsely(const Call& call) {
  Staged staged;
  stage(call, staged);
  const int64_t size = call.form.modes[kLaneBytes];
  for (std::size_t i = 0; i < call.form.results.size(); ++i)
    take_every(call.results[i], &staged[i * size], kRegisterBytes, size, call.form.reach_bytes / kRegisterBytes);
}

void load_spreading(const Call& call) {
  Staged staged;
  stage(call, staged);
  const int64_t bytes = call.form.reach_bytes;
  spread(call.results[0], staged.data(), bytes, call.form.modes[kLaneBytes], kRegisterBytes / bytes);
}

void load_blocks_in_turn(const Call& call) {
  Staged staged;
  stage(call, staged);
  for (int64_t i = 0; i < 2 * kBlocks; ++i)
    std::memcpy(call.results[i % 2] + i / 2 * kBlockBytes, &staged[i * kBlockBytes], kBlockBytes);
}

/// The distribution modes of a load whose names start alike.
struct LoadDistribution {
  std::string_view stem;
  Compute compute;
  int64_t bytes;  // How many it reads, or else zero.
  int64_t lanes = 0;
};

// clang-format off
constexpr auto kLoads = std::to_array<LoadDistribution>({
    {"NORM",     load_plain,          kRegisterBytes},
    {"BRC_BLK",  load_block,          kBlockBytes},
    {"BRC",      load_repeating,      0, 1},
    {"E2B",      load_repeating,      0, kBlocks},
    {"US",       load_repeating,      kRegisterBytes / 2},
    {"UNPK4",    load_spreading,      kRegisterBytes / 4},
    {"UNPK",     load_spreading,      kRegisterBytes / 2},
    {"DS",       load_sparsely,       int64_t{2} * kRegisterBytes},
    {"SPLT2CHN", load_sparsely,       int64_t{2} * kRegisterBytes},
    {"SPLT4CHN", load_sparsely,       int64_t{4} * kRegisterBytes},
    {"DINTLV",   load_sparsely,       int64_t{2} * kRegisterBytes},
    {"BDINTLV",  load_blocks_in_turn, int64_t{2} * kRegisterBytes},
});
// clang-format on

void loads(Binding& binding) {
  Form& form = binding.form;
  const std::string_view dist = binding.word().empty() ? "NORM" : binding.word();
  const auto& found = *std::ranges::find_if(kLoads, [&](const auto& row) { return dist.starts_with(row.stem); });
  form.modes[kLaneBytes] = lane_bytes_in(dist, 1);
  form.reach_bytes = found.bytes + found.lanes * form.modes[kLaneBytes];
  form.modes[kAlignment] = static_cast<int32_t>(std::min(form.reach_bytes, kBlockBytes));
  form.compute = found.compute;
  const bool keeps_order = found.compute != load_block && found.compute != load_blocks_in_turn && found.lanes != 1;
  form.flow = keeps_order ? Flow::Lanewise : Flow::Active;
  offset_counts_elements(binding);
}

// ---- Vector stores

/// Writes the active lanes of `bytes`, each of which takes `size` bytes in UB.
void write_active(const Call& call, const std::byte* bytes, int64_t size) {
  call.unit.require_aligned(call.scalars[0], kBlockBytes);
  call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
    call.unit.write(offset_by(call.scalars[0], first, size), bytes + first * size, count * size);
  });
}

void store_plain(const Call& call) { write_active(call, call.sources[0], call.form.mask_stride); }

void store_first(const Call& call) {
  write_all(call, call.sources[0]);
  call.unit.use_only(call.form.reach_bytes);
}

void store_packing(const Call& call) {
  Staged staged;
  const int64_t size = call.form.modes[kLaneBytes] / call.form.modes[kStep];
  take_every(staged.data(), call.sources[0], call.form.reach_bytes, size, call.form.modes[kStep]);
  write_active(call, staged.data(), size);
}

/// Cuts each block into as many planes as there are channels, and interleaves their lanes.
void store_merging(const Call& call) {
  Staged staged;
  const int64_t size = call.form.modes[kLaneBytes];
  const int64_t channels = call.form.modes[kStep];
  for (int64_t at = 0; at < kRegisterBytes; at += size) {
    const int64_t lane = at % kBlockBytes / size;
    const int64_t from = at - at % kBlockBytes + lane % channels * (kBlockBytes / channels) + lane / channels * size;
    std::memcpy(&staged[at], call.sources[0] + from, size);
  }
  write_active(call, staged.data(), size * channels);
  call.unit.use_only(kRegisterBytes);
}

void stores(Binding& binding) {
  Form& form = binding.form;
  const std::string_view dist = binding.word();
  const int32_t own = std::min(binding.type.element_bytes(), 4);
  const int32_t size = form.modes[kLaneBytes] = lane_bytes_in(dist, own);
  const int32_t step = form.modes[kStep] = dist.starts_with("PK4") || dist.starts_with("MRG4") ? 4 : 2;
  offset_counts_elements(binding);
  form.compute = dist.starts_with("PK") ? store_packing : dist.starts_with("MRG") ? store_merging : store_plain;
  if (form.compute == store_packing) form.reach_bytes = kRegisterBytes / step;
  if (form.compute != store_plain) return binding.govern_lanes_of(form.compute == store_packing ? size : size * step);
  if (!is_low_precision(binding.dtype()) && binding.type.element_bytes() < 8) binding.govern_lanes_of(own);
  form.mask_stride = size;
  if (!dist.starts_with("1PT")) return;
  form.reach_bytes = form.modes[kAlignment] = size;
  form.mask = Form::kNone;
  form.compute = store_first;
}

void store_interleaving(const Call& call) {
  Staged staged;
  interleave(staged.data(), call.sources[0], call.sources[1], kRegisterBytes, call.form.modes[kLaneBytes]);
  write_all(call, staged.data());
}

void stores_two(Binding& binding) {
  binding.form.modes = {lane_bytes_in(binding.word(), 1), kBlockBytes};
  binding.form.reach_bytes = int64_t{2} * kRegisterBytes;
  binding.form.mask = Form::kNone;
  binding.form.compute = store_interleaving;
  offset_counts_elements(binding);
}

// ---- Blocks with a stride

/// Returns the address of one of the register's blocks.
int64_t block_address(const Call& call, int64_t block) {
  return offset_by(call.scalars[0], block * static_cast<uint16_t>(call.scalars[1]), kBlockBytes);
}

void load_blocks(const Call& call) {
  call.unit.require_aligned(call.scalars[0], kBlockBytes);
  std::memset(call.results[0], 0, kRegisterBytes);
  for (int64_t block = 0; block < kBlocks; ++block) {
    if ((lane_at<uint32_t>(call.sources[0], block) & Mask::lane_bits(call.form.mask_stride)) != 0)
      call.unit.read(call.results[0] + block * kBlockBytes, block_address(call, block), kBlockBytes);
  }
}

void store_blocks(const Call& call) {
  call.unit.require_aligned(call.scalars[0], kBlockBytes);
  const int64_t size = call.form.mask_stride;
  call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
    for (int64_t at = first * size, end = (first + count) * size; at < end;) {
      const int64_t bytes = std::min(end - at, kBlockBytes - at % kBlockBytes);
      call.unit.write(offset_by(block_address(call, at / kBlockBytes), at % kBlockBytes, 1), call.sources[0] + at,
                      bytes);
      at += bytes;
    }
  });
}

int64_t apply_repeat_stride(const Form& form, Scalars& scalars) {
  scalars[2] = static_cast<uint16_t>(scalars[2]);
  return apply_offset<2>(form, scalars);
}

template <Compute Move>
void moves_blocks(Binding& binding) {
  offset_counts(binding, kBlockBytes);
  binding.form.advance = apply_repeat_stride;
  const std::optional<int64_t> stride = binding.constant(Move == load_blocks ? 1 : 2);
  binding.form.reach_bytes = ((kBlocks - 1) * static_cast<uint16_t>(stride.value_or(-1)) + 1) * kBlockBytes;
  binding.form.compute = Move;
}

// ---- Masks

/// Copies bits between a mask and its image in UB, either of which may have twice as many as the other.
void resample_bits(std::byte* to, int64_t to_bytes, const std::byte* from, int64_t from_bytes) {
  if (to_bytes == from_bytes) return static_cast<void>(std::memcpy(to, from, to_bytes));
  std::memset(to, 0, to_bytes);
  for (int64_t bit = 0; bit < 8 * to_bytes; ++bit) {
    if (bit_at(from, to_bytes > from_bytes ? bit / 2 : bit * 2)) set_bit(to, bit);
  }
}

void load_mask(const Call& call) {
  Staged staged;
  stage(call, staged);
  resample_bits(call.results[0], kMaskBytes, staged.data(), call.form.reach_bytes);
}

void store_mask(const Call& call) {
  Staged staged;
  resample_bits(staged.data(), call.form.reach_bytes, call.sources[0], kMaskBytes);
  write_all(call, staged.data());
}

template <Compute Move, bool IsImmediate>
void moves_mask(Binding& binding) {
  Form& form = binding.form;
  if (IsImmediate) require_immediate(binding, binding.signature.operands.size() - 1);
  form.reach_bytes = binding.word() == "NORM" ? kMaskBytes : binding.word() == "DS" ? 2 * kMaskBytes : kMaskBytes / 2;
  form.modes[kAlignment] = static_cast<int32_t>(std::min(form.reach_bytes, kBlockBytes));
  form.ub_dtype = DType::U8;
  form.compute = Move;
  if (Move == load_mask) form.flow = Flow::Lanewise;
  offset_counts(binding, IsImmediate ? form.modes[kAlignment] : 1);
}

// ---- The scalar unit's accesses, and mem_bar

void load_scalar(const Call& call) {
  Staged staged{};
  stage(call, staged);
  std::memcpy(call.results[0], staged.data(), kRegisterBytes);
}

void store_scalar(const Call& call) { write_all(call, reinterpret_cast<const std::byte*>(&call.scalars[1])); }

template <Traffic Kind>
void accesses_as_scalar(Binding& binding) {
  Form& form = binding.form;
  form.traffic = Kind;
  form.reach_bytes = form.modes[kAlignment] = static_cast<int32_t>(size_of(form.ub_dtype));
  form.compute = Kind == Traffic::ScalarLoad ? load_scalar : store_scalar;
}

void orders_accesses(Binding& binding) {
  binding.form.mem_bar = static_cast<MemBar>(binding.choice());
  binding.form.compute = [](const Call& /*call*/) {};
}

}  // namespace

std::vector<Row> rows() {
  const Parameter source = pointer("source");
  const Parameter destination = pointer("destination");
  const Parameter offset = index("offset");
  const Parameter block_stride = integer("block_stride", DType::I16);
  const Parameter repeat_stride = integer("repeat_stride", DType::I16);
  const Mode mask_load{"dist", {"NORM", "US", "DS"}};
  const Mode mask_store{"dist", {"NORM", "PK"}};
  // clang-format off
  return {
      {.name = "vlds", .summary = "loads a vector", .results = {vec("result"), kUpdatedBase}, .operands = {source, offset},
       .modes = {{"dist", {"NORM", "BRC_B8", "BRC_B16", "BRC_B32", "BRC_BLK", "E2B_B16", "E2B_B32", "US_B8", "US_B16", "DS_B8",
                           "DS_B16", "UNPK_B8", "UNPK_B16", "UNPK_B32", "UNPK4", "SPLT2CHN_B8", "SPLT2CHN_B16", "SPLT4CHN"}, true}},
       .bind = loads, .cost = Cost::Load,
       .note = "No golden covers the SPLT modes. They take every second or fourth element, as pto-isa's manual has it."},
      {.name = "vldsx2", .summary = "loads two vectors, from the even and the odd elements or blocks",
       .results = {vec("low"), vec("high"), kUpdatedBase}, .operands = {source, offset},
       .modes = {{"dist", {"DINTLV_B8", "DINTLV_B16", "DINTLV_B32", "BDINTLV"}}}, .bind = loads, .cost = Cost::Load},
      {.name = "vsts", .summary = "stores the active lanes of a vector", .results = {kUpdatedBase},
       .operands = {vec("value"), destination, offset, any_mask()},
       .modes = {{"dist", {"NORM_B8", "NORM_B16", "NORM_B32", "1PT_B8", "1PT_B16", "1PT_B32", "PK_B16", "PK_B32", "PK_B64",
                           "PK4_B32", "MRG2CHN_B8", "MRG2CHN_B16", "MRG4CHN_B8"}, true}},
       .bind = stores, .cost = Cost::Store,
       .note = "The 1PT modes ignore the mask. ptoas warns that no chip has the MRG modes, and no golden covers them."},
      {.name = "vstsx2", .summary = "stores the lanes of two vectors in turn",
       .operands = {vec("low"), vec("high"), destination, offset, any_mask()},
       .modes = {{"dist", {"INTLV_B8", "INTLV_B16", "INTLV_B32"}}}, .bind = stores_two, .cost = Cost::InterleavingStore,
       .note = "It ignores its mask, and always writes 512 bytes."},
      {.name = "vsldb", .summary = "loads the blocks that have an active lane, with a stride between them",
       .results = {vec("result"), kUpdatedBase}, .operands = {source, block_stride, repeat_stride, mask()},
       .bind = moves_blocks<load_blocks>, .cost = Cost::Load},
      {.name = "vsstb", .summary = "stores the active lanes, with a stride between their blocks", .results = {kUpdatedBase},
       .operands = {vec("value"), destination, block_stride, repeat_stride, mask()}, .bind = moves_blocks<store_blocks>,
       .cost = Cost::Store},
      {.name = "plds", .summary = "loads a mask, at an offset in bytes", .results = {any_mask("result"), kUpdatedBase},
       .operands = {source, offset}, .modes = {mask_load}, .bind = moves_mask<load_mask, false>, .cost = Cost::Load},
      {.name = "pldi", .summary = "loads a mask, at a constant offset in units of its alignment",
       .results = {any_mask("result"), kUpdatedBase}, .operands = {source, offset}, .modes = {mask_load},
       .bind = moves_mask<load_mask, true>, .cost = Cost::Load},
      {.name = "psts", .summary = "stores a mask, at an offset in bytes", .results = {kUpdatedBase},
       .operands = {any_mask("value"), destination, offset}, .modes = {mask_store}, .bind = moves_mask<store_mask, false>,
       .cost = Cost::Store},
      {.name = "psti", .summary = "stores a mask, at a constant offset in units of its alignment", .results = {kUpdatedBase},
       .operands = {any_mask("value"), destination, offset}, .modes = {mask_store}, .bind = moves_mask<store_mask, true>,
       .cost = Cost::Store},
      {.name = "mem_bar", .summary = "makes the scope's later accesses to UB of one kind wait for its earlier ones of another",
       .modes = {{"kind", {kNames<MemBar>.begin(), kNames<MemBar>.end()}}}, .bind = orders_accesses, .cost = Cost::MemBar},
      {.name = std::string(kScalarLoadRow), .summary = "reads an element of UB from the scalar code of a scope",
       .results = {any_vec("result")}, .operands = {source}, .bind = accesses_as_scalar<Traffic::ScalarLoad>,
       .cost = Cost::Load, .is_library_only = true},
      {.name = std::string(kScalarStoreRow), .summary = "writes an element of UB from the scalar code of a scope",
       .operands = {destination, {"value", Shape::Index}}, .bind = accesses_as_scalar<Traffic::ScalarStore>,
       .cost = Cost::Store, .is_library_only = true},
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::aligned
