// Ops in which the scalar unit reads or writes memory itself: single elements, and printing.
#include "isa/ops/families.hpp"

namespace ptosim::isa::scalar_ops {
namespace {

constexpr std::size_t kOffset = 1;
constexpr std::size_t kValue = 2;

/// Plans an access to one element. The offset counts elements from the start of the tile's bytes, or from the pointer.
void plan_element(const Instruction& op, Plan& plan) {
  Plan::Use& use = plan.uses[kDst];
  if (const auto* tile = std::get_if<Tile>(&op.operands[kDst])) {
    use.seen_as = tile->flat(tile->dtype);
    use.rect = {1, 1, 0, op.integer(kOffset)};
    return;
  }
  Window element = op.window(kDst);
  element.base = element.corner();
  element.dims[0] = {.start = op.integer(kOffset)};
  element.rank = 1;
  use.seen_as = Window::matrix(element.dtype, element.corner(), 1, 1, 1);
  use.rect = {1, 1};
}

void set_element(const Call& call) { call.views[kDst].set(0, 0, call.scalar(kValue).as(call.views[kDst].dtype())); }

/// Prints a tile or a window in the library's format. Only the valid region is printed, because the rest is garbage in
/// ptosim.
void print(const Call& call) {
  if (call.output == nullptr) return;
  constexpr std::array<std::pair<int, int>, 3> kWidthAndPrecision{{{8, 4}, {8, 2}, {10, 6}}};
  const auto [width, precision] = kWidthAndPrecision[call.attributes[0]];
  const View& src = call.views[kDst];
  const auto out = std::back_inserter(*call.output);
  fmt::format_to(out, "{}x{} {} in {}\n", src.rows(), src.cols(), name_of(src.dtype()), name_of(call.from));
  for (int64_t row = 0; row < src.rows() && src.cols() > 0; ++row) {
    for (int64_t col = 0; col < src.cols(); ++col) {
      if (call.output->size() > Call::kMaxPrintedBytes) return;
      const Scalar value = src.get(row, col);
      const std::string text =
          is_float(value.dtype) ? fmt::format("{:.{}f}", value.real(), precision) : value.to_string();
      fmt::format_to(out, "{:>{}}{}", text, width, col + 1 < src.cols() ? ' ' : '\n');
    }
  }
}

void tmp_only_for_tile(const Instruction& op) {
  if (op.has(1) && op.space(kDst) == Space::Gm) throw invalid("tmp is only for a src that is a tile");
  if (op.has(1)) return require_same_dtype(op, 1, kDst);
  if (op.space(kDst) != Space::Gm && op.space(kDst) != Space::Vec)
    throw invalid("a tile outside vec needs a tmp in GM");
}

void integer_offset(const Instruction& op) {
  if (is_float(op.dtype(kOffset))) throw invalid("offset must be an integer");
}

OpDef element_access(Space space, OpDef op) {
  op.routes = {{space, space, Pipe::S}};
  op.dtypes = on_both(kUpTo32Bits | kInt64 | DTypes{DType::F64});
  op.plan = plan_element;
  op.cost = CostClass::Scalar;
  op.traits = {op.compute == nullptr ? Trait::GivesElement : Trait::SetsElement};
  return op;
}

}  // namespace

std::vector<OpDef> rows() {
  using enum Space;
  // clang-format off
  return {
      element_access(Gm, {.name = "load_scalar", .summary = "the element at an offset from a pointer",
                          .operands = {in("ptr"), scalar("offset")}}),
      element_access(Gm, {.name = "store_scalar", .summary = "sets the element at an offset from a pointer",
                          .operands = {out("ptr"), scalar("offset"), scalar("value")}, .compute = set_element}),
      element_access(Vec, {.name = "tgetval", .summary = "the element at an offset from the start of a tile",
                           .operands = {in("src"), scalar("offset")}, .rules = {integer_scalars}}),
      element_access(Vec, {.name = "tsetval", .summary = "sets the element at an offset from the start of a tile",
                           .operands = {out("dst"), scalar("offset"), scalar("value")}, .rules = {integer_offset},
                           .compute = set_element}),
      {.name = "tprint", .summary = "prints a tile or a window of GM",
       .operands = {in("src"), scratch("tmp", kEveryArch).within({Gm})},
       .attributes = {{"printFormat", {"width8_precision4", "width8_precision2", "width10_precision6"}}},
       .routes = {{Vec, Vec, Pipe::S}, {Gm, Gm, Pipe::S}, {Mat, Mat, Pipe::S}, {Acc, Acc, Pipe::S}},
       .dtypes = on_both(kUpTo32Bits), .rules = {tmp_only_for_tile}, .compute = print,
       .cost = CostClass::Scalar, .traits = {Trait::DrainsPipes},
       .note = "It waits for every pipe first, and prints the valid region."},
  };
  // clang-format on
}

}  // namespace ptosim::isa::scalar_ops
