#include "frontends/ir/syntax/generic_form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "frontends/ir/syntax/op_forms.hpp"
#include "frontends/support/literal.hpp"

namespace ptosim::ir {
namespace {

/// The attributes with two names: first in generic form, then in the op's custom syntax.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kRenamed{
    {{"sat_mode", "satmode"}, {"autoAlloc", "auto"}, {"overflowFlags", "flags"}, {"fastmath", "flags"}}};

/// Consecutive operands that belong to one group. There is exactly one, unless `varies` is set.
struct Segment {
  std::string_view group;
  bool varies = false;
};

/// The operands, attributes, regions and successors that an op's custom syntax requires.
struct OpShape {
  std::vector<Segment> segments;
  std::vector<std::string_view> attributes;
  std::size_t least_regions = 0;
  std::size_t most_regions = 0;
  std::size_t successors = 0;
  bool repeats = false;
};

OpShape shape_of(const OpForm& form) {
  OpShape shape;
  int optional_depth = 0;
  for (const std::string_view item : form.items) {
    const bool is_list = item.ends_with('*');
    const std::string_view label = item.substr(1, item.size() - (is_list ? 2 : 1));
    if (item == "(?" || item == "(*") {
      ++optional_depth;
      shape.repeats = shape.repeats || item == "(*";
    } else if (item == "?)" || item == "*)") {
      --optional_depth;
    } else if (item == "^{}") {
      ++shape.most_regions;
      if (optional_depth == 0) ++shape.least_regions;
    } else if (item == "^>") {
      shape.segments.push_back({kSuccessorGroup, true});
      if (optional_depth == 0) ++shape.successors;
    } else if (item.front() == '%' || (item.front() == '^' && is_list)) {
      shape.segments.push_back({label, is_list || optional_depth > 0});
    } else if (item.size() > 1 && (item.front() == '$' || item.front() == '=') && optional_depth == 0) {
      shape.attributes.push_back(label);
    }
  }
  if (!form.generic_order.empty()) shape.segments.clear();
  for (const std::string_view word : words_of(form.generic_order)) {
    shape.segments.push_back({word.substr(0, word.find('*')), word.ends_with('*')});
  }
  return shape;
}

std::optional<std::vector<int64_t>> take_sizes(Op& op, const std::string& name) {
  const auto node = op.attributes.extract(name);
  return node.empty() ? std::nullopt : parse_integer_list(node.mapped().body);
}

}  // namespace

void arrange_generic(Op& op, const Scanner& scanner) {
  const auto fail = [&](const std::string& cause) {
    scanner.fail(op.position, fmt::format("{}: {}", op.form->name, cause));
  };
  for (const auto& [generic, custom] : kRenamed) {
    if (auto node = op.attributes.extract(std::string(generic))) op.attributes.emplace(custom, node.mapped());
  }
  OpShape shape = shape_of(*op.form);
  for (const std::string_view name : shape.attributes) {
    if (!op.attributes.contains(name)) fail(fmt::format("the attribute {} is missing", name));
  }
  if (op.regions.size() < shape.least_regions ||
      (op.regions.size() > shape.most_regions && !(shape.repeats && shape.most_regions > 0))) {
    fail(fmt::format("it cannot have {} regions", op.regions.size()));
  }
  if (op.successors.size() < shape.successors ||
      (op.successors.size() > shape.successors && !(shape.repeats && shape.successors > 0))) {
    fail(fmt::format("it cannot have {} successors", op.successors.size()));
  }

  std::vector<Segment>& segments = shape.segments;
  const int64_t varying = std::ranges::count(segments, true, &Segment::varies);
  std::vector<int64_t> sizes = take_sizes(op, "operandSegmentSizes").value_or(std::vector<int64_t>());
  if (varying <= 1 || sizes.empty()) {
    // The only segment of variable length takes the operands that are left over.
    sizes.clear();
    const int64_t spare = std::ssize(op.uses) - (std::ssize(segments) - varying);
    if (varying > 1 && spare > 0) fail("the attribute operandSegmentSizes is missing");
    for (const Segment& segment : segments) sizes.push_back(segment.varies ? spare : 1);
  }
  // A newer MLIR may add optional operands at the end of an nvvm op, so an older file may list fewer segments.
  if (op.form->name.starts_with("nvvm.") && sizes.size() < segments.size()) sizes.resize(segments.size());
  // cf.switch divides its last segment among its cases.
  if (const auto cases = take_sizes(op, "case_operand_segments");
      cases && shape.successors > 0 && sizes.size() == segments.size()) {
    sizes.pop_back();
    sizes.insert(sizes.end(), cases->begin(), cases->end());
    segments.resize(sizes.size(), {kSuccessorGroup, true});
  }
  const auto fits = [&](int64_t size, const Segment& segment) {
    return segment.varies ? size >= 0 && size <= std::ssize(op.uses) : size == 1;
  };
  if (!std::ranges::equal(sizes, segments, fits) || std::reduce(sizes.begin(), sizes.end()) != std::ssize(op.uses)) {
    fail(fmt::format("{} operands do not fit it", op.uses.size()));
  }
  auto use = op.uses.begin();
  std::size_t successor = 0;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    for (int64_t n = 0; n < sizes[i]; ++n, ++use) {
      use->group = segments[i].group;
      use->successor = successor;
    }
    if (segments[i].group == kSuccessorGroup) ++successor;
  }
}

}  // namespace ptosim::ir
