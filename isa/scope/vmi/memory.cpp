// The rows of VMI's loads and stores, with their checks. accesses.hpp has what they do.
#include "isa/scope/vmi/accesses.hpp"
#include "isa/scope/vmi/families.hpp"

namespace ptosim::isa::scope::vmi::memory {
namespace {

const Value& pointer_of(const Binding& binding) {
  return binding[binding.signature.results.empty() ? "destination" : "source"];
}

bool has_groups(const Binding& binding) { return binding.has("group") || binding.has("num_groups"); }

/// The pointer has the elements of the vector. An unpacking load widens them, and a store of groups may keep just the
/// low byte of each 32-bit integer.
void pointer_fits(const Binding& binding) {
  const Value& pointer = pointer_of(binding);
  const Value& data = binding.data();
  if (binding.word("dist_mode") == "unpack")
    return require(data.element_bytes() > pointer.element_bytes(), data, "wider elements than source has");
  const bool keeps_low_bytes = binding.signature.results.empty() && has_groups(binding) && !data.is_pair &&
                               kWords.contains(data.dtype) && same_storage(pointer.dtype, DType::U8);
  if (!keeps_low_bytes) require_elements_of(pointer, data);
}

void groups_divide(const Binding& binding) { require_groups_divide(binding.data(), binding.groups()); }
void groups_are_dense(const Binding& binding) { require_dense_groups(binding.data(), binding.groups()); }
void groups_are_slots(const Binding& binding) { require_group_slots(binding.data(), binding.groups()); }
void halves_are_contiguous(const Binding& binding) { require_contiguous(binding.data()); }

const Value& indices_of(const Binding& binding) {
  return binding[binding.find("indices") != nullptr ? "indices" : "offsets"];
}

void indices_are_unsigned(const Binding& binding) {
  const Value& indices = indices_of(binding);
  require((indices.dtype == DType::U16 || indices.dtype == DType::U32) && !indices.is_pair, indices,
          "signless or unsigned integers of 16 or 32 bits");
}

void short_indices_gather_ui16(const Binding& binding) {
  const Value& result = binding.result();
  require(
      indices_of(binding).dtype != DType::U16 || (result.dtype == DType::U16 && !result.is_signless && !result.is_pair),
      result, "ui16 lanes, for indices of 16 bits");
}

void has_offset_for_each_block(const Binding& binding) {
  const Value& offsets = binding["offsets"];
  require(offsets.lanes >= ceil_div(binding.result().bytes(), kBlockBytes), offsets,
          "a lane for each 32 bytes of result");
}

/// Picks the access of vload or vstore.
void accesses_as_told(Binding& binding) {
  const std::string_view mode = binding.word("dist_mode");
  const bool is_grouped = binding.has("group");
  const bool has_blocks = binding.find("block_stride") != nullptr;
  if (is_grouped != (binding.find("stride") != nullptr))
    throw invalid("group and a stride of type index need each other");
  if (has_blocks != (binding.find("repeat_stride") != nullptr))
    throw invalid("a block stride and a repeat stride, both i16, need each other");
  if (!mode.empty() && (has_blocks || (is_grouped && mode != "brc")))
    throw invalid("dist_mode = {} cannot go with {}", mode, has_blocks ? "a block stride" : "group");
  if (is_grouped && (has_blocks || binding.find("mask") != nullptr))
    throw invalid("group cannot go with {}", has_blocks ? "a block stride" : "a mask");
  if ((mode == "dintlv") != (binding.find("high") != nullptr))
    throw invalid(R"(it moves two vectors with dist_mode = "dintlv", and otherwise one)");
  if (mode == "dintlv") halves_are_contiguous(binding);
  groups_divide(binding);
  (mode == "brc"      ? accesses::broadcasting
   : mode == "dintlv" ? accesses::interleaved
   : mode == "unpack" ? accesses::unpacking
   : is_grouped       ? accesses::by_rows
   : has_blocks       ? accesses::by_blocks
                      : accesses::contiguous_or_slots)(binding);
}

Row access(Row row) {
  if (row.bind != accesses::by_block_offsets) row.rules.push_back(same_vectors);
  row.rules.insert(row.rules.end(), {pointer_fits, mask_fits});
  return row;
}

/// Makes the row of a load whose pointer is followed by `operands`.
Row load(std::vector<Parameter> operands, Row row) {
  row.operands = std::move(operands);
  row.operands.insert(row.operands.begin(), {"source", Shape::Pointer});
  if (row.results.empty()) row.results = {vec("result")};
  if (!is_load(row.cost)) row.cost = Cost::Load;
  return access(std::move(row));
}

/// Makes the row of a store whose pointer is followed by `operands`, and preceded by the row's own or by one vector.
Row store(const std::vector<Parameter>& operands, Row row) {
  if (row.operands.empty()) row.operands = {vec("value")};
  row.operands.push_back({"destination", Shape::Pointer});
  row.operands.insert(row.operands.end(), operands.begin(), operands.end());
  if (!is_store(row.cost)) row.cost = Cost::Store;
  return access(std::move(row));
}

}  // namespace

std::vector<Row> rows() {
  using namespace accesses;
  constexpr Parameter kOffset = index("offset");
  constexpr Parameter kStride = index("stride");
  constexpr Parameter kBlockStride{"block_stride", Shape::I16};
  constexpr Parameter kRepeatStride{"repeat_stride", Shape::I16};
  const Setting only_zero{"pmode", Setting::Kind::Word, {"zero"}};
  const std::vector<Rule> gathering{indices_are_unsigned, short_indices_gather_ui16};
  constexpr std::string_view kScatterNote =
      "Of lanes with equal indices the last one wins here, and any may on a board.";
  constexpr std::string_view kBlockNote =
      "Both strides count blocks of 32 bytes. The repeat stride moves the first block.";
  // clang-format off
  return {
      load({kOffset, kStride.optional(), kBlockStride.optional(), kRepeatStride.optional()},
           {.name = "vload", .summary = "loads a vector: whole, by groups, by blocks, or as dist_mode says",
            .results = {vec("result"), vec("high").optional()},
            .settings = {{"dist_mode", Setting::Kind::Word, {"continuous", "unpack", "dintlv", "brc"}},
                         number("group"), pmode()},
            .bind = accesses_as_told,
            .note = R"(ptoas cannot lower dist_mode = "unpack" yet. It widens with zeros here, like the vlds that )"
                    "upstream's manual names.",
            .is_covered = true}),
      store({kOffset, kStride.optional(), kBlockStride.optional(), kRepeatStride.optional(), mask().optional()},
            {.name = "vstore",
             .summary = "stores the active lanes: side by side, by groups, by blocks, or two vectors in turn",
             .operands = {vec("value"), vec("high").optional()},
             .settings = {{"dist_mode", Setting::Kind::Word, {"continuous", "dintlv"}}, number("group"), only_zero},
             .bind = accesses_as_told,
             .note = "Upstream's manual has inactive lanes store zeros, and its goldens, which won, leave UB as it is. "
                     R"(ptoas's lowering drops the mask of dist_mode = "dintlv", and ptosim heeds it.)",
             .is_covered = true}),
      store({kOffset, kBlockStride, mask()},
            {.name = "vsstb", .summary = "stores the active lanes, with a stride between their blocks",
             .settings = {only_zero}, .bind = by_blocks}),
      load({vec("offsets"), mask()},
           {.name = "vgather", .summary = "loads the element at each active offset", .settings = {pmode()},
            .rules = gathering, .bind = by_indices, .cost = Cost::Gather, .is_covered = true}),
      load({vec("offsets"), mask()},
           {.name = "vgatherb", .summary = "loads each block of 32 bytes from its offset, which counts bytes",
            .settings = {pmode()}, .rules = {indices_are_unsigned, has_offset_for_each_block}, .bind = by_block_offsets,
            .cost = Cost::BlockGather,
            .note = "ptoas cannot lower it yet. The formula in VMI's manual has an offset for each lane. "
                    "PTODSL's manual and the VPTO op, which won, have one for each block."}),
      store({vec("offsets"), mask()},
            {.name = "vscatter", .summary = "stores each active lane at its offset", .settings = {pmode()},
             .rules = {indices_are_unsigned}, .bind = by_indices, .cost = Cost::Scatter, .note = kScatterNote}),

      load({kOffset}, {.name = "load", .summary = "loads a vector", .bind = contiguous, .is_covered = true}),
      load({kOffset, mask(), vec("passthru")},
           {.name = "masked_load", .summary = "loads the active lanes, and takes the others from passthru",
            .bind = contiguous}),
      load({kOffset, mask(), vec("passthru")},
           {.name = "expand_load",
            .summary = "loads neighbouring elements into the active lanes, and takes the others from passthru",
            .bind = compacting, .cost = Cost::Gather}),
      load({kOffset}, {.name = "deinterleave_load", .summary = "loads the even and the odd elements as two vectors",
                       .results = {vec("low"), vec("high")}, .rules = {halves_are_contiguous}, .bind = interleaved}),
      load({kOffset, kStride},
           {.name = "group_load", .summary = "loads a row for each group, with a stride between the rows",
            .settings = {num_groups()}, .rules = {groups_divide}, .bind = by_rows}),
      load({kOffset, kStride},
           {.name = "group_slot_load", .summary = "loads an element for each group, with a stride between them",
            .settings = {num_groups()}, .rules = {groups_are_slots}, .bind = by_rows}),
      load({kOffset, kStride},
           {.name = "group_broadcast_load", .summary = "loads an element into every lane of each group",
            .settings = {num_groups()}, .rules = {groups_are_dense}, .bind = broadcasting}),
      load({kOffset, kBlockStride, kRepeatStride, mask()},
           {.name = "stride_load", .summary = "loads the blocks that have an active lane, with a stride between them",
            .bind = by_blocks, .note = kBlockNote}),
      load({vec("indices"), mask(), vec("passthru")},
           {.name = "gather",
            .summary = "loads the element at each active index, and takes the other lanes from passthru",
            .rules = gathering, .bind = by_indices, .cost = Cost::Gather}),
      store({kOffset}, {.name = "store", .summary = "stores a vector", .bind = contiguous, .is_covered = true}),
      store({kOffset, mask()}, {.name = "masked_store", .summary = "stores the active lanes", .bind = contiguous}),
      store({kOffset, mask()},
            {.name = "compress_store", .summary = "stores the active lanes side by side", .bind = compacting}),
      store({kOffset}, {.name = "interleave_store", .summary = "stores the lanes of two vectors in turn",
                        .operands = {vec("low"), vec("high")}, .rules = {halves_are_contiguous}, .bind = interleaved}),
      store({kOffset, kStride},
            {.name = "group_store", .summary = "stores a row for each group, with a stride between the rows",
             .settings = {num_groups()}, .rules = {groups_divide}, .bind = by_rows,
             .note = "Through a pointer to bytes it stores the low byte of each 32-bit integer."}),
      store({kOffset, kBlockStride, kRepeatStride, mask()},
            {.name = "stride_store", .summary = "stores the active lanes, with a stride between their blocks",
             .bind = by_blocks,
             .note = kBlockNote}),
      store({vec("indices"), mask()}, {.name = "scatter", .summary = "stores each active lane at its index",
                                       .rules = {indices_are_unsigned}, .bind = by_indices, .cost = Cost::Scatter,
                                       .note = kScatterNote}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::vmi::memory
