// The register ops that make masks and combine them. They work on all 256 bits, whatever lanes the masks are for.
#include <charconv>

#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope::predicates {
namespace {

constexpr int64_t kBits = kRegisterBytes;

/// Checks that the op's masks are for lanes of `Bytes` bytes, and gives them that type, which C++ leaves open.
template <int64_t Bytes>
void has_lanes_of(Binding& binding) {
  for (Types* types : {&binding.form.sources, &binding.form.results}) {
    for (Type& type : *types) {
      binding.require(types == &binding.form.results ? "the result" : "an operand", type, Type::mask(Bytes));
      type = Type::mask(Bytes);
    }
  }
}

/// Sets the lanes below the first mode whose numbers are multiples of the second.
void set_pattern(const Call& call) {
  const Type& type = call.form.results.front();
  const auto [count, period] = std::pair(call.form.modes[0], call.form.modes[1]);
  fill_mask(call.results[0], type, 0, period == 1 ? count : 0);
  for (int64_t lane = 0; period > 1 && lane < count; lane += period) set_bit(call.results[0], lane * type.stride());
}

template <int64_t Bytes>
void sets_pattern(Binding& binding) {
  has_lanes_of<Bytes>(binding);
  constexpr int32_t kLanes = kBits / Bytes;
  const std::string_view pattern = binding.word().substr(std::string_view("PAT_").size());
  int32_t count = pattern == "ALLF" ? 0 : pattern == "H" ? kLanes / 2 : pattern == "Q" ? kLanes / 4 : kLanes;
  if (pattern.starts_with("VL")) std::from_chars(pattern.data() + 2, pattern.data() + pattern.size(), count);
  binding.form.modes = {count, pattern.front() == 'M' ? pattern.back() - '0' : 1};
  binding.form.compute = set_pattern;
}

void set_first_lanes(const Call& call) { fill_mask(call.results[0], call.form.results.front(), 0, call.scalars[0]); }

int64_t take_lanes(const Form& form, Scalars& scalars) {
  scalars[0] = static_cast<uint32_t>(scalars[0]);
  return std::max<int64_t>(scalars[0] - form.results.front().lanes, 0);
}

int64_t skip_earlier_trips(const Form& form, Scalars& scalars) {
  scalars[0] =
      static_cast<uint32_t>(scalars[1]) - int64_t{static_cast<uint16_t>(scalars[0])} * form.results.front().lanes;
  return 0;
}

template <int64_t Bytes, auto Advance>
void sets_first_lanes(Binding& binding) {
  has_lanes_of<Bytes>(binding);
  binding.form.advance = Advance;
  binding.form.compute = set_first_lanes;
}

template <auto Combine>
void combine_words(const Call& call) {
  const std::size_t last = call.form.sources.size() - 1;
  for (int64_t i = 0; i < kBits / 64; ++i) {
    const auto word = [&](std::size_t source) { return lane_at<uint64_t>(call.sources[source], i); };
    set_lane(call.results[0], i, Combine(word(0), word(last - 1), word(last)));
  }
}

uint64_t both(uint64_t a, uint64_t b, uint64_t mask) { return a & b & mask; }
uint64_t either(uint64_t a, uint64_t b, uint64_t mask) { return (a | b) & mask; }
uint64_t one_of(uint64_t a, uint64_t b, uint64_t mask) { return (a ^ b) & mask; }
uint64_t inverse(uint64_t a, uint64_t /*b*/, uint64_t mask) { return ~a & mask; }
uint64_t selected(uint64_t a, uint64_t b, uint64_t mask) { return (a & mask) | (b & ~mask); }

template <auto Combine>
void combines(Binding& binding) {
  for (const Type& source : binding.form.sources) binding.require("an operand", source, binding.result());
  if (Combine == selected) binding.form.mask = Form::kNone;
  binding.form.compute = combine_words<Combine>;
}

/// Fills the results, taken as one row of bits, from the sources, taken likewise. `origin` gives the source's bit for
/// a bit of the results, or a negative number for a zero.
template <typename Origin>
void move_bits(const Call& call, Origin origin) {
  for (std::size_t result = 0; result < call.form.results.size(); ++result) {
    std::memset(call.results[result], 0, kBits / 8);
    for (int64_t bit = 0; bit < kBits; ++bit) {
      const int64_t from = origin(static_cast<int64_t>(result) * kBits + bit);
      if (from >= 0 && bit_at(call.sources[from / kBits], from % kBits)) set_bit(call.results[result], bit);
    }
  }
}

template <int64_t Bytes>
void interleave(const Call& call) {
  move_bits(call, [](int64_t bit) { return bit / Bytes % 2 * kBits + bit / Bytes / 2 * Bytes + bit % Bytes; });
}

template <int64_t Bytes>
void deinterleave(const Call& call) {
  move_bits(call, [](int64_t bit) { return (bit % kBits / Bytes * 2 + bit / kBits) * Bytes + bit % Bytes; });
}

template <int64_t Bytes, Compute Move>
void reorders(Binding& binding) {
  has_lanes_of<Bytes>(binding);
  binding.form.compute = Move;
}

void pack(const Call& call) {
  const int64_t half = call.form.modes[0];
  move_bits(call, [half](int64_t bit) { return bit / (kBits / 2) == half ? bit % (kBits / 2) * 2 : -1; });
}

void unpack(const Call& call) {
  const int64_t half = call.form.modes[0];
  move_bits(call, [half](int64_t bit) { return bit % 2 == 0 ? half * kBits / 2 + bit / 2 : -1; });
}

template <bool Packs>
void packs(Binding& binding) {
  const int64_t wide = (Packs ? binding.operand(0) : binding.result()).element_bytes();
  const int64_t narrow = (Packs ? binding.result() : binding.operand(0)).element_bytes();
  if (wide != narrow && wide != 2 * narrow)
    throw invalid("it does not turn {} into {}", binding.operand(0).to_string(), binding.result().to_string());
  binding.form.modes[0] = binding.choice();
  binding.form.compute = Packs ? pack : unpack;
  if (binding.choice() == 0) binding.form.flow = Packs ? Flow::Packs : Flow::Spreads;
}

template <int64_t Bytes>
void add_rows_for_lanes(std::vector<Row>& rows) {
  const Mode pattern{"pattern",
                     {"PAT_ALL", "PAT_VL1", "PAT_VL2", "PAT_VL3", "PAT_VL4", "PAT_VL8", "PAT_VL16", "PAT_VL32",
                      "PAT_VL64", "PAT_VL128", "PAT_M3", "PAT_M4", "PAT_H", "PAT_Q", "PAT_ALLF"}};
  constexpr std::string_view kPatternNote =
      "PTOAS's manual has PAT_H and PAT_Q set the last lanes. Its goldens and the vendor's manual, which won, set the "
      "first half or quarter.";
  const std::vector<Parameter> pair{any_mask("lhs"), any_mask("rhs")};
  const std::vector<Parameter> halves{any_mask("low"), any_mask("high")};
  const auto add = [&](Row row) {
    row.name += fmt::format("_b{}", 8 * Bytes);
    if (row.results.empty()) row.results = {any_mask("result")};
    rows.push_back(std::move(row));
  };
  // clang-format off
  add({.name = "pset", .summary = "a mask with a fixed pattern", .modes = {pattern}, .bind = sets_pattern<Bytes>, .note = kPatternNote});
  add({.name = "pge", .summary = "a mask with a fixed pattern", .modes = {pattern}, .bind = sets_pattern<Bytes>, .note = kPatternNote});
  add({.name = "plt", .summary = "a mask of the first scalar lanes, and the number that is left after this register",
       .results = {any_mask("result"), integer("scalar_out", DType::I32)}, .operands = {integer("scalar", DType::I32)},
       .bind = sets_first_lanes<Bytes, take_lanes>});
  add({.name = "pltm", .summary = "a mask of the lanes that lie below bound, in the register with the number loop",
       .operands = {integer("loop", DType::I16), integer("bound", DType::I32)},
       .bind = sets_first_lanes<Bytes, skip_earlier_trips>, .is_uncovered = true});
  add({.name = "pintlv", .summary = "the lanes of two masks in turn", .results = halves, .operands = pair,
       .bind = reorders<Bytes, interleave<Bytes>>});
  add({.name = "pdintlv", .summary = "the even lanes of two masks, and their odd lanes", .results = halves, .operands = pair,
       .bind = reorders<Bytes, deinterleave<Bytes>>});
  // clang-format on
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<Parameter> result{any_mask("result")};
  const std::vector<Parameter> two{any_mask("src0"), any_mask("src1"), any_mask()};
  const Mode half{"part", {"LOWER", "HIGHER"}};
  // clang-format off
  std::vector<Row> rows{
      {.name = "pand", .summary = "src0 & src1 & mask", .results = result, .operands = two, .bind = combines<both>, .flow = Flow::Lanewise},
      {.name = "por", .summary = "(src0 | src1) & mask", .results = result, .operands = two, .bind = combines<either>, .flow = Flow::Lanewise},
      {.name = "pxor", .summary = "(src0 ^ src1) & mask", .results = result, .operands = two, .bind = combines<one_of>, .flow = Flow::Lanewise},
      {.name = "psel", .summary = "src0 where mask is set, and src1 elsewhere", .results = result, .operands = two,
       .bind = combines<selected>, .flow = Flow::Lanewise},
      {.name = "pnot", .summary = "~input & mask", .results = result, .operands = {any_mask("input"), any_mask()},
       .bind = combines<inverse>, .flow = Flow::Lanewise},
      {.name = "ppack", .summary = "the even bits of input, in one half of the result", .results = result,
       .operands = {any_mask("input")}, .modes = {half}, .bind = packs<true>},
      {.name = "punpack", .summary = "one half of input, in the even bits of the result", .results = result,
       .operands = {any_mask("input")}, .modes = {half}, .bind = packs<false>},
  };
  // clang-format on
  add_rows_for_lanes<1>(rows);
  add_rows_for_lanes<2>(rows);
  add_rows_for_lanes<4>(rows);
  for (Row& row : rows) row.cost = Cost::Predicate;
  return rows;
}

}  // namespace ptosim::isa::scope::predicates
