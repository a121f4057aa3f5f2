#include "isa/rules.hpp"

#include <fmt/ranges.h>

namespace ptosim::isa {
namespace {

/// Calls visit(position) for each given tile that holds the op's data.
template <typename Visit>
void for_each_data_tile(const Instruction& op, Visit visit) {
  for (std::size_t i = 0; i < op.op->operands.size(); ++i) {
    if (std::holds_alternative<Tile>(op.operands[i]) && !op.op->operands[i].has_own_type) visit(i);
  }
}

/// Whether the valid elements of each data tile are one run, in the same order.
bool are_gapless_alike(const Instruction& op) {
  const Tile& dst = op.tile(kDst);
  // In C++ an unknown valid shape passes here, and over_dst_region checks again once it is known.
  const auto fills = [&](int64_t valid, int64_t side) {
    return valid == side || (op.in_library() && valid == kDynamic);
  };
  bool result = true;
  for_each_data_tile(op, [&](std::size_t i) {
    const Tile& tile = op.tile(i);
    const bool is_column = tile.layout() == Layout::Dn && tile.cols == 1;
    const bool is_whole = fills(tile.valid_rows, tile.rows) && !tile.is_subview() && tile.compact == Compact::Null;
    result = result && tile.layout() == dst.layout() && tile.fractal_shape() == dst.fractal_shape() &&
             fills(tile.valid_cols, tile.cols) && (is_column || is_whole);
  });
  return result;
}

Fault mismatch(const Extent& found, const Extent& wanted, std::string_view bound) {
  const std::string fact = fmt::format("{} has {} {}", found.operand, found.value, found.what);
  if (wanted.operand.empty()) return invalid("{}; expected {}{}", fact, bound, wanted.value);
  if (wanted.what == found.what) return invalid("{}, but {} has {}", fact, wanted.operand, wanted.value);
  return invalid("{}, but {} has {} {}", fact, wanted.operand, wanted.value, wanted.what);
}

}  // namespace

void require_equal(const Extent& found, const Extent& wanted) {
  if (known_to_differ(found.value, wanted.value)) throw mismatch(found, wanted, "");
}

void require_at_least(const Extent& found, const Extent& least) {
  if (found.known() && found.value < least.value) throw mismatch(found, least, "at least ");
}

void require_same_shape(const Instruction& op, std::size_t a, std::size_t b) {
  require_equal(op.rows(a), op.rows(b));
  require_equal(op.cols(a), op.cols(b));
}

void require_same_valid_shape(const Instruction& op, std::size_t a, std::size_t b) {
  require_equal(op.valid_rows(a), op.valid_rows(b));
  require_equal(op.valid_cols(a), op.valid_cols(b));
}

void require_dtype(const Instruction& op, std::size_t i, DTypes allowed) {
  if (allowed.contains(op.dtype(i))) return;
  throw invalid("{} is {}; expected {}", op.name(i), name_of(op.dtype(i)), fmt::join(allowed.names(), " or "));
}

void require_same_dtype(const Instruction& op, std::size_t a, std::size_t b) {
  if (same_storage(op.dtype(a), op.dtype(b)) && is_packed(op.dtype(a)) == is_packed(op.dtype(b))) return;
  throw invalid("{} is {}, but {} is {}", op.name(a), name_of(op.dtype(a)), op.name(b), name_of(op.dtype(b)));
}

void require_same_size(const Instruction& op, std::size_t a, std::size_t b) {
  if (size_of(op.dtype(a)) == size_of(op.dtype(b))) return;
  throw invalid("{} is {} and {} is {}, which differ in size", op.name(a), name_of(op.dtype(a)), op.name(b),
                name_of(op.dtype(b)));
}

void require_fractal(const Instruction& op, std::size_t i, int32_t bytes) {
  if (op.tile(i).fractal_bytes != bytes) throw invalid("{} must have fractal={}", op.name(i), bytes);
}

void require_layout(const Instruction& op, std::size_t i, EnumSet<Layout> allowed) {
  if (allowed.contains(op.tile(i).layout())) return;
  constexpr std::array<std::pair<Order, Boxing>, kNames<Layout>.size()> kFields{{{Order::RowMajor, Boxing::None},
                                                                                 {Order::ColMajor, Boxing::None},
                                                                                 {Order::ColMajor, Boxing::RowMajor},
                                                                                 {Order::RowMajor, Boxing::ColMajor},
                                                                                 {Order::RowMajor, Boxing::RowMajor},
                                                                                 {Order::ColMajor, Boxing::ColMajor}}};
  std::vector<std::string> choices;
  for (const Layout layout : allowed.members()) {
    const auto [order, boxing] = kFields[index_of(layout)];
    choices.push_back(fmt::format("blayout={} and slayout={}", name_of(order), name_of(boxing)));
  }
  throw invalid("{} must have {}", op.name(i), fmt::join(choices, ", or "));
}

void same_dtype(const Instruction& op) {
  for_each_data_tile(op, [&](std::size_t i) {
    if (op.dtype(i) != op.dtype(kDst)) {
      throw invalid("{} is {}, but dst is {}", op.name(i), name_of(op.dtype(i)), name_of(op.dtype(kDst)));
    }
  });
}

void row_major(const Instruction& op) {
  for_each_data_tile(op, [&](std::size_t i) { require_layout(op, i, {Layout::Nd}); });
}

void row_major_or_gapless(const Instruction& op) {
  if (!are_gapless_alike(op)) row_major(op);
}

void row_major_or_gapless_by_rows(const Instruction& op) {
  if (op.tile(kDst).order != Order::RowMajor || !are_gapless_alike(op)) row_major(op);
}

void same_valid_shape(const Instruction& op) {
  for_each_data_tile(op, [&](std::size_t i) { require_same_valid_shape(op, i, kDst); });
}

void integer_scalars(const Instruction& op) {
  for (std::size_t i = 0; i < op.op->operands.size(); ++i) {
    if (std::holds_alternative<Scalar>(op.operands[i]) && is_float(op.dtype(i))) {
      throw invalid("{} must be an integer, found {}", op.name(i), name_of(op.dtype(i)));
    }
  }
}

void over_dst_region(const Instruction& op, Plan& plan) {
  for (const Rule rule : op.op->rules) {
    const bool needs_valid_shapes = rule == row_major_or_gapless || rule == row_major_or_gapless_by_rows;
    if (needs_valid_shapes && op.in_library() && op.tile(kDst).layout() != Layout::Nd) rule(op);
  }
  for (Plan::Use& use : plan.uses) {
    if (use.role == Role::Read) use.rect = plan.uses[kDst].rect;
  }
}

void require_tmp_if_precise(const Instruction& op, std::size_t tmp) {
  if (op.attributes[0] != 0 && !op.has(tmp) && !op.in_library())
    throw invalid("precisionType = high_precision needs a tmp");
}

void plan_scalar_loop(Plan& plan) {
  // A5's library sets no flag after the loop. Its kernels rely on the results all the same.
  static const BuiltInSync built_in_sync{.before = {{Pipe::V, Pipe::S}}, .after = {{Pipe::S, Pipe::V}}};
  plan.pipe = Pipe::S;
  plan.built_in_sync = &built_in_sync;
}

}  // namespace ptosim::isa
