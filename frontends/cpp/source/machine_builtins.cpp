#include "frontends/cpp/source/machine_builtins.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <set>

#include "frontends/cpp/source/register_builtins.hpp"
#include "frontends/cpp/source/rewrite.hpp"
#include "isa/machine/table.hpp"

namespace ptosim::cpp {
namespace {

using isa::machine::Parameter;
using isa::machine::Row;
using Kind = Parameter::Kind;
using Typing = Parameter::Typing;

std::optional<std::size_t> first_of(const Row& row, Kind kind, Typing typing) {
  for (std::size_t i = 0; i < row.arity(); ++i) {
    if (row.parameters[i].kind == kind && row.parameters[i].typing == typing) return i;
  }
  return std::nullopt;
}

/// Returns the expression for the type of a call's dst or sources. A row that takes any type may get it from a value.
std::string element_of(const Row& row, Typing typing) {
  std::optional<std::size_t> from = first_of(row, Kind::Pointer, typing);
  if (!from && row.types.empty()) from = first_of(row, Kind::Value, typing);
  return from ? fmt::format("::ptosim::abi::kPointee<A{}>", *from) : "::ptosim::abi::Element::Other";
}

/// Returns the assertion that the pointers of a call have one of the row's pairs of types.
std::string type_check(const Row& row) {
  std::vector<std::string> choices;
  std::vector<std::string> names;
  for (const isa::machine::Types& types : row.types) {
    std::vector<std::string> tests{"true"};
    for (std::size_t i = 0; i < row.arity(); ++i) {
      const Parameter& each = row.parameters[i];
      if (each.kind != Kind::Pointer || each.typing == Typing::Free || each.typing == Typing::Own) continue;
      const isa::DType own = types[each.typing == Typing::Dst ? 0 : 1];
      std::vector<std::string> allowed;
      for (const isa::DType dtype : isa::DTypes::all().members()) {
        if (dtype == own || (each.typing == Typing::Partner && isa::machine::are_partners(own, dtype)))
          allowed.push_back(fmt::format("(int)::ptosim::abi::kPointee<A{}> == {}", i, isa::index_of(dtype)));
      }
      tests.push_back(fmt::format("({})", fmt::join(allowed, " || ")));
    }
    choices.push_back(fmt::format("({})", fmt::join(tests, " && ")));
    names.push_back(isa::machine::name_of(types));
  }
  if (choices.empty()) return "";
  return fmt::format("static_assert({}, {}); ", fmt::join(choices, " || "),
                     cpp::quoted(fmt::format("{} takes pointers to {}", row.name, fmt::join(names, ", "))));
}

/// Returns the words that a call passes on for one parameter. A partner is followed by its type.
std::vector<std::string> words_of(const Row& row, std::size_t i) {
  const Parameter& own = row.parameters[i];
  if (own.kind == Kind::Value) {
    const std::optional<std::size_t> like = first_of(row, Kind::Pointer, own.typing);
    const std::optional<std::size_t> target = like ? like : first_of(row, Kind::Pointer, Typing::Dst);
    if (row.types.empty() || !target) return {fmt::format("::ptosim::abi::arg_of(a{}).bits", i)};
    return {fmt::format("::ptosim::abi::arg_of(static_cast<std::remove_pointer_t<A{}>>(a{})).bits", *target, i)};
  }
  if (own.typing == Typing::Partner)
    return {fmt::format("(int64_t)a{}", i), fmt::format("(int64_t)::ptosim::abi::kPointee<A{}>", i)};
  if (own.kind != Kind::List) return {fmt::format("(int64_t)a{}", i)};
  std::vector<std::string> words(own.bits);
  for (std::size_t j = 0; j < words.size(); ++j) words[j] = fmt::format("(int64_t)a{}[{}]", i, j);
  return words;
}

/// Returns a builtin as a template, on one line. It takes each argument whole, so that ptosim sees one that is too wide
/// for its field.
std::string declaration_of(const Row& row) {
  std::vector<std::string> types;
  std::vector<std::string> parameters;
  std::vector<std::string> words{""};
  for (std::size_t i = 0; i < row.arity(); ++i) {
    const bool is_optional = i >= row.required_arity();
    types.push_back(fmt::format("typename A{}{}", i, is_optional ? " = int" : ""));
    parameters.push_back(fmt::format("A{0} a{0}{1}", i, is_optional ? " = 0" : ""));
    std::ranges::move(words_of(row, i), std::back_inserter(words));
  }
  const std::string_view result = row.has_result() ? "int64_t" : "void";
  return fmt::format("{} {} inline {} {}({}) {{ {}return ({})::ptosim::abi::issue(\"{}\", {}, {}, {}{}); }} ",
                     types.empty() ? "" : fmt::format("template <{}>", fmt::join(types, ", ")), kUncounted, result,
                     row.name, fmt::join(parameters, ", "), type_check(row), result, row.name,
                     element_of(row, Typing::Dst), element_of(row, Typing::Src), words.size() - 1,
                     fmt::join(words, ", "));
}

/// Returns the overload for the calls that fit no row. It fails only where it is used, so a library may have such calls
/// in ops that the kernel does not need.
std::string other_forms_of(std::string_view name, isa::Arch arch) {
  std::set<std::size_t> counts;
  for (const Row& form : isa::machine::forms_of(name)) {
    for (std::size_t count = form.required_arity(); form.archs.contains(arch) && count <= form.arity(); ++count)
      counts.insert(count);
  }
  const std::string body =
      counts.empty() ? fmt::format("::ptosim::abi::call(\"{}\");", name)
                     : fmt::format("static_assert(sizeof...(A) > {}, \"ptosim has {} only with {} arguments\");",
                                   INT32_MAX, name, fmt::join(counts, " or "));
  return fmt::format("template <typename... A> int64_t {}(A...) {{ {} return 0; }} ", name, body);
}

}  // namespace

void declare_machine_builtins(std::string& text, isa::Arch arch, const Tokens* callers) {
  constexpr std::string_view kMark = "struct PtosimMachineInstructions;";
  const std::size_t mark = text.find(kMark);
  if (mark == std::string::npos) return;
  std::set<std::string_view> called;
  for (std::size_t i = 0; callers != nullptr && i < callers->size(); ++i) {
    if ((*callers)[i + 1].is_any_of({"(", "<"})) called.insert((*callers)[i].text);
  }
  // In a namespace of their own, they give way to a class or a namespace of the user's that has the same names.
  std::string declarations = "namespace ptosim::builtins { ";
  for (const Row& row : isa::machine::all_rows()) {
    const bool is_in_header = row.name == "get_ctrl" || row.name == "set_ctrl" || row.name == "set_vector_mask";
    if (is_in_header || (callers != nullptr && !called.contains(row.name))) continue;
    if (row.archs.contains(arch)) declarations += declaration_of(row);
    // These two names are common, so only a source that may need them gets them.
    if (std::ranges::count(row.parameters, "addrMode", &Parameter::name) > 0)
      declarations += "using ::__cce_scalar::inc, ::__cce_scalar::dec; ";
    if (&row == isa::machine::forms_of(row.name).data()) declarations += other_forms_of(row.name, arch);
  }
  if (arch == isa::Arch::A5)
    declarations +=
        register_builtins([&](std::string_view name) { return callers == nullptr || called.contains(name); });
  text.replace(mark, kMark.size(), declarations + "} using namespace ptosim::builtins;");
}

}  // namespace ptosim::cpp
