#include "frontends/nvvm/program.hpp"

#include <algorithm>

#include "frontends/ir/ops/llvm.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/syntax/parser.hpp"
#include "frontends/nvvm/ops.hpp"

namespace ptosim::nvvm {
namespace {

using Kind = ir::Type::Kind;

const ir::OpSet& op_set() {
  static const ir::OpSet ops = [] {
    std::vector<ir::OpForm> forms = llvm_forms();
    std::ranges::move(nvvm_forms(), std::back_inserter(forms));
    for (const ir::OpForm& form : ir::all_forms()) {
      if (!form.name.starts_with("pto.") && !form.name.starts_with("llvm.")) forms.push_back(form);
    }
    return ir::OpSet(std::move(forms), "docs/counted-barriers.md lists the ops of an NVVM kernel", true);
  }();
  return ops;
}

[[noreturn]] void fail(const ir::FileSyntax& file, ir::Position at, const std::string& message) {
  throw sim::Error(sim::FindingKind::InvalidIr, file.locate(at), message);
}

bool has_contents(const ir::Op& global) {
  const auto sets_nothing = [](const ir::Op& op) {
    constexpr std::array kNames{"llvm.mlir.undef", "llvm.mlir.poison", "llvm.mlir.zero", "llvm.return"};
    return std::ranges::count(kNames, op.form->name) > 0;
  };
  constexpr std::array kValues{"#llvm.undef", "#llvm.poison", "#llvm.zero"};
  const auto value = global.attributes.find("value");
  return (value != global.attributes.end() && std::ranges::count(kValues, value->second.text) == 0) ||
         (!global.regions.empty() && !std::ranges::all_of(global.regions.front().front().ops, sets_nothing));
}

Program::Variable variable_of(const ir::FileSyntax& file, const ir::Op& global) {
  const std::string name = "@" + global.attributes.at("sym_name").text;
  if (has_contents(global))
    fail(file, global.position, fmt::format("{} has an initial value, which is not supported", name));
  try {
    Program::Variable variable{name, size_in_memory(global.attributes.at("global_type").signature[0][0]),
                               address_space_of(global) == kShared};
    if (variable.is_shared && variable.size_bytes > kMaxSharedBytes)
      throw isa::invalid("it has {} bytes, but a block has at most {}", variable.size_bytes, kMaxSharedBytes);
    return variable;
  } catch (const isa::Fault& fault) {
    fail(file, global.position, fmt::format("{}: {}", name, fault.what()));
  }
}

std::optional<Shape> declared_shape(const ir::FileSyntax& file, const ir::FunctionSyntax& function,
                                    std::initializer_list<std::string_view> attributes) {
  for (const std::string_view name : attributes) {
    const auto found = function.attributes.find(name);
    if (found == function.attributes.end()) continue;
    std::vector<int64_t> sides = parse_integer_list(found->second.body).value_or(std::vector<int64_t>());
    if (!sides.empty() && sides.size() < 3) sides.resize(3, 1);
    const auto fits = [](int64_t threads) { return threads >= 1 && threads <= kMaxThreads; };
    if (sides.size() != 3 || !std::ranges::all_of(sides, fits) || !fits(sides[0] * sides[1] * sides[2])) {
      fail(file, found->second.position,
           fmt::format("{} must give 1 to 3 sides of a block of 1 to {} threads", name, kMaxThreads));
    }
    return Shape{static_cast<int>(sides[0]), static_cast<int>(sides[1]), static_cast<int>(sides[2])};
  }
  return std::nullopt;
}

Program::Signature adapt(const ir::FileSyntax& file, const ir::FunctionSyntax& syntax, ir::Function& function) {
  Program::Signature signature{
      .shape = declared_shape(file, syntax, {"nvvm.reqntid", "gpu.known_block_size", "known_block_size"}),
      .most_threads = threads_in(declared_shape(file, syntax, {"nvvm.maxntid"}).value_or(Shape{kMaxThreads, 1, 1}))};
  for (const std::string_view marker : {"nvvm.kernel", "gpu.kernel", "llvm.ptx_kernelcc"})
    function.traits.is_marked_entry = function.traits.is_marked_entry || syntax.attributes.contains(marker);
  if (const auto convention = syntax.attributes.find("CConv"); convention != syntax.attributes.end())
    function.traits.is_marked_entry = function.traits.is_marked_entry || convention->second.text == "ptx_kernelcc";
  for (ir::Function::Parameter& parameter : function.parameters) {
    if (!kPassed.contains(parameter.type.kind)) {
      throw sim::Error(sim::FindingKind::InvalidIr, parameter.location,
                       fmt::format("a parameter is a scalar or an !llvm.ptr, but %{} is {}", parameter.name,
                                   parameter.type.to_string()));
    }
    parameter.is_untyped = parameter.type.kind == Kind::LlvmPointer;
    signature.points_to_shared.push_back(parameter.is_untyped && (address_space_of(parameter.type) == kShared ||
                                                                  address_space_of(parameter.type) == kCluster));
    if (parameter.is_untyped) parameter.type = {Kind::Pointer, isa::DType::U8};
  }
  return signature;
}

}  // namespace

bool is_nvvm(std::string_view text, bool has_threads) {
  bool has_nvvm = false;
  bool has_pto = false;
  for (std::size_t at = 0; at < text.size() && !(has_threads ? has_nvvm : has_pto);) {
    const bool is_string = text[at] == '"';
    const std::string_view rest = text.substr(is_string ? at + 1 : at);
    const std::string_view ends = is_string ? "\"\r\n" : rest.starts_with("//") ? "\r\n" : " \t\r\n\"!#{}(),=<>:";
    const std::size_t size = std::min(rest.find_first_of(ends), rest.size());
    // A string names an op only in front of its operands.
    if (!is_string || rest.substr(size).starts_with("\"(")) {
      has_pto = has_pto || rest.starts_with("pto.");
      has_nvvm = has_nvvm || rest.starts_with("nvvm.") || rest.starts_with("llvm.func");
    }
    at += is_string ? size + 2 : std::max<std::size_t>(size, 1);
  }
  return has_nvvm != has_pto ? has_nvvm : has_threads;
}

std::shared_ptr<const Program> compile(std::string_view text, const std::string& path, const sim::Limits& limits,
                                       int first_line) {
  const ir::FileSyntax file = ir::parse(text, path, limits, op_set(), first_line);
  const auto program = std::make_shared<Program>();
  program->code.path = path;
  program->code.limits = limits;
  for (const ir::Op& global : file.globals) program->variables.push_back(variable_of(file, global));
  for (const ir::FunctionSyntax& function : file.functions) {
    if (function.attributes.contains("pto.kernel_kind"))
      fail(file, function.name.position, "a function of NVVM has no pto.kernel_kind");
  }
  ir::FileContext{file, program->code}.lower_functions();
  auto function = program->code.functions.begin();
  for (const ir::FunctionSyntax& syntax : file.functions) {
    if (syntax.body) program->signatures.push_back(adapt(file, syntax, *function++));
  }
  return program;
}

}  // namespace ptosim::nvvm
