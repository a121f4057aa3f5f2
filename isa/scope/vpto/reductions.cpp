// The register ops that fold many lanes into few. They write the first lanes of their result, and clear the rest.
#include <cmath>

#include "isa/scope/reduction.hpp"
#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope::reductions {
namespace {

constexpr int32_t kBlocks = kRegisterBytes / kBlockBytes;

/// Folds each of Form::result_lanes equal groups of lanes into one lane of the result.
template <typename Fold>
void fold_groups(const Call& call, Fold fold) {
  const Type& source = call.form.sources.front();
  const Type& result = call.form.results.front();
  const Mask active = call.mask();
  const int64_t size = source.lanes / call.form.result_lanes;
  std::memset(call.results[0], 0, kRegisterBytes);
  for (int64_t group = 0; group < call.form.result_lanes; ++group) {
    const Scalar value = fold(LaneRange{source.dtype, call.sources[0], active, group * size, size});
    std::memcpy(call.results[0] + group * result.element_bytes(), &value.bits, result.element_bytes());
  }
}

void add_groups(const Call& call) { fold_groups(call, sum_of); }

template <bool IsMaximum>
void pick_in_groups(const Call& call) {
  fold_groups(call, [](const LaneRange& lanes) { return extreme_of(lanes, IsMaximum).value; });
}

template <bool IsMaximum>
void pick_with_index(const Call& call) {
  const int32_t size = call.form.results.front().element_bytes();
  fold_groups(call, [&](const LaneRange& lanes) {
    const Extreme extreme = extreme_of(lanes, IsMaximum);
    std::memcpy(call.results[0] + size, &extreme.lane, size);
    return extreme.value;
  });
}

template <bool IsMaximum>
void pick_with_mask(const Call& call) {
  const Type& type = call.form.sources.front();
  pick_in_groups<IsMaximum>(call);
  const Scalar best = Scalar::load(type.dtype, call.results[0]);
  fill_mask(call.results[1], type, 0, 0);
  for (int64_t i = 0; i < type.lanes; ++i) {
    const Scalar own = Scalar::load(type.dtype, call.sources[0] + i * type.element_bytes());
    const bool matches = own.real() == best.real() || (std::isnan(own.real()) && std::isnan(best.real()));
    if (matches && call.mask().has(i)) set_bit(call.results[1], i * type.stride());
  }
}

/// `Groups` is the number of results, or zero for one from each pair of lanes.
template <Compute Fold, int32_t Groups>
void folds(Binding& binding) {
  binding.form.result_lanes = Groups == 0 ? binding.type.lanes / 2 : Groups;
  binding.form.compute = Fold;
}

void adds_all(Binding& binding) {
  const DType dtype = binding.dtype();
  // Each integer type is followed by its unsigned twin, and then by the wider pair.
  const bool widens = !is_float(dtype) && size_of(dtype) < 4;
  binding.require("result", binding.result(), Type::vector(widens ? static_cast<DType>(index_of(dtype) + 2) : dtype));
  folds<add_groups, 1>(binding);
}

template <bool IsCumulative>
void count_values(const Call& call) {
  constexpr int64_t kBins = kRegisterBytes / 2;
  std::memcpy(call.results[0], call.sources[0], kRegisterBytes);
  count_into_bins(call.results[0], (call.scalars[0] & 1) * kBins, kBins,
                  {DType::U8, call.sources[1], call.mask(), 0, kRegisterBytes}, IsCumulative);
  call.unit.use_only(kRegisterBytes);  // Every bin is passed on, whatever the mask is.
}

template <bool IsCumulative>
void counts_values(Binding& binding) {
  if (!same_storage(binding.operand(1).dtype, DType::U8))
    throw invalid("source is {}; expected 8-bit integers", binding.operand(1).to_string());
  binding.govern_lanes_of(1);
  binding.form.compute = count_values<IsCumulative>;
}

Row reduction(Row row) {
  if (row.results.empty()) row.results = {vec("result")};
  row.operands = {vec("input"), mask()};
  if (row.name != "vcpadd") row.dtypes = kSmallIntegers | kFloats;
  return row;
}

template <bool IsCumulative>
Row histogram(const char* name, const char* summary) {
  return {.name = name,
          .summary = summary,
          .results = {vec("result")},
          .operands = {vec("acc"), any_vec("source"), any_mask(), integer("bin", DType::I32)},
          .dtypes = {DType::I16, DType::U16},
          .bind = counts_values<IsCumulative>,
          .cost = Cost::Sum,
          .note = "With bin = 0 the lanes of acc stand for the values 0 to 127, and with bin = 1 for 128 to 255.",
          .is_uncovered = true};
}

}  // namespace

std::vector<Row> rows() {
  const OpDef sums{.traits = {Trait::Reduces}};
  const OpDef picks{.traits = {Trait::KeepsValues}};
  constexpr std::string_view kBlockNote =
      "pto-isa's manual puts the results in lanes 0, 8, 16 and so on. PTOAS's manual and goldens, which won, put them "
      "in lanes 0 to 7.";
  // clang-format off
  return {
      reduction({.name = "vcadd", .summary = "the sum of the active lanes, in a wider type for integers of 8 and 16 bits",
                 .results = {any_vec("result")}, .bind = adds_all, .cost = Cost::Sum, .op = sums,
                 .note = "Neighbours are added in pairs, and each sum is rounded to the type."}),
      reduction({.name = "vcmax", .summary = "the greatest active lane, and then the number of the first lane that has it",
                 .bind = folds<pick_with_index<true>, 1>, .cost = Cost::Extreme, .op = picks}),
      reduction({.name = "vcmin", .summary = "the least active lane, and then the number of the first lane that has it",
                 .bind = folds<pick_with_index<false>, 1>, .cost = Cost::Extreme, .op = picks}),
      reduction({.name = "vcbmax", .summary = "the greatest active lane, and a mask of the lanes that have it",
                 .results = {vec("value"), mask("predicate")}, .bind = folds<pick_with_mask<true>, 1>, .cost = Cost::Extreme,
                 .op = picks, .is_uncovered = true}),
      reduction({.name = "vcbmin", .summary = "the least active lane, and a mask of the lanes that have it",
                 .results = {vec("value"), mask("predicate")}, .bind = folds<pick_with_mask<false>, 1>, .cost = Cost::Extreme,
                 .op = picks, .is_uncovered = true}),
      reduction({.name = "vcgadd", .summary = "the sum of the active lanes in each block of 32 bytes",
                 .bind = folds<add_groups, kBlocks>, .cost = Cost::GroupReduce, .op = sums, .note = kBlockNote}),
      reduction({.name = "vcgmax", .summary = "the greatest active lane in each block of 32 bytes",
                 .bind = folds<pick_in_groups<true>, kBlocks>, .cost = Cost::GroupReduce, .op = picks, .note = kBlockNote}),
      reduction({.name = "vcgmin", .summary = "the least active lane in each block of 32 bytes",
                 .bind = folds<pick_in_groups<false>, kBlocks>, .cost = Cost::GroupReduce, .op = picks, .note = kBlockNote}),
      reduction({.name = "vcpadd", .summary = "the sum of each pair of neighbouring lanes", .dtypes = kHalfAndSingle,
                 .bind = folds<add_groups, 0>, .cost = Cost::Add, .op = sums,
                 .note = "PTOAS's manual calls it a prefix sum. Its goldens and the vendor's manual, which won, add pairs."}),
      histogram<false>("dhistv2", "acc plus the number of active lanes that have each value"),
      histogram<true>("chistv2", "acc plus the number of active lanes that have each value or a smaller one"),
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::reductions
