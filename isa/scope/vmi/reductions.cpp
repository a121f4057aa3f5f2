// The VMI ops that fold each group of a vector's lanes into one, and the histograms.
#include <algorithm>

#include "isa/scope/reduction.hpp"
#include "isa/scope/vmi/families.hpp"

namespace ptosim::isa::scope::vmi::reductions {
namespace {

enum class Fold : uint8_t { Sum, Maximum, Minimum };

constexpr std::size_t kMerges = 0;  // A position in Form::modes.

/// Sums each register of the lanes as a tree, and then adds those sums in order, as ptoas does.
Scalar sum_by_registers(const LaneRange& lanes) {
  if (!is_float(lanes.dtype)) return Scalar::from_integer(lanes.dtype, sum_of(lanes).integer());
  const int64_t step = kRegisterBytes / size_of(lanes.dtype);
  Scalar total;
  for (int64_t done = 0; done < lanes.count; done += step) {
    const Scalar part =
        sum_of({lanes.dtype, lanes.values, lanes.mask, lanes.first + done, std::min(step, lanes.count - done)});
    total = done == 0 ? part : Scalar::from_real(lanes.dtype, total.real() + part.real());
  }
  return total;
}

bool has_active_lane(const LaneRange& lanes) {
  for (int64_t i = lanes.first; i < lanes.first + lanes.count; ++i) {
    if (lanes.mask.has(i)) return true;
  }
  return false;
}

template <Fold Applied>
void fold_groups(const Call& call) {
  const Type& result = call.form.results.front();
  const int64_t size = call.form.sources.front().lanes / result.lanes;
  const Mask active = call.mask();
  for (int64_t group = 0; group < result.lanes; ++group) {
    const LaneRange lanes{result.dtype, call.sources[0], active, group * size, size};
    const Scalar folded =
        Applied == Fold::Sum ? sum_by_registers(lanes) : extreme_of(lanes, Applied == Fold::Maximum).value;
    folded.store(call.results[0] + group * result.element_bytes());
    if (call.form.modes[kMerges] != 0 && !has_active_lane(lanes)) report_nothing_to_merge(call);
  }
}

template <Fold Applied>
void folds(Binding& binding) {
  const Value& source = binding["source"];
  const Value& result = binding.result();
  if (Applied == Fold::Sum && is_float(source.dtype) && !binding.has("reassoc"))
    throw invalid("a sum of floats needs the attribute reassoc, since it adds them in pairs");
  require_groups_divide(source, binding.groups());
  require_lanes(result, binding.groups());
  require_elements_of(result, source);
  if (binding.has("group") || binding.has("num_groups")) require_group_slots(result, binding.groups());
  if (binding.has("num_groups")) require_dense_groups(source, binding.groups());
  binding.form.compute = fold_groups<Applied>;
  binding.form.modes[kMerges] = binding.merges() ? 1 : 0;
  // ptoas folds groups that are shorter than a register block by block.
  if (source.bytes() / binding.groups() < kRegisterBytes && binding.groups() > 1) binding.form.cost = Cost::GroupReduce;
}

template <Fold Applied>
Row reduction(std::vector<Setting> settings, Row row) {
  row.results = {vec("result")};
  row.operands = {vec("source"), mask()};
  row.settings = std::move(settings);
  if (Applied == Fold::Sum) row.settings.push_back({"reassoc", Setting::Kind::Flag});
  row.rules = {mask_fits};
  row.bind = folds<Applied>;
  row.cost = Applied == Fold::Sum ? Cost::Sum : Cost::Extreme;
  row.traits = {Applied == Fold::Sum ? Trait::Reduces : Trait::KeepsValues};
  return row;
}

template <bool IsCumulative>
void count_values(const Call& call) {
  const Type& bins = call.form.results.front();
  const Type& source = call.form.sources[1];
  const Mask active(call.sources[2], source);
  std::memcpy(call.results[0], call.sources[0], bins.bytes());
  count_into_bins(call.results[0], 0, bins.lanes, {DType::U8, call.sources[1], active, 0, source.lanes}, IsCumulative);
  call.unit.use_only(std::max(bins.lanes, active.extent()));
}

template <bool IsCumulative>
void counts_values(Binding& binding) {
  const Value& bins = binding["acc"];
  const Value& source = binding["source"];
  const Value& result = binding.result();
  require(bins.lanes == 128 || bins.lanes == 256, bins, "128 or 256 lanes");
  require(source.dtype == DType::U8, source, "ui8 or i8 lanes");
  require(result.dtype == DType::U16 && !result.is_pair, result, "ui16 or i16 lanes");
  require_lanes(result, bins.lanes);
  require_layout_of(result, bins);
  const Value& active = binding["mask"];
  require_lanes(active, source.lanes);
  require(!active.layout || active.granularity == 1, active, "the granularity b8");
  for (const Value& operand : binding.signature.operands) require_contiguous(operand);
  binding.form.compute = count_values<IsCumulative>;
  binding.form.repeats = physical_parts(bins) * physical_parts(source);
}

template <bool IsCumulative>
Row histogram(std::string_view name, std::string_view summary) {
  return {.name = name,
          .summary = summary,
          .results = {vec("result")},
          .operands = {vec("acc"), vec("source"), mask()},
          .dtypes = {DType::U16},
          .bind = counts_values<IsCumulative>,
          .cost = Cost::Sum,
          .is_covered = true};
}

}  // namespace

std::vector<Row> rows() {
  using enum Fold;
  const std::vector<Setting> any_groups{number("group"), pmode()};
  const std::vector<Setting> groups{num_groups()};
  constexpr std::string_view kSumNote =
      "Floats are added in pairs within each register, and the registers in order. In another layout ptoas pairs other "
      "lanes, so a board may round differently.";
  constexpr std::string_view kExtremeNote = "A group without an active lane gives the type's opposite extreme.";
  // clang-format off
  return {
      reduction<Sum>(any_groups,
                     {.name = "vcadd", .summary = "the sum of the active lanes of each group", .dtypes = kNumbers,
                      .note = kSumNote, .is_covered = true}),
      reduction<Maximum>(any_groups,
                         {.name = "vcmax", .summary = "the greatest active lane of each group", .dtypes = kNumbers,
                          .note = kExtremeNote, .is_covered = true}),
      reduction<Minimum>(any_groups,
                         {.name = "vcmin", .summary = "the least active lane of each group", .dtypes = kNumbers,
                          .note = kExtremeNote}),
      histogram<false>("vdhist", "acc plus the number of active lanes that have each value"),
      histogram<true>("vchist", "acc plus the number of active lanes that have each value or a smaller one"),

      reduction<Sum>({}, {.name = "reduce_addf", .summary = "the sum of the active floats", .dtypes = kHalfAndSingle,
                          .note = kSumNote}),
      reduction<Sum>({}, {.name = "reduce_addi", .summary = "the sum of the active integers", .dtypes = kWords}),
      reduction<Maximum>({}, {.name = "reduce_maxf", .summary = "the greatest active float", .dtypes = kHalfAndSingle}),
      reduction<Maximum>({}, {.name = "reduce_maxi", .summary = "the greatest active integer",
                              .dtypes = kSmallIntegers}),
      reduction<Minimum>({}, {.name = "reduce_minf", .summary = "the least active float", .dtypes = kHalfAndSingle}),
      reduction<Minimum>({}, {.name = "reduce_mini", .summary = "the least active integer", .dtypes = kSmallIntegers}),
      reduction<Sum>(groups, {.name = "group_reduce_addf", .summary = "the sum of the active floats of each group",
                              .dtypes = kHalfAndSingle, .note = kSumNote}),
      reduction<Sum>(groups, {.name = "group_reduce_addi", .summary = "the sum of the active integers of each group",
                              .dtypes = kSmallIntegers, .is_covered = true}),
      reduction<Maximum>(groups,
                         {.name = "group_reduce_maxf", .summary = "the greatest active float of each group",
                          .dtypes = kHalfAndSingle}),
      reduction<Maximum>(groups,
                         {.name = "group_reduce_maxi", .summary = "the greatest active integer of each group",
                          .dtypes = kSmallIntegers}),
      reduction<Minimum>(groups,
                         {.name = "group_reduce_minf", .summary = "the least active float of each group",
                          .dtypes = kHalfAndSingle}),
      reduction<Minimum>(groups,
                         {.name = "group_reduce_mini", .summary = "the least active integer of each group",
                          .dtypes = kSmallIntegers}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::vmi::reductions
