// Modules and functions are parsed by hand. Every op is parsed by following the syntax in its row.
#include "frontends/ir/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "frontends/ir/op_forms.hpp"
#include "frontends/ir/value_parser.hpp"

namespace ptosim::ir {
namespace {

constexpr int64_t kMaxResults = 1024;
constexpr std::size_t kMaxParameters = 4096;

class Parser {
 public:
  Parser(std::string_view text, const std::string& path) : scanner_(text, path), values_(scanner_), file_{path} {}

  FileSyntax parse_file() {
    while (!scanner_.at_end()) {
      if (scanner_.peek() == '!' || scanner_.peek() == '#') {
        values_.alias_definition(file_);
      } else {
        module_member({});
      }
    }
    return std::move(file_);
  }

 private:
  void open_brace() {
    if (++depth_ > kMaxNesting) {
      scanner_.fail(scanner_.position(), fmt::format("regions nest more than {} deep", kMaxNesting));
    }
    scanner_.expect("{");
  }

  bool accept_closing_brace() {
    if (scanner_.at_end()) scanner_.fail_expected("'}'");
    if (!scanner_.accept("}")) return false;
    --depth_;
    return true;
  }

  /// Parses `attributes {...}` if it follows, and adds those of `outer` that it does not override.
  Attributes attributes_over(const Attributes& outer) {
    Attributes attributes;
    if (scanner_.accept("attributes")) values_.optional_dictionary(attributes);
    attributes.insert(outer.begin(), outer.end());
    return attributes;
  }

  void module_member(const Attributes& outer) {
    if (scanner_.accept("func.func")) return function(outer);
    if (!scanner_.accept("module") && !scanner_.accept("builtin.module")) {
      scanner_.fail_expected("'module' or 'func.func'");
    }
    if (scanner_.peek() == '@') scanner_.sigil_name('@', "the module's name");
    const Attributes attributes = attributes_over(outer);
    open_brace();
    while (!accept_closing_brace()) module_member(attributes);
    values_.optional_location();
  }

  void function(const Attributes& outer) {
    FunctionSyntax function;
    function.is_private = scanner_.accept("private");
    scanner_.accept("public");
    function.name = scanner_.sigil_name('@', "the function's name");
    function.name.text.erase(0, 1);
    if (!function_names_.insert(function.name.text).second) {
      scanner_.fail(function.name.position, fmt::format("@{} is defined twice", function.name.text));
    }
    std::vector<Name> parameters;
    scanner_.expect("(");
    while (!scanner_.accept(")")) {
      if (!function.parameter_types.empty() && !scanner_.accept(",")) scanner_.fail_expected("',' or ')'");
      if (function.parameter_types.size() == kMaxParameters) {
        scanner_.fail(scanner_.position(), fmt::format("a function has at most {} parameters", kMaxParameters));
      }
      if (scanner_.peek() == '%') {
        parameters.push_back(scanner_.sigil_name('%', "a parameter"));
        scanner_.expect(":");
      }
      function.parameter_types.push_back(values_.type());
      Attributes hints;
      values_.optional_dictionary(hints);
      values_.optional_location();
    }
    if (scanner_.accept("->")) function.result_types = values_.type_list();
    function.attributes = attributes_over(outer);
    if (scanner_.peek() == '{') {
      if (parameters.size() != function.parameter_types.size()) {
        scanner_.fail(function.name.position, "a function with a body must name its parameters");
      }
      function.body = region(std::move(parameters));
    }
    values_.optional_location();
    file_.functions.push_back(std::move(function));
  }

  Region region(std::vector<Name> arguments) {
    Region result{std::move(arguments)};
    open_brace();
    while (!accept_closing_brace()) result.ops.push_back(operation());
    return result;
  }

  /// `%a:2` defines %a and %a#1.
  std::vector<Name> result_names() {
    std::vector<Name> names;
    if (scanner_.peek() != '%') return names;
    do {
      const Name name = scanner_.sigil_name('%', "a result's name");
      const int64_t count = scanner_.accept(":") ? scanner_.natural("a number of results") : 1;
      if (count < 1 || count > kMaxResults) {
        scanner_.fail(name.position, fmt::format("a name stands for 1 to {} results", kMaxResults));
      }
      names.push_back(name);
      for (int64_t i = 1; i < count; ++i) names.push_back({fmt::format("{}#{}", name.text, i), name.position});
    } while (scanner_.accept(","));
    scanner_.expect("=");
    return names;
  }

  Op operation() {
    Op op{.position = scanner_.position(), .results = result_names()};
    const Position name_at = scanner_.position();
    if (scanner_.peek() == '"') {
      scanner_.fail(name_at, fmt::format("{} is written in MLIR's generic form, which is not supported",
                                         scanner_.string_literal()));
    }
    const std::string name = scanner_.word("an op");
    op.form = find_form(name.find('.') == std::string::npos ? "func." + name : name);
    if (op.form == nullptr) {
      scanner_.fail(name_at,
                    fmt::format("the op {} is unknown or not supported; 'ptosim ops' lists the PTO ops", name));
    }
    std::vector<Name> region_arguments;
    const std::vector<std::string_view>& items = op.form->items;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i] == "(?" && !starts(items[i + 1])) {
        for (int open = 1; open > 0;) {
          ++i;
          open += static_cast<int>(items[i] == "(?") - static_cast<int>(items[i] == "?)");
        }
      } else if (items[i] != "(?" && items[i] != "?)") {
        item(items[i], op, region_arguments);
      }
    }
    op.tag = values_.optional_location();
    return op;
  }

  bool starts(std::string_view item) const {
    return item.front() == '%' ? scanner_.peek() == '%' : scanner_.looking_at(item);
  }

  Use use(std::string_view group) {
    Name name = scanner_.sigil_name('%', "a value");
    if (scanner_.accept("#")) {
      const int64_t index = scanner_.natural("a result's number");
      if (index > 0) name.text += fmt::format("#{}", index);
    }
    return {group, std::move(name)};
  }

  void types_of_group(Op& op, std::string_view group, bool one_each) {
    std::optional<Type> type;
    for (Use& member : op.uses) {
      if (member.group != group) continue;
      if (type && one_each && !scanner_.accept(",")) {
        scanner_.fail_expected(fmt::format("',' and the type of {}", member.name.text));
      }
      if (!type || one_each) type = values_.type();
      member.type = type;
    }
  }

  void item(std::string_view item, Op& op, std::vector<Name>& region_arguments) {
    if (item == "{}") return values_.optional_dictionary(op.attributes);
    if (item == "^{}") return op.regions.push_back(region(std::exchange(region_arguments, {})));
    const bool is_list = item.ends_with('*');
    const std::string_view label = item.substr(1, item.size() - (is_list ? 2 : 1));
    switch (item.front()) {
      case '%':
        if (is_list && scanner_.peek() != '%') return;
        do {
          op.uses.push_back(use(label));
        } while (is_list && scanner_.accept(","));
        return;
      case '^':
        do {
          region_arguments.push_back(scanner_.sigil_name('%', "a name"));
          if (!is_list) return;
          scanner_.expect("=");
          op.uses.push_back(use(label));
        } while (scanner_.accept(","));
        return;
      case '!':
        if (!label.empty()) return types_of_group(op, label, is_list);
        op.result_types = is_list ? values_.type_list() : std::vector{values_.type()};
        return;
      case '$': op.attributes[std::string(label)] = values_.attribute(); return;
      default: scanner_.expect(item);
    }
  }

  Scanner scanner_;
  ValueParser values_;
  FileSyntax file_;
  std::set<std::string> function_names_;
  int depth_ = 0;
};

}  // namespace

FileSyntax parse(std::string_view text, const std::string& path) { return Parser(text, path).parse_file(); }

}  // namespace ptosim::ir
