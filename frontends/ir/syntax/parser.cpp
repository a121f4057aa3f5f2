// Modules and functions are parsed by hand. Every op is parsed by following the `syntax` string of its OpForm.
#include "frontends/ir/syntax/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "frontends/ir/syntax/generic_form.hpp"
#include "frontends/ir/syntax/op_forms.hpp"
#include "frontends/ir/syntax/value_parser.hpp"

namespace ptosim::ir {
namespace {

constexpr int64_t kMaxResults = 1024;
constexpr std::size_t kMaxParameters = 4096;

/// Derives the parameter and result types of an llvm.func in generic form from its body, which repeats the types of
/// LLVM's own function type.
std::vector<std::vector<Type>> signature_of(const Region& body) {
  std::vector<Type> results;
  for (const Block& block : body) {
    if (block.ops.empty() || block.ops.back().uses.empty() || !block.ops.back().successors.empty()) continue;
    if (const std::optional<Type>& type = block.ops.back().uses.front().type) results = {*type};
  }
  return {body.front().argument_types, results};
}

/// A recursive-descent parser for one file.
class Parser {
 public:
  Parser(std::string_view text, const std::string& path, const sim::Limits& limits, const OpSet& ops, int first_line)
      : limits_(limits),
        ops_(ops),
        scanner_(text, path, first_line),
        values_(scanner_, limits, ops.has_llvm()),
        file_{path} {}

  FileSyntax parse_file() {
    while (!scanner_.at_end()) {
      if (scanner_.peek() == '!' || scanner_.peek() == '#') {
        values_.alias_definition(file_);
      } else {
        module_member(0);
      }
    }
    file_.index_public_names();
    return std::move(file_);
  }

 private:
  using Items = std::span<const std::string_view>;

  void open_brace() {
    if (++depth_ > limits_.nesting) {
      scanner_.fail(scanner_.position(), fmt::format("regions nest more than {} deep; {}", limits_.nesting,
                                                     how_to_raise(limits_, &sim::Limits::nesting)));
    }
    scanner_.expect("{");
  }

  bool accept_closing_brace() {
    if (scanner_.at_end()) scanner_.fail_expected("'}'");
    if (!scanner_.accept("}")) return false;
    --depth_;
    return true;
  }

  /// Parses the `<{...}>` of a generic op, if it has one.
  void optional_properties(Attributes& attributes) {
    if (!scanner_.accept("<")) return;
    values_.optional_dictionary(attributes);
    scanner_.expect(">");
  }

  // ---- Modules and functions

  bool accept_llvm(std::string_view word) { return ops_.has_llvm() && scanner_.accept(word); }

  void module_member(int module) {
    if (scanner_.accept("func.func") || accept_llvm("llvm.func") || accept_llvm("gpu.func"))
      return add(function(), module);
    if (scanner_.accept(R"("func.func")") || accept_llvm(R"("llvm.func")") || accept_llvm(R"("gpu.func")"))
      return add(generic_function(), module);
    if (ops_.has_llvm() && (scanner_.looking_at("llvm.mlir.global") || scanner_.looking_at(R"("llvm.mlir.global")")))
      return add_global(operation(), module);
    if (accept_llvm(R"("gpu.module_end")")) {
      for (const std::string_view token : {"(", ")", ":"}) scanner_.expect(token);
      values_.function_type();
      return static_cast<void>(values_.optional_location());
    }
    const bool is_generic = scanner_.accept(R"("builtin.module")") || accept_llvm(R"("gpu.module")");
    if (!is_generic && !scanner_.accept("module") && !scanner_.accept("builtin.module") && !accept_llvm("gpu.module")) {
      scanner_.fail_expected(ops_.has_llvm() ? "a module, a function or 'llvm.mlir.global'"
                                             : "'module' or 'func.func'");
    }
    Attributes attributes;
    if (is_generic) {
      for (const std::string_view token : {"(", ")"}) scanner_.expect(token);
      optional_properties(attributes);
      scanner_.expect("(");
    } else {
      if (scanner_.peek() == '@') scanner_.sigil_name('@', "the module's name");
      // Skip a gpu.module's targets, and the attribute that says how it is embedded.
      while (ops_.has_llvm() && (scanner_.peek() == '<' || scanner_.peek() == '[')) scanner_.bracketed();
      if (scanner_.accept("attributes")) values_.optional_dictionary(attributes);
    }
    const std::size_t first = file_.functions.size();
    const int inner = ++modules_;
    open_brace();
    if (is_generic && scanner_.accept("^bb0")) scanner_.expect(":");
    while (!accept_closing_brace()) module_member(inner);
    if (is_generic) end_generic(attributes);
    values_.optional_location();
    for (FunctionSyntax& function : std::span(file_.functions).subspan(first)) {
      for (const auto& [key, value] : attributes) {
        values_.spend(sizeof(value) + key.size() + value.text.size() + value.body.size(), function.name.position);
        function.attributes.try_emplace(key, Attribute{value.text, value.position, value.body});
      }
    }
  }

  /// Parses what follows the region of a generic module or function.
  void end_generic(Attributes& attributes) {
    scanner_.expect(")");
    values_.optional_dictionary(attributes);
    scanner_.expect(":");
    values_.function_type();
  }

  void add(FunctionSyntax function, int module) {
    values_.optional_location();
    function.module = module;
    if (!file_.by_module_and_name.try_emplace({module, function.name.text}, file_.functions.size()).second) {
      scanner_.fail(function.name.position, fmt::format("@{} is defined twice", function.name.text));
    }
    if (function.body && function.body->front().arguments.size() != function.parameter_types.size()) {
      scanner_.fail(function.name.position, "a function with a body must name its parameters");
    }
    file_.functions.push_back(std::move(function));
  }

  /// Parses LLVM's keywords in front of a symbol. Each becomes an attribute with a dot in its name, which marks it as a
  /// hint that may be ignored.
  void llvm_keywords(Attributes& attributes) {
    static const std::vector<std::string_view> keywords = words_of(
        "private internal external weak weak_odr linkonce linkonce_odr extern_weak common available_externally hidden "
        "protected unnamed_addr local_unnamed_addr constant ccc fastcc ptx_kernelcc ptx_devicecc tail notail musttail");
    for (const std::string_view keyword : keywords) {
      if (scanner_.accept(keyword)) attributes[fmt::format("llvm.{}", keyword)] = {};
    }
    if (scanner_.peek() != '@') scanner_.fail_expected("a symbol");
  }

  void add_global(Op global, int module) {
    const std::string& name = global.attributes.at("sym_name").text;
    if (!file_.globals_by_module_and_name.try_emplace({module, name}, file_.globals.size()).second)
      scanner_.fail(global.position, fmt::format("@{} is defined twice", name));
    file_.globals.push_back(std::move(global));
  }

  /// Parses `(%a: type, ...)`. A declaration may leave the names out.
  void parameters(Block& block) {
    scanner_.expect("(");
    while (!scanner_.accept(")")) {
      if (!block.argument_types.empty() && !scanner_.accept(",")) scanner_.fail_expected("',' or ')'");
      if (block.argument_types.size() == kMaxParameters) {
        scanner_.fail(scanner_.position(), fmt::format("a function has at most {} parameters", kMaxParameters));
      }
      if (scanner_.peek() == '%') {
        block.arguments.push_back(scanner_.sigil_name('%', "a parameter"));
        scanner_.expect(":");
      }
      block.argument_types.push_back(values_.type());
      Attributes hints;
      values_.optional_dictionary(hints);
      values_.optional_location();
    }
  }

  FunctionSyntax function() {
    FunctionSyntax function;
    function.is_private = scanner_.accept("private");
    scanner_.accept("public");
    if (ops_.has_llvm()) llvm_keywords(function.attributes);
    function.name = scanner_.sigil_name('@', "the function's name");
    function.name.text.erase(0, 1);
    Block entry;
    parameters(entry);
    function.parameter_types = entry.argument_types;
    if (scanner_.accept("->")) function.result_types = values_.type_list();
    if (accept_llvm("kernel")) function.attributes["gpu.kernel"] = {};
    if (scanner_.accept("attributes")) values_.optional_dictionary(function.attributes);
    if (scanner_.peek() == '{') function.body = region(std::move(entry));
    return function;
  }

  FunctionSyntax generic_function() {
    FunctionSyntax function{.name = {.position = scanner_.position()}};
    for (const std::string_view token : {"(", ")"}) scanner_.expect(token);
    optional_properties(function.attributes);
    scanner_.expect("(");
    Region body = region({});
    if (!body.front().ops.empty()) function.body = std::move(body);
    end_generic(function.attributes);
    auto& signature = function.attributes["function_type"].signature;
    if (ops_.has_llvm() && signature.empty()) signature = signature_of(function.body.value_or(Region(1)));
    function.name.text = function.attributes["sym_name"].text;
    if (signature.empty() || function.name.text.empty())
      scanner_.fail(function.name.position, "a function needs a sym_name and a function_type");
    function.parameter_types = signature[0];
    function.result_types = signature[1];
    function.is_private = function.attributes["sym_visibility"].text == "private";
    return function;
  }

  // ---- Regions and ops

  Region region(Block entry) {
    entry.label.position = scanner_.position();
    Region blocks{std::move(entry)};
    open_brace();
    for (bool at_start = true; !accept_closing_brace(); at_start = false) {
      if (scanner_.peek() != '^') {
        blocks.back().ops.push_back(operation());
        continue;
      }
      Block& block = at_start ? blocks.front() : blocks.emplace_back();
      block.label = scanner_.sigil_name('^', "a label");
      if (scanner_.peek() == '(') parameters(block);
      scanner_.expect(":");
    }
    return blocks;
  }

  /// Parses the names in front of an op's `=`. `%a:2` defines %a and %a#1.
  std::vector<Name> result_names() {
    std::vector<Name> names;
    if (scanner_.peek() != '%') return names;
    do {
      const Name name = scanner_.sigil_name('%', "a result's name");
      const int64_t count = scanner_.accept(":") ? scanner_.natural("a number of results") : 1;
      if (count < 1 || count > kMaxResults) {
        scanner_.fail(name.position, fmt::format("a name stands for 1 to {} results", kMaxResults));
      }
      values_.spend((count - 1) * (sizeof(name) + name.text.size()), name.position);
      names.push_back(name);
      for (int64_t i = 1; i < count; ++i) names.push_back({fmt::format("{}#{}", name.text, i), name.position});
    } while (scanner_.accept(","));
    scanner_.expect("=");
    return names;
  }

  Op operation() {
    Op op{.position = scanner_.position(),
          .span = {scanner_.offset()},
          .results = result_names(),
          .is_generic = scanner_.peek() == '"'};
    const Position name_at = scanner_.position();
    const std::string name = op.is_generic ? scanner_.string_literal() : scanner_.word("an op");
    op.form = ops_.find(name.find('.') == std::string::npos ? "func." + name : name);
    if (op.form == nullptr)
      scanner_.fail(name_at, fmt::format("the op {} is unknown or not supported; {}", name, ops_.listing()));
    if (op.is_generic) {
      generic_parts(op);
    } else {
      Block next_entry;
      follow(op.form->items, op, next_entry);
      op.attributes.erase("operandSegmentSizes");  // Some custom printers leave it in.
    }
    op.tag = values_.optional_location();
    op.span.end = scanner_.taken_end();
    return op;
  }

  void generic_parts(Op& op) {
    scanner_.expect("(");
    uses(op, "");
    scanner_.expect(")");
    if (scanner_.accept("[")) {
      do {
        op.successors.push_back(scanner_.sigil_name('^', "a label"));
      } while (scanner_.accept(","));
      scanner_.expect("]");
    }
    optional_properties(op.attributes);
    if (scanner_.accept("(")) {
      do {
        op.regions.push_back(region({}));
      } while (scanner_.accept(","));
      scanner_.expect(")");
    }
    values_.optional_dictionary(op.attributes);
    scanner_.expect(":");
    const Position at = scanner_.position();
    const std::vector<std::vector<Type>> signature = values_.function_type();
    if (signature[0].size() != op.uses.size())
      scanner_.fail(at, fmt::format("the op has {} operands, but {} types", op.uses.size(), signature[0].size()));
    for (std::size_t i = 0; i < op.uses.size(); ++i) op.uses[i].type = signature[0][i];
    op.result_types = signature[1];
    arrange_generic(op, scanner_);
  }

  /// Parses the text that these items of an op's syntax describe. `next_entry` collects the arguments of its next
  /// region.
  void follow(Items items, Op& op, Block& next_entry) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i] != "(?" && items[i] != "(*") {
        item(items[i], op, next_entry);
        continue;
      }
      const std::size_t opener = i;
      for (int open = 1; open > 0;) {
        ++i;
        open += static_cast<int>(items[i] == "(?" || items[i] == "(*") -
                static_cast<int>(items[i] == "?)" || items[i] == "*)");
      }
      const Items inner = items.subspan(opener + 1, i - opener - 1);
      for (bool again = true; again && starts(inner.front()); again = items[opener] == "(*")
        follow(inner, op, next_entry);
    }
  }

  /// Returns whether the text at the cursor begins with this syntax item.
  bool starts(std::string_view item) const {
    if (item.front() == '$') return scanner_.at_number();
    if (item == "^{}") return scanner_.peek() == '{';
    if (is_choice(item)) return !choice_at_cursor(item).empty();
    return item.front() == '%' ? scanner_.peek() == '%' : scanner_.looking_at(item.substr(item.front() == '@' ? 1 : 0));
  }

  static bool is_choice(std::string_view item) { return item.size() > 1 && item.find('|') != std::string_view::npos; }

  /// Returns which word of the item `x|y` or `@a=x|y` comes next, or an empty text.
  std::string_view choice_at_cursor(std::string_view item) const {
    for (item.remove_prefix(item.find('=') + 1); !item.empty();) {
      const std::string_view word = item.substr(0, item.find('|'));
      if (scanner_.looking_at(word)) return word;
      item.remove_prefix(std::min(word.size() + 1, item.size()));
    }
    return {};
  }

  void choice(std::string_view item, Op& op) {
    const std::string_view word = choice_at_cursor(item);
    if (word.empty()) scanner_.fail_expected(fmt::format("one of {}", item.substr(item.find('=') + 1)));
    if (item.front() == '@')
      op.attributes[std::string(item.substr(1, item.find('=') - 1))] = {std::string(word), scanner_.position()};
    scanner_.expect(word);
  }

  void types_of_all(Op& op) {
    for (Use& each : op.uses) {
      if (&each != op.uses.data() && !scanner_.accept(","))
        scanner_.fail_expected(fmt::format("',' and the type of {}", each.name.text));
      for (const std::string_view item : op.form->items) {
        const bool is_word = item.front() >= 'a' && item.front() <= 'z';
        if (is_word && !choice_at_cursor(item).empty()) scanner_.expect(choice_at_cursor(item));
      }
      each.type = values_.type();
    }
  }

  Use use(std::string_view group) {
    Name name = scanner_.sigil_name('%', "a value");
    if (scanner_.accept("#")) {
      const int64_t index = scanner_.natural("a result's number");
      if (index > 0) name.text += fmt::format("#{}", index);
    }
    return {group, std::move(name)};
  }

  /// Parses a list of operands into `group`. The list may end in a comma, with attributes after it.
  void uses(Op& op, std::string_view group) {
    if (scanner_.peek() != '%') return;
    do {
      op.uses.push_back(use(group));
    } while (scanner_.accept(",") && scanner_.peek() != '{');
  }

  void types_of_group(Op& op, std::string_view group, bool one_each, std::size_t first = 0) {
    std::optional<Type> type;
    for (Use& member : std::span(op.uses).subspan(first)) {
      if (member.group != group || member.type) continue;
      if (type && one_each && !scanner_.accept(",")) {
        scanner_.fail_expected(fmt::format("',' and the type of {}", member.name.text));
      }
      if (!type || one_each) type = values_.type();
      member.type = type;
      Attributes hints;
      if (one_each && ops_.has_llvm()) values_.optional_dictionary(hints);
    }
  }

  /// Parses one type for each result of the op, without parentheses.
  void bare_result_types(Op& op) {
    for (std::size_t i = 0; i < op.results.size(); ++i) {
      if (i > 0) scanner_.expect(",");
      op.result_types.push_back(values_.type());
    }
  }

  void successor(Op& op) {
    op.successors.push_back(scanner_.sigil_name('^', "a label"));
    if (!scanner_.accept("(")) return;
    const std::size_t first = op.uses.size();
    uses(op, kSuccessorGroup);
    for (Use& passed : std::span(op.uses).subspan(first)) passed.successor = op.successors.size() - 1;
    scanner_.expect(":");
    types_of_group(op, kSuccessorGroup, true, first);
    scanner_.expect(")");
  }

  void item(std::string_view item, Op& op, Block& next_entry) {
    if (item == "{}") return values_.optional_dictionary(op.attributes);
    if (item == "^{}") return op.regions.push_back(region(std::exchange(next_entry, {})));
    if (item == "^>") return successor(op);
    if (item == "!,") return bare_result_types(op);
    if (item == "!%") return types_of_all(op);
    if (is_choice(item)) return choice(item, op);
    if (item == "~") return llvm_keywords(op.attributes);
    if (item == "=") return scanner_.expect(item);
    const bool is_list = item.ends_with('*') || item.ends_with('+');
    const std::string_view label = item.substr(1, item.size() - (is_list ? 2 : 1));
    switch (item.front()) {
      case '%': return is_list ? uses(op, label) : op.uses.push_back(use(label));
      case '^':
        if (is_list && scanner_.peek() != '%') return;
        do {
          next_entry.arguments.push_back(scanner_.sigil_name('%', "a name"));
          if (!is_list) return;
          scanner_.expect("=");
          op.uses.push_back(use(label));
        } while (scanner_.accept(","));
        return;
      case '!':
        if (!label.empty()) return types_of_group(op, label, is_list);
        op.result_types = is_list ? values_.type_list() : std::vector{values_.type()};
        return;
      case '$': {
        const Attribute value = values_.attribute();
        const auto [entry, is_new] = op.attributes.try_emplace(std::string(label), value);
        if (is_list) entry->second.body += value.text + ",";
        if (!is_list && !is_new) scanner_.fail(value.position, fmt::format("{} is given twice", label));
        return;
      }
      case '=': op.attributes[std::string(label)] = values_.type_attribute(); return;
      case '&': {
        Attribute& list =
            op.attributes.try_emplace(std::string(label), Attribute{.position = op.position}).first->second;
        const bool is_value = scanner_.peek() == '%';
        if (is_value) op.uses.push_back(use(label));
        list.body += (is_value ? fmt::to_string(kDynamicIndex) : scanner_.number()) + ",";
        return;
      }
      case '@': op.attributes[std::string(label)] = {.position = scanner_.position()}; return scanner_.expect(label);
      default: scanner_.expect(item);
    }
  }

  const sim::Limits& limits_;
  const OpSet& ops_;
  Scanner scanner_;
  ValueParser values_;
  FileSyntax file_;
  int modules_ = 0;
  int depth_ = 0;
};

}  // namespace

FileSyntax parse(std::string_view text, const std::string& path, const sim::Limits& limits, const OpSet& ops,
                 int first_line) {
  return Parser(text, path, limits, ops, first_line).parse_file();
}

}  // namespace ptosim::ir
