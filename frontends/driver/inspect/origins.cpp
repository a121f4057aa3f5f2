#include "frontends/driver/inspect/origins.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "isa/ops/values.hpp"

namespace ptosim::driver {
namespace {

using isa::Access;
using isa::Trait;

bool may_overlap(const sim::ProbedOp& effect, const Access& a, const Access& b) {
  const isa::ByteRange first = hull_of(a.ranges);
  const isa::ByteRange second = hull_of(b.ranges);
  return effect.memory(a) == effect.memory(b) && first.begin < second.end && second.begin < first.end;
}

}  // namespace

bool does_arithmetic(const isa::Operation& operation) {
  const isa::OpDef& op = *operation.op;
  const bool adds = std::ranges::count(operation.accesses, isa::Role::Atomic, &Access::role) > 0;
  if (adds || operation.unit.from == isa::Space::Acc) return op.cost != isa::CostClass::Scalar;
  return op.cost != isa::CostClass::Move && op.cost != isa::CostClass::Scalar &&
         !op.traits.contains(Trait::KeepsValues);
}

void OriginWatch::before(const sim::ProbedOp& effect) {
  sources_.clear();
  copies_.clear();
  if (!does_arithmetic(effect.operation)) return;
  for (const Access* source : effect.sources()) {
    if (source->indexed || !is_float(source->region.dtype)) continue;
    const auto overwrites = [&](const Access& other) {
      return writes(other.role) && !other.ranges.empty() && may_overlap(effect, *source, other);
    };
    const isa::View& view = effect.view(*source);
    sources_.push_back({source->operand, std::ranges::any_of(effect.operation.accesses, overwrites)
                                             ? *copies_.emplace_back(view)
                                             : view});
  }
}

std::vector<bool> OriginWatch::inherited(const sim::ProbedOp& effect, int64_t rows, int64_t cols) const {
  const bool is_product = effect.operation.op->cost == isa::CostClass::Matmul;
  std::vector<bool> marked(rows * cols);
  std::vector<bool> whole_rows(rows);
  std::vector<bool> whole_cols(cols);
  for (const auto& [operand, view] : sources_) {
    const std::vector<double> values = values_of(view);
    const int64_t width = std::ssize(values) / view.rows();
    const isa::Space space = std::ranges::find(effect.operation.accesses, operand, &Access::operand)->space;
    const bool is_left = is_product && (space == isa::Space::Left || space == isa::Space::LeftScale);
    const bool is_right = is_product && (space == isa::Space::Right || space == isa::Space::RightScale);
    // A smaller source of a partial op covers a corner, and a single row or column is repeated.
    const bool is_corner =
        view.rows() <= rows && width <= cols && view.rows() > 1 && width * size_of(view.dtype()) > isa::kBlockBytes;
    const bool by_row = !is_right && (view.rows() == rows || is_corner);
    const bool by_col = !is_left && (width == cols || is_corner);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (!is_special_(values[i])) continue;
      if (!by_row && !by_col) return std::vector<bool>(rows * cols, true);
      if (by_row && by_col) marked[i / width * cols + i % width] = true;
      if (!by_col) whole_rows[i / width] = true;
      if (!by_row) whole_cols[i % width] = true;
    }
  }
  for (int64_t i = 0; i < rows * cols; ++i) marked[i] = marked[i] || whole_rows[i / cols] || whole_cols[i % cols];
  return marked;
}

std::string OriginWatch::sources_at(const sim::ProbedOp& effect, const isa::View& result, int64_t row,
                                    int64_t col) const {
  const isa::OpDef& op = *effect.operation.op;
  if (op.cost == isa::CostClass::Matmul || op.traits.contains(Trait::Reduces) || is_packed(result.dtype())) return "";
  std::vector<std::string> parts;
  const std::vector<sim::SourceOp::Operand>& names = effect.site().operands;
  for (const auto& [operand, view] : sources_) {
    const bool fits =
        (view.rows() == result.rows() || view.rows() == 1) && (view.cols() == result.cols() || view.cols() == 1);
    if (!fits || is_packed(view.dtype())) continue;
    const bool is_named = operand < names.size() && !names[operand].name.empty();
    parts.push_back(fmt::format("{} = {}", is_named ? names[operand].name : op.operands[operand].name,
                                view.get(row % view.rows(), col % view.cols()).to_string()));
  }
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (const std::optional<isa::Scalar>& scalar = effect.call.given_scalars[i]; scalar && is_float(scalar->dtype))
      parts.push_back(fmt::format("{} = {}", op.operands[i].name, scalar->to_string()));
  }
  return parts.empty() ? "" : fmt::format(" from {}", fmt::join(parts, " and "));
}

std::optional<OriginWatch::SpecialValue> OriginWatch::after(const sim::ProbedOp& effect) const {
  if (!does_arithmetic(effect.operation)) return std::nullopt;
  for (const Access* result : effect.results()) {
    if (result->indexed || !is_float(result->region.dtype)) continue;
    const isa::View& view = effect.view(*result);
    const std::vector<double> values = values_of(view);
    if (std::ranges::none_of(values, is_special_)) continue;
    const int64_t cols = std::ssize(values) / view.rows();
    const std::vector<bool> passed_on = inherited(effect, view.rows(), cols);
    SpecialValue origin;
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (is_special_(values[i]) && !passed_on[i] && origin.count++ == 0)
        origin = {i / cols, i % cols, values[i], sources_at(effect, view, i / cols, i % cols), 1};
    }
    if (origin.count > 0) return origin;
  }
  return std::nullopt;
}

}  // namespace ptosim::driver
