// Turns the syntax tree into statements, verifying as it goes. An op's row sees a Lowering and nothing else.
#pragma once

#include <set>
#include <unordered_map>

#include "frontends/ir/literal.hpp"
#include "frontends/ir/op_forms.hpp"
#include "frontends/ir/program.hpp"

namespace ptosim::ir {

/// What is known of an SSA value before the run.
struct Value {
  int slot = 0;
  Type type;
  Name name;
  sim::ArgumentMask arguments = 0;  // Those that it is computed from.
  std::optional<int64_t> constant;
};

struct LoweredRegion {
  std::vector<Statement> statements;
  std::vector<Value> yielded;
};

struct FileContext {
  const FileSyntax& syntax;
  Program& program;
  std::set<std::string> called;
};

std::optional<isa::CoreKind> declared_kind(const FileSyntax& file, const FunctionSyntax& function);

class FunctionBuilder {
 public:
  FunctionBuilder(FileContext& file, const FunctionSyntax& syntax) : file_(file), syntax_(syntax) {}
  Function build();

 private:
  friend class Lowering;

  /// `terminator` names the op that must end the region if it yields anything.
  LoweredRegion lower_region(const Region& region, std::vector<Value> arguments, const sim::Site* parent,
                             std::string_view terminator);
  void define(const Value& value);
  sim::Site& new_site(sim::Site site);
  [[noreturn]] void fail(Position at, const std::string& message) const;

  FileContext& file_;
  const FunctionSyntax& syntax_;
  Function function_;
  std::unordered_map<std::string, Value> scope_;
  std::vector<std::string> defined_;  // In order, so that a region can take its own names out of scope.
  std::vector<const FunctionSyntax*> callers_;
  sim::ArgumentMask conditions_ = 0;  // Of the branches around the current op.
  int depth_ = 0;
};

/// One op while it is lowered. Every check throws a located sim::Error.
class Lowering {
 public:
  using Kinds = isa::EnumSet<Type::Kind>;
  static constexpr Kinds kAnyKind{Type::Kind::Bool,   Type::Kind::Index,   Type::Kind::Integer,
                                  Type::Kind::Float,  Type::Kind::Pointer, Type::Kind::TensorView,
                                  Type::Kind::Window, Type::Kind::Tile,    Type::Kind::Fifo};
  static constexpr Kinds kIntegers{Type::Kind::Bool, Type::Kind::Index, Type::Kind::Integer};

  Lowering(FunctionBuilder& builder, const Op& op, const sim::Site* parent, LoweredRegion& out);
  /// Checks that the row used every attribute and defined every result.
  void finish() const;

  const Op& op() const { return op_; }
  const FileSyntax& file() const { return builder_.file_.syntax; }
  isa::Arch arch() const { return builder_.file_.program.arch; }
  Traits& traits() { return builder_.function_.traits; }
  sim::Site& site() { return site_; }

  std::vector<Value> operands(std::string_view group, Kinds kinds = kAnyKind) const;
  std::optional<Value> optional_operand(std::string_view group, Kinds kinds) const;
  Value operand(std::string_view group, Kinds kinds) const;
  /// For an op that changes a tile in place: later uses of it depend on this op's operands too.
  void mark_changed(const Value& value);

  const Attribute* optional_attribute(std::string_view name);
  const Attribute& attribute(std::string_view name);
  int64_t integer_attribute(std::string_view name, int64_t least, int64_t most, std::optional<int64_t> fallback = {});
  /// The position of the attribute's value among `choices`; if it is absent, 0.
  std::size_t choice_attribute(std::string_view name, std::span<const std::string_view> choices);

  const Type& result_type(Kinds kinds) const;
  /// A place for a value that has no name yet. It depends on all of the op's operands.
  Value new_value(const Type& type);
  /// Gives a value the name of the op's next result, and returns its slot.
  int define_result(Value value);
  int define_result(const Type& type) { return define_result(new_value(type)); }
  /// A name that no source can spell, for what ops refer to by an attribute.
  void define_hidden(std::string name, Value value);
  const Value* find_hidden(const std::string& name) const;

  void emit(std::function<void(Frame&)> run) { out_.statements.push_back({&site_, std::move(run)}); }
  void yield(std::vector<Value> values) { out_.yielded = std::move(values); }
  /// A branch gets a site of its own, and everything in it depends on the op's operands.
  LoweredRegion lower_branch(const Region& region);
  LoweredRegion lower_body(const Region& region, std::vector<Value> arguments);
  /// Lowers a copy of the callee's body in this function.
  LoweredRegion lower_call(const FunctionSyntax& callee, std::vector<Value> arguments);

  [[noreturn]] void fail(const std::string& message) const { fail(op_.position, message); }
  [[noreturn]] void fail(Position at, const std::string& message) const;

 private:
  FunctionBuilder& builder_;
  const Op& op_;
  sim::Site& site_;
  LoweredRegion& out_;
  sim::ArgumentMask operand_arguments_ = 0;
  std::set<std::string, std::less<>> attributes_read_;
  std::size_t results_defined_ = 0;
};

}  // namespace ptosim::ir

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::ir::Type::Kind> = std::array{
    "i1", "index", "an integer", "a float", "a pointer", "a tensor view", "a partition view", "a tile", "a pipe"};
