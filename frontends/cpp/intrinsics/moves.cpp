// The intrinsics that move tiles or multiply matrices, where their calls differ from their ops' rows.
#include "isa/library/moves.hpp"

#include "frontends/cpp/intrinsics/binding.hpp"
#include "isa/library/parameters.hpp"
#include "isa/library/transfers.hpp"

namespace ptosim::cpp {
namespace {

using isa::Instruction;
using isa::Space;
using Kind = Invocation::Kind;

/// TEXTRACT(dst0, dst1, src, row0, col0, row1, col1) is one extraction after the other.
void extract_two(Invocation& call) {
  call.require_size(3, 7);
  const auto position = [&](std::size_t i) { return i < call.size() ? call.scalar(i) : isa::Scalar{}; };
  for (const std::size_t i : {0, 1}) {
    const isa::Tile dst = call.tile(i);
    const isa::Scalar row = position(3 + 2 * i);
    const isa::Scalar col = position(4 + 2 * i);
    // The two may have different types, so each is verified.
    call.execution.call_site->verified.reset();
    issue(call, library::extract_as_nz(call.core_state(), dst, call.declared(2), row, col));
  }
}

void amend_load(Invocation& call, Instruction& load) {
  library::complete_load(call.core_state(), load, call.format(1));
}
void amend_store(Invocation& call, Instruction& store) {
  library::complete_store(store, call.format(0));
  library::apply_atomic_mode(call.core_state(), store);
}
void amend_fp_store(Invocation& call, Instruction& store) {
  library::complete_image_store(store, call.format(0));
  library::apply_atomic_mode(call.core_state(), store);
}
void amend_move(Invocation& call, Instruction& move) { library::complete_move(move, call.declarations()); }
void amend_positioned(Invocation& call, Instruction& move) {
  library::complete_positioned_move(move, call.declarations());
}
void add_to_dst(Invocation& /*call*/, Instruction& product) { library::accumulate_into_dst(product); }

/// Returns the forms of a TEXTRACT or a TINSERT.
std::vector<Form> positioned_forms(std::string_view op) {
  return {{op, "dst src row? col?"}, {op, "dst src preQuantScalar row col"}, {op, "dst src fp row col"}};
}

}  // namespace

std::vector<Intrinsic> move_intrinsics() {
  const std::vector<Form> moves{{"tmov", "dst src fp? preQuantScalar?"}, {"tmov", "#grpAxis dst src tmp"}};
  const auto with_accumulator = [](std::string_view op) { return std::vector<Form>{{op}, {op, "dst lhs rhs"}}; };
  std::vector<Form> extracts = positioned_forms("textract");
  extracts.push_back({"textract.nz", "dst dst src row? col? row? col?"});
  const auto extract = [one = row("", positioned_forms("textract"), amend_positioned).run](Invocation& call) {
    if (call.kind(2) == Kind::Tile && call.tile(2).space == Space::Vec) return extract_two(call);
    one(call);
  };
  // clang-format off
  return {
      {.name = "TEXTRACT", .run = action(extract), .forms = extracts},
      row("TEXTRACT_FP", positioned_forms("textract")),
      row("TGEMV_ACC", with_accumulator("tgemv.acc"), add_to_dst),
      row("TGEMV_BIAS", {{"tgemv.bias"}}),
      row("TGEMV_MX", {{"tgemv.mx"}, {"tgemv.mx.acc"}, {"tgemv.mx.bias"}}),
      row("TINSERT", positioned_forms("tinsert"), amend_positioned),
      row("TINSERT_FP", positioned_forms("tinsert")),
      row("TLOAD", {{"tload"}}, amend_load),
      row("TMATMUL_ACC", with_accumulator("tmatmul.acc"), add_to_dst),
      row("TMATMUL_BIAS", {{"tmatmul.bias"}}),
      row("TMATMUL_MX", {{"tmatmul.mx"}, {"tmatmul.mx.acc"}, {"tmatmul.mx.bias"}}),
      row("TMOV", moves, amend_move),
      row("TMOV_FP", moves),
      row("TSTORE", {{"tstore"}}, amend_store),
      row("TSTORE_FP", {{"tstore"}}, amend_fp_store),
  };
  // clang-format on
}

}  // namespace ptosim::cpp
