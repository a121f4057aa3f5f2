// Lowering turns the syntax tree into executable statements, and verifies it on the way. An op's `lower` function works
// only through the class Lowering.
#pragma once

#include <set>
#include <unordered_map>

#include "frontends/ir/lowering/program.hpp"
#include "frontends/ir/syntax/op_forms.hpp"
#include "frontends/support/literal.hpp"

namespace ptosim::ir {

struct FifoEnd;
struct RegisterOrigin;
struct ThreadBody;
struct VectorScope;

/// What is known of an SSA value before the run.
struct Value {
  int slot = 0;
  Type type;
  Name name;
  /// The kernel arguments that it is computed from; for a buffer argument, that means the buffer's contents.
  sim::ArgumentMask arguments = 0;
  sim::ArgumentMask buffers = 0;  // The kernel's buffers that it may point into.
  std::optional<int64_t> constant;
  /// An upper bound on an integer. It is known only for the arithmetic that usually computes an event id.
  std::optional<int64_t> greatest;
  /// Becomes true once an op uses the value. It is null unless the defining op needs to know.
  std::shared_ptr<bool> is_used;
  bool may_hold_read = false;  // It may come from a scalar read. At run time, Frame::reads says which.
  bool is_subview = false;
  bool is_declared_struct = false;
  const Op* reservation = nullptr;  // The reserve_buffer whose address this is.
  std::shared_ptr<FifoEnd> fifo;
  const RegisterOrigin* register_origin = nullptr;  // Set for the result of a register op.
};

std::vector<int> slots_of(const std::vector<Value>& values);

/// The statements of a lowered region, and the values that it yields.
struct LoweredRegion {
  std::vector<Statement> statements;
  std::vector<Value> yielded;
};

/// The state that all the functions of a file share while they are lowered.
struct FileContext {
  const FileSyntax& syntax;
  Program& program;
  std::set<const FunctionSyntax*> called;
  std::set<const Op*> polls;  // The loads that a loop repeats until their element changes.
  isa::FreeAddresses free_addresses;
  std::map<const Op*, int64_t> reserved_addresses;
  /// Each function's reserve_buffer ops by name. They are collected when another function first imports one.
  std::map<const FunctionSyntax*, std::map<std::string, const Op*>> reservations;
  /// The names of the values that each function's VMI ops broadcast. They are collected at its first VMI op.
  std::map<const FunctionSyntax*, std::set<std::string>> broadcast_sources;
  std::vector<std::shared_ptr<FifoEnd>> fifo_ends;
  std::vector<std::shared_ptr<RegisterOrigin>> register_origins;
  bool reads_scalars = false;  // Some op in the file may read an element of memory into a scalar.

  /// Lowers every function that has a body, and adds it to the program.
  void lower_functions();
  /// Returns an address for bytes that the kernel did not place. It is past the end of the memory, where nothing else
  /// lies.
  int64_t place(isa::Space space, int64_t bytes);
};

/// Returns the kind of core that the function's pto.kernel_kind attribute names, if it has one.
std::optional<isa::CoreKind> declared_kind(const FileSyntax& file, const FunctionSyntax& function);

/// Lowers one function, with its callees inlined, and tracks which names are in scope.
class FunctionBuilder {
 public:
  FunctionBuilder(FileContext& file, const FunctionSyntax& syntax) : file_(file), syntax_(syntax) {}
  Function build();

 private:
  friend class Lowering;

  /// Lowers a region. `terminator` names the op that must end the region if it yields anything.
  LoweredRegion lower_region(const Region& region, std::vector<Value> arguments, const sim::SourceOp* parent,
                             std::string_view terminator);
  /// Lowers one block, and leaves its names in scope.
  LoweredRegion lower_block(const Block& block, std::vector<Value> arguments, const sim::SourceOp* parent,
                            std::string_view terminator);
  /// Lowers a region of several blocks.
  LoweredRegion lower_graph(const Region& region, const std::vector<Value>& arguments, const sim::SourceOp* parent,
                            std::string_view terminator);
  /// Lowers one op of a block.
  void lower_op(const Op& op, const sim::SourceOp* parent, LoweredRegion& out);
  /// Lowers some neighbouring ops as a vector scope that the source does not spell out.
  void lower_inferred_scope(std::span<const Op> ops, const sim::SourceOp* parent, LoweredRegion& out);
  void forget_names_after(std::size_t count);
  void define(const Value& value);
  sim::SourceOp& new_site(sim::SourceOp site);
  [[noreturn]] void fail(Position at, const std::string& message) const;

  FileContext& file_;
  const FunctionSyntax& syntax_;
  Function function_;
  std::unordered_map<std::string, Value> scope_;
  /// The names in order of definition, so that a region can take its own out of scope.
  std::vector<std::string> defined_;
  std::vector<const FunctionSyntax*> callers_;
  sim::ArgumentMask conditions_ = 0;        // The kernel arguments that decide the branches around the current op.
  std::optional<isa::CoreKind> core_kind_;  // The kind of core that the enclosing section or function runs on.
  /// The number and the arguments of each block of the current region, by label.
  std::map<std::string, std::pair<std::size_t, std::vector<Value>>> blocks_;
  std::optional<int> block_;             // The number of the block that is being lowered.
  VectorScope* vector_scope_ = nullptr;  // The one around the current op, if any.
  ThreadBody* thread_body_ = nullptr;    // The one around the current op, if any.
  int depth_ = 0;
};

/// The interface through which one op is lowered: it gives the op's operands and attributes, and takes its results and
/// statements. Every check throws a located sim::Error.
class Lowering {
 public:
  using Kinds = isa::EnumSet<Type::Kind>;
  static constexpr Kinds kViews{Type::Kind::TensorView, Type::Kind::Window};
  static constexpr Kinds kIntegers{Type::Kind::Bool, Type::Kind::Index, Type::Kind::Integer};

  Lowering(FunctionBuilder& builder, const Op& op, const sim::SourceOp* parent, LoweredRegion& out);
  /// Checks that the op's `lower` function has read every attribute and defined every result.
  void finish();

  const Op& op() const { return op_; }
  const FileSyntax& file() const { return builder_.file_.syntax; }
  FileContext& context() { return builder_.file_; }
  /// Returns the function whose text holds the op. That is the callee if the op is being inlined.
  const FunctionSyntax& function() const { return *builder_.callers_.back(); }
  std::optional<isa::CoreKind> core_kind() const { return builder_.core_kind_; }
  isa::Arch arch() const { return builder_.file_.program.arch; }
  Traits& traits() { return builder_.function_.traits; }
  sim::SourceOp& site() { return site_; }
  /// Returns the vector scope around the op, or null.
  VectorScope* vector_scope() const { return builder_.vector_scope_; }
  /// Returns the body of the SIMT threads that run the op, or null.
  ThreadBody* thread_body() const { return builder_.thread_body_; }

  std::vector<Value> operands(std::string_view group, Kinds kinds = Kinds::all()) const;
  std::optional<Value> optional_operand(std::string_view group, Kinds kinds) const;
  Value operand(std::string_view group, Kinds kinds) const;
  /// Returns the kernel's buffers of integers. What a tile holds may have come from any of them.
  sim::ArgumentMask integer_buffers() const;
  sim::ArgumentMask buffers_holding(isa::DType dtype) const;
  /// Records that the op changes a value, such as a tile, in place. Later uses of it then depend on this op's operands
  /// too.
  void mark_changed(const Value& value);

  const Attribute* optional_attribute(std::string_view name);
  const Attribute& attribute(std::string_view name);
  int64_t integer_attribute(std::string_view name, int64_t least, int64_t most, std::optional<int64_t> fallback = {});
  /// Returns the position of the attribute's value among `choices`, or 0 if the attribute is absent.
  std::size_t choice_attribute(std::string_view name, std::span<const std::string_view> choices);
  bool flag_attribute(std::string_view name);
  std::vector<int64_t> integer_list(std::string_view name);

  const Type& result_type(Kinds kinds) const;
  /// Allocates a slot for a value that has no name yet. The value depends on all of the op's operands.
  Value new_value(const Type& type);
  /// Gives a value the name of the op's next result, and returns its slot.
  int define_result(Value value);
  int define_result(const Type& type) { return define_result(new_value(type)); }
  /// Defines a value under a name that no source can spell. Ops that refer to a FIFO by an attribute find it this way.
  void define_hidden(std::string name, Value value);
  const Value* find_hidden(const std::string& name) const;

  /// Appends a statement that runs each time the op is reached.
  void emit(std::function<void(Frame&)> run) { out_.statements.push_back({&site_, std::move(run)}); }
  void yield(std::vector<Value> values) { out_.yielded = std::move(values); }
  /// Lowers a region that runs conditionally. It gets a site of its own, and everything in it depends on the op's
  /// operands.
  LoweredRegion lower_branch(const Region& region, std::optional<isa::CoreKind> section = {});
  LoweredRegion lower_body(const Region& region, std::vector<Value> arguments,
                           std::string_view terminator = "scf.yield");
  /// Lowers a region as a vector scope, and emits it. If it `is_isolated`, it sees only its own arguments.
  void lower_vector_scope(const Region& region, std::vector<Value> arguments, bool is_isolated);
  /// Lowers what the threads of a SIMT launch run: the callee with these arguments, or else the op's region.
  std::shared_ptr<const ThreadBody> lower_threads(const FunctionSyntax* callee, std::vector<Value> arguments);
  /// Returns the run-time action that jumps to one of the op's successor blocks.
  std::function<void(Frame&)> jump_to(std::size_t successor);
  /// Lowers a copy of the callee's body in this function.
  LoweredRegion lower_call(const FunctionSyntax& callee, std::vector<Value> arguments);

  [[noreturn]] void fail(const std::string& message) const { fail(op_.position, message); }
  [[noreturn]] void fail(Position at, const std::string& message) const;

 private:
  /// These two track at run time which values come from scalar reads, since such a read has finished once an op that
  /// needs its value is issued. take_reads() reports that, before the op's own statements. pass_reads_on() follows
  /// them, and marks the op's results as coming from the same read.
  void take_reads();
  void pass_reads_on();

  FunctionBuilder& builder_;
  const Op& op_;
  sim::SourceOp& site_;
  LoweredRegion& out_;
  std::vector<sim::SourceOp*> branches_;
  std::vector<std::vector<Value>> passed_;  // The values that the op passes to each successor.
  sim::ArgumentMask operand_arguments_ = 0;
  sim::ArgumentMask operand_buffers_ = 0;
  std::vector<int> read_operands_;  // The slots of the operands that may come from a scalar read.
  std::vector<int> read_results_;   // The slots of the results that are computed from those operands.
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
                                                                               "an LLVM array",
                                                                               "a vector register",
                                                                               "a mask register",
                                                                               "an alignment register",
                                                                               "a VMI vector",
                                                                               "a VMI mask"};
