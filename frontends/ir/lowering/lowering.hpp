// Turns the syntax tree into statements, verifying as it goes. An op's row sees a Lowering and nothing else.
#pragma once

#include <set>
#include <unordered_map>

#include "frontends/ir/lowering/program.hpp"
#include "frontends/ir/syntax/op_forms.hpp"
#include "frontends/support/literal.hpp"

namespace ptosim::ir {

struct FifoEnd;

/// What is known of an SSA value before the run.
struct Value {
  int slot = 0;
  Type type;
  Name name;
  sim::ArgumentMask arguments = 0;  // Those that it is computed from. For a buffer, that means its contents.
  sim::ArgumentMask buffers = 0;    // Those that it may point into.
  std::optional<int64_t> constant;
  std::optional<int64_t> greatest;  // Of an integer, if the usual ways to work out an event id tell.
  std::shared_ptr<bool> is_used;    // If its op wants to know, once the function is lowered.
  bool may_hold_read = false;       // It may come from a scalar read; Frame::reads tells.
  bool is_subview = false;
  bool is_declared_struct = false;
  const Op* reservation = nullptr;  // The reserve_buffer whose address this is.
  std::shared_ptr<FifoEnd> fifo;
};

std::vector<int> slots_of(const std::vector<Value>& values);

struct LoweredRegion {
  std::vector<Statement> statements;
  std::vector<Value> yielded;
};

struct FileContext {
  const FileSyntax& syntax;
  Program& program;
  std::set<const FunctionSyntax*> called;
  std::set<const Op*> polls;  // The loads that a loop repeats until their element changes.
  std::array<int64_t, isa::kSpaceCount> auto_placed_bytes{};
  std::map<const Op*, int64_t> reserved_addresses;
  std::map<const FunctionSyntax*, std::map<std::string, const Op*>> reservations;  // By name, once one is imported.
  std::vector<std::shared_ptr<FifoEnd>> fifo_ends;
  bool reads_scalars = false;  // Some op of the file may give an element of a memory.

  /// Gives the program those that have a body.
  void lower_functions();
  /// An address for bytes that the kernel did not place: past the end of the memory, where nothing else lies.
  int64_t place(isa::Space space, int64_t bytes);
};

std::optional<isa::CoreKind> declared_kind(const FileSyntax& file, const FunctionSyntax& function);

class FunctionBuilder {
 public:
  FunctionBuilder(FileContext& file, const FunctionSyntax& syntax) : file_(file), syntax_(syntax) {}
  Function build();

 private:
  friend class Lowering;

  /// `terminator` names the op that must end the region if it yields anything.
  LoweredRegion lower_region(const Region& region, std::vector<Value> arguments, const sim::SourceOp* parent,
                             std::string_view terminator);
  /// Leaves the block's names in scope.
  LoweredRegion lower_block(const Block& block, std::vector<Value> arguments, const sim::SourceOp* parent,
                            std::string_view terminator);
  /// For a region of several blocks.
  LoweredRegion lower_graph(const Region& region, const std::vector<Value>& arguments, const sim::SourceOp* parent,
                            std::string_view terminator);
  void forget_names_after(std::size_t count);
  void define(const Value& value);
  sim::SourceOp& new_site(sim::SourceOp site);
  [[noreturn]] void fail(Position at, const std::string& message) const;

  FileContext& file_;
  const FunctionSyntax& syntax_;
  Function function_;
  std::unordered_map<std::string, Value> scope_;
  std::vector<std::string> defined_;  // In order, so that a region can take its own names out of scope.
  std::vector<const FunctionSyntax*> callers_;
  sim::ArgumentMask conditions_ = 0;        // Of the branches around the current op.
  std::optional<isa::CoreKind> core_kind_;  // Of the section or the function around it.
  /// The number and the arguments of each block of the region around it, by label.
  std::map<std::string, std::pair<std::size_t, std::vector<Value>>> blocks_;
  std::optional<int> block_;  // The one that is being lowered.
  int depth_ = 0;
};

/// One op while it is lowered. Every check throws a located sim::Error.
class Lowering {
 public:
  using Kinds = isa::EnumSet<Type::Kind>;
  static constexpr Kinds kViews{Type::Kind::TensorView, Type::Kind::Window};
  static constexpr Kinds kIntegers{Type::Kind::Bool, Type::Kind::Index, Type::Kind::Integer};

  Lowering(FunctionBuilder& builder, const Op& op, const sim::SourceOp* parent, LoweredRegion& out);
  /// Checks that the row used every attribute and defined every result.
  void finish();

  const Op& op() const { return op_; }
  const FileSyntax& file() const { return builder_.file_.syntax; }
  FileContext& context() { return builder_.file_; }
  /// The function whose text holds the op.
  const FunctionSyntax& function() const { return *builder_.callers_.back(); }
  std::optional<isa::CoreKind> core_kind() const { return builder_.core_kind_; }
  isa::Arch arch() const { return builder_.file_.program.arch; }
  Traits& traits() { return builder_.function_.traits; }
  sim::SourceOp& site() { return site_; }

  std::vector<Value> operands(std::string_view group, Kinds kinds = Kinds::all()) const;
  std::optional<Value> optional_operand(std::string_view group, Kinds kinds) const;
  Value operand(std::string_view group, Kinds kinds) const;
  /// The arguments that point to integers. What a tile holds may have come from any of them.
  sim::ArgumentMask integer_buffers() const;
  sim::ArgumentMask buffers_holding(isa::DType dtype) const;
  /// For an op that changes a tile in place: later uses of it depend on this op's operands too.
  void mark_changed(const Value& value);

  const Attribute* optional_attribute(std::string_view name);
  const Attribute& attribute(std::string_view name);
  int64_t integer_attribute(std::string_view name, int64_t least, int64_t most, std::optional<int64_t> fallback = {});
  /// The position of the attribute's value among `choices`; if it is absent, 0.
  std::size_t choice_attribute(std::string_view name, std::span<const std::string_view> choices);
  bool flag_attribute(std::string_view name);
  std::vector<int64_t> integer_list(std::string_view name);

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
  LoweredRegion lower_branch(const Region& region, std::optional<isa::CoreKind> section = {});
  LoweredRegion lower_body(const Region& region, std::vector<Value> arguments,
                           std::string_view terminator = "scf.yield");
  /// What a branch does to go to one of its successors.
  std::function<void(Frame&)> jump_to(std::size_t successor);
  /// Lowers a copy of the callee's body in this function.
  LoweredRegion lower_call(const FunctionSyntax& callee, std::vector<Value> arguments);

  [[noreturn]] void fail(const std::string& message) const { fail(op_.position, message); }
  [[noreturn]] void fail(Position at, const std::string& message) const;

 private:
  /// A scalar read is over once an op that takes its value is issued. These two follow such values at run time: the
  /// first goes before the op's own statements, and the second after them.
  void take_reads();
  void pass_reads_on();

  FunctionBuilder& builder_;
  const Op& op_;
  sim::SourceOp& site_;
  LoweredRegion& out_;
  std::vector<sim::SourceOp*> branches_;
  std::vector<std::vector<Value>> passed_;  // To each successor.
  sim::ArgumentMask operand_arguments_ = 0;
  sim::ArgumentMask operand_buffers_ = 0;
  std::vector<int> read_operands_;  // The slots of those that may hold a read,
  std::vector<int> read_results_;   // and of the values that it makes of them.
  std::set<std::string, std::less<>> attributes_read_;
  std::vector<Type> defined_types_;
};

}  // namespace ptosim::ir

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::ir::Type::Kind> = std::array{"i1",
                                                                               "index",
                                                                               "an integer",
                                                                               "a float",
                                                                               "a pointer",
                                                                               "a tensor view",
                                                                               "a partition view",
                                                                               "a tile",
                                                                               "a pipe",
                                                                               "a multi-buffer tile",
                                                                               "a local array",
                                                                               "an array of event ids",
                                                                               "a struct",
                                                                               "a memref",
                                                                               "a vector",
                                                                               "an async session",
                                                                               "an async event",
                                                                               "a prefetch context",
                                                                               "an LLVM pointer",
                                                                               "an LLVM array"};
