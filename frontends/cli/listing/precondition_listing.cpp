#include "frontends/cli/listing/precondition_listing.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "isa/library/rows/footprints.hpp"
#include "isa/library/rows/overlap.hpp"
#include "isa/library/rows/table.hpp"

namespace ptosim::cli {
namespace {

const isa::library::Row* row_on(const isa::OpDef& form, isa::Arch arch) {
  const bool has_form =
      std::ranges::any_of(form.routes, [&](const isa::Route& route) { return route.archs.contains(arch); });
  return has_form ? isa::library::row_of(form, arch) : nullptr;
}

bool has_operand(const isa::OpDef& form, std::string_view name) {
  return std::ranges::count(form.operands, name, &isa::OperandDef::name) > 0;
}

std::string text_of(const isa::Precondition& precondition) {
  return fmt::format("{}{}", precondition.text, precondition.is_warning ? " (A warning.)" : "");
}

}  // namespace

void print_preconditions(std::ostream& out, const isa::OpDef& form) {
  for (const isa::Arch arch : isa::kEveryArch.members()) {
    const isa::library::Row* row = row_on(form, arch);
    if (row == nullptr) continue;
    const std::string_view name = name_of(arch);
    if (!row->dtypes.empty())
      fmt::print(out, "- {}, in C++: only {} compile\n", name, fmt::join(row->dtypes.names(), " "));
    if (!row->tmp.empty() && has_operand(form, "tmp")) fmt::print(out, "- {}, bytes of `tmp`: {}\n", name, row->tmp);
    std::vector<std::string_view> in_place = row->in_place;
    std::erase_if(in_place, [&](std::string_view source) { return !has_operand(form, source); });
    if (!in_place.empty()) fmt::print(out, "- {}, in place: on `{}`\n", name, fmt::join(in_place, "` or `"));
    for (const isa::Precondition* precondition : row->preconditions)
      fmt::print(out, "- {}, precondition: {}\n", name, text_of(*precondition));
  }
}

void print_shared_preconditions(std::ostream& out) {
  out << "\nA *precondition* is what the library needs to give the op's result on a board. A run that breaks one gets "
         "a "
         "[finding](library.md#preconditions). An op works *in place* on a source if dst may always have that source's "
         "address and pitch. Every op in UB also has these preconditions:\n\n";
  for (const isa::Precondition* precondition :
       {&isa::library::kOperandsApart, &isa::library::kOperandsInStep, &isa::library::kEmptyOpWritesNothing})
    fmt::print(out, "- {}\n", text_of(*precondition));
}

traces::Json preconditions_json(const isa::OpDef& form) {
  traces::Json json = traces::Json::object();
  for (const isa::Arch arch : isa::kEveryArch.members()) {
    const isa::library::Row* row = row_on(form, arch);
    if (row == nullptr) continue;
    for (const isa::Precondition* precondition : row->preconditions)
      json[std::string(name_of(arch))].push_back(precondition->text);
  }
  return json;
}

}  // namespace ptosim::cli
