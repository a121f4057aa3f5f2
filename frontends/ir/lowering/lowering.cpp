#include "frontends/ir/lowering/lowering.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "frontends/ir/lowering/thread_body.hpp"
#include "frontends/ir/lowering/vector_scope.hpp"

namespace ptosim::ir {
namespace {

constexpr std::string_view kReturn = "func.return";
constexpr std::string_view kYield = "scf.yield";

/// An op that ends a region, and the words with which an error says where it may stand.
struct Terminator {
  std::string_view name;
  std::string_view place;
};
constexpr std::array<Terminator, 4> kTerminators{{{kReturn, "a function"},
                                                  {kYield, "a loop or a branch"},
                                                  {"scf.condition", "the first region of an scf.while"},
                                                  {"pto.yield", "a fusion_region"}}};

/// Returns the op's name, or func.return for any dialect's way to end a function.
std::string_view terminator_name(const Op& op) {
  return op.form->name.ends_with(".return") || op.form->name == "llvm.unreachable" ? kReturn
                                                                                   : std::string_view(op.form->name);
}

bool signals_other_cores(const Op& op) {
  const std::string_view name = op.form->name;
  return name.starts_with("pto.sync") || name.ends_with("_block") || name.starts_with("pto.tpush") ||
         name.starts_with("pto.tpop");
}

/// Messages call PTO ops by their short names, as the manuals do.
std::string short_name(const std::string& name) { return name.starts_with("pto.") ? name.substr(4) : name; }

/// Returns whether an op in the region both has an effect and gives a value, as a scalar read does.
bool may_read_scalars(const Region& region) {
  return std::ranges::any_of(region, [](const Block& block) {
    return std::ranges::any_of(block.ops, [](const Op& op) {
      return (op.form->has_effect && !op.results.empty()) || std::ranges::any_of(op.regions, may_read_scalars);
    });
  });
}

/// Returns whether the op needs this operand's value before it can be issued, because it acts on the value or branches
/// on it.
bool cannot_go_without(const Op& op, const Use& use) {
  const bool steers = !op.regions.empty() || !op.successors.empty() || op.form->name == "scf.condition";
  return op.form->has_effect || (steers && (use.group == "bounds" || use.group == "condition" || use.group == "flag"));
}

}  // namespace

std::vector<int> slots_of(const std::vector<Value>& values) {
  std::vector<int> slots(values.size());
  std::ranges::transform(values, slots.begin(), &Value::slot);
  return slots;
}

void FileContext::lower_functions() {
  reads_scalars = std::ranges::any_of(syntax.functions, [](const FunctionSyntax& function) {
    return function.body && may_read_scalars(*function.body);
  });
  for (const FunctionSyntax& function : syntax.functions) {
    if (function.body) program.functions.push_back(FunctionBuilder(*this, function).build());
  }
  auto lowered = program.functions.begin();
  for (const FunctionSyntax& function : syntax.functions) {
    if (function.body)
      lowered++->traits.is_helper = function.is_private || called.contains(&function) || is_simt_entry(function);
  }
}

int64_t FileContext::place(isa::Space space, int64_t bytes) {
  program.places_tiles = true;
  return free_addresses.take(space, bytes);
}

std::optional<isa::CoreKind> declared_kind(const FileSyntax& file, const FunctionSyntax& function) {
  const auto found = function.attributes.find("pto.kernel_kind");
  if (found == function.attributes.end()) return std::nullopt;
  const auto kind = isa::from_name<isa::CoreKind>(found->second.text);
  if (!kind || kind == isa::CoreKind::Fused) {
    throw sim::Error(sim::FindingKind::InvalidIr, file.locate(found->second.position),
                     fmt::format("the kernel kind {} is unknown; expected cube or vector", found->second.text));
  }
  return kind;
}

Function FunctionBuilder::build() {
  function_.name = syntax_.name.text;
  sim::SourceOp& site = new_site({.location = file_.syntax.locate(syntax_.name.position), .op = "func.func"});
  function_.site = &site;
  function_.traits.declared_kind = declared_kind(file_.syntax, syntax_);
  function_.traits.is_marked_entry =
      syntax_.attributes.contains("pto.entry") || syntax_.attributes.contains("pto.kernel");
  core_kind_ = function_.traits.declared_kind;
  std::vector<Value> parameters;
  for (const Type& type : syntax_.parameter_types) {
    const int position = function_.slot_count++;
    const Name& name = syntax_.body->front().arguments[position];
    function_.parameters.push_back({name.text.substr(1), type, file_.syntax.locate(name.position)});
    Value& parameter = parameters.emplace_back(Value{.slot = position, .type = type});
    (type.is_buffer() ? parameter.buffers : parameter.arguments) = sim::argument_bit(position);
  }
  callers_ = {&syntax_};
  max_threads_of(file_.syntax, syntax_);
  // Each launch has its own copy of a SIMT function. This one is only verified.
  ThreadBody unused;
  if (is_simt_entry(syntax_)) {
    verify_thread_body(file_.syntax, *syntax_.body);
    thread_body_ = &unused;
  }
  function_.body = lower_region(*syntax_.body, std::move(parameters), nullptr, kReturn).statements;
  if (std::exchange(thread_body_, nullptr) != nullptr)
    function_.body = {
        {&site, [](Frame&) { throw isa::invalid_form("a SIMT function runs only if a kernel launches it"); }}};
  site.last_inside = static_cast<int>(file_.program.sites.size()) - 1;
  return std::move(function_);
}

LoweredRegion FunctionBuilder::lower_region(const Region& region, std::vector<Value> arguments,
                                            const sim::SourceOp* parent, std::string_view terminator) {
  const std::size_t outer_names = defined_.size();
  auto outer_blocks = std::exchange(blocks_, {});
  LoweredRegion result = region.size() == 1 ? lower_block(region.front(), std::move(arguments), parent, terminator)
                                            : lower_graph(region, arguments, parent, terminator);
  blocks_ = std::move(outer_blocks);
  forget_names_after(outer_names);
  return result;
}

LoweredRegion FunctionBuilder::lower_block(const Block& block, std::vector<Value> arguments,
                                           const sim::SourceOp* parent, std::string_view terminator) {
  if (block.arguments.size() != arguments.size() ||
      (!block.argument_types.empty() &&
       !std::ranges::equal(arguments, block.argument_types, &Type::matches, &Value::type))) {
    fail(block.label.position, "the block's arguments do not match the values that it is given");
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i].name = block.arguments[i];
    define(arguments[i]);
  }
  LoweredRegion result;
  std::vector<BlockInfo>& blocks = file_.program.blocks;
  const int number = static_cast<int>(blocks.size());
  const std::optional<int> outer = std::exchange(block_, number);
  blocks.push_back({file_.syntax.locate(block.label.position), parent, outer});
  result.statements.push_back({parent, [number](Frame& frame) { frame.runner.enter(number); }});
  for (const Op& op : block.ops) {
    const auto* ends = std::ranges::find(kTerminators, terminator_name(op), &Terminator::name);
    const bool is_last = &op == &block.ops.back();
    const std::string name = short_name(op.form->name);
    if (ends != kTerminators.end() && (ends->name != terminator || !is_last))
      fail(op.position, fmt::format("{}: it can only be the last op of {}", name, ends->place));
    if (!op.successors.empty() && !is_last)
      fail(op.position, fmt::format("{}: it can only be the last op of a block", name));
  }
  for (std::span<const Op> rest = block.ops; !rest.empty();) {
    const std::size_t in_scope = vector_scope_ == nullptr && thread_body_ == nullptr ? inferred_scope_length(rest) : 0;
    in_scope > 0 ? lower_inferred_scope(rest.first(in_scope), parent, result) : lower_op(rest.front(), parent, result);
    rest = rest.subspan(std::max<std::size_t>(in_scope, 1));
  }
  block_ = outer;
  if (outer) blocks[*outer].effects += blocks[number].effects;
  if (terminator == kReturn && (block.ops.empty() || block.ops.back().successors.empty())) {
    const FunctionSyntax& function = *callers_.back();
    if (block.ops.empty() || terminator_name(block.ops.back()) != kReturn) {
      fail(function.name.position, fmt::format("@{} does not end with a return", function.name.text));
    }
    if (!std::ranges::equal(result.yielded, function.result_types, &Type::matches, &Value::type)) {
      fail(block.ops.back().position,
           fmt::format("this does not return the types that @{} declares", function.name.text));
    }
  }
  return result;
}

void FunctionBuilder::lower_op(const Op& op, const sim::SourceOp* parent, LoweredRegion& out) {
  if (op.form->has_effect) ++file_.program.blocks[block_.value_or(0)].effects;
  if (signals_other_cores(op)) function_.traits.signals_other_cores = true;
  Lowering lowering(*this, op, parent, out);
  if (const sim::Limits& limits = file_.program.limits; ++depth_ > limits.nesting) {
    lowering.fail(fmt::format("regions and calls nest more than {} deep; {}", limits.nesting,
                              how_to_raise(limits, &sim::Limits::nesting)));
  }
  if (!op.form->archs.contains(lowering.arch()))
    lowering.fail(fmt::format("{} has no such op", name_of(lowering.arch())));
  if (vector_scope_ != nullptr) admit_to_scope(lowering);
  try {
    if (thread_body_ != nullptr) admit_to_thread(lowering);
    op.form->lower(lowering);
  } catch (const isa::Fault& fault) {
    lowering.fail(fault.what());
  }
  lowering.finish();
  --depth_;
}

void FunctionBuilder::forget_names_after(std::size_t count) {
  for (; defined_.size() > count; defined_.pop_back()) scope_.erase(defined_.back());
}

void FunctionBuilder::define(const Value& value) {
  const Name& name = value.name;
  const auto [entry, is_new] = scope_.try_emplace(name.text, value);
  if (!is_new) {
    fail(name.position, fmt::format("{} is already defined, at line {}", name.text, entry->second.name.position.line));
  }
  defined_.push_back(name.text);
}

sim::SourceOp& FunctionBuilder::new_site(sim::SourceOp site) {
  // Calls are lowered in place, so a small file can stand for a vast program.
  if (const sim::Limits& limits = file_.program.limits; std::ssize(file_.program.sites) >= limits.ops) {
    throw sim::Error(sim::FindingKind::InvalidIr, site.location,
                     fmt::format("the file has more than {} ops, counting each call as its callee's; {}", limits.ops,
                                 how_to_raise(limits, &sim::Limits::ops)));
  }
  site.block = block_.value_or(0);
  site.number = site.last_inside = static_cast<int>(file_.program.sites.size());
  file_.program.ops.emplace_back();
  return file_.program.sites.emplace_back(std::move(site));
}

void FunctionBuilder::fail(Position at, const std::string& message) const {
  throw sim::Error(sim::FindingKind::InvalidIr, file_.syntax.locate(at), message);
}

Lowering::Lowering(FunctionBuilder& builder, const Op& op, const sim::SourceOp* parent, LoweredRegion& out)
    : builder_(builder),
      op_(op),
      site_(builder.new_site({.location = builder.file_.syntax.locate(op.position),
                              .op = short_name(op.form->name),
                              .parent = parent,
                              .generator = builder.file_.syntax.resolve(op.tag)})),
      out_(out) {
  builder.file_.program.ops.back() = {op.span, op.form->has_effect};
  for (const Use& use : op.uses) {
    const auto found = builder.scope_.find(use.name.text);
    if (found == builder.scope_.end()) fail(use.name.position, fmt::format("{} is not defined here", use.name.text));
    const Type& type = found->second.type;
    if (use.type && !use.type->matches(type)) {
      fail(use.name.position,
           fmt::format("{} is used as {}, but it is {}", use.name.text, use.type->to_string(), type.to_string()));
    }
    if (found->second.is_used) *found->second.is_used = true;
    operand_arguments_ |= found->second.arguments;
    operand_buffers_ |= found->second.buffers;
    if (found->second.may_hold_read) read_operands_.push_back(found->second.slot);
  }
  site_.arguments = operand_arguments_ | builder.conditions_;
  take_reads();
}

void Lowering::take_reads() {
  if (read_operands_.empty()) return;
  std::vector<int> taken;
  for (const Use& use : op_.uses) {
    const Value& value = builder_.scope_.at(use.name.text);
    if (value.may_hold_read && cannot_go_without(op_, use)) taken.push_back(value.slot);
  }
  if (taken.empty()) return;
  emit([taken](Frame& frame) {
    if (const uint32_t read = frame.latest_read(taken); read != 0) frame.core().ops().take_value_of(read);
  });
}

void Lowering::pass_reads_on() {
  // An op with an effect has already consumed its operands' reads, and Frame::assign passes on those that a region
  // yields.
  if (read_operands_.empty() || read_results_.empty() || op_.form->has_effect || !op_.regions.empty()) return;
  emit([sources = read_operands_, targets = read_results_](Frame& frame) {
    if (frame.reads.empty()) return;
    const uint32_t read = frame.latest_read(sources);
    for (const int slot : targets) frame.reads[slot] = read;
  });
}

void Lowering::finish() {
  pass_reads_on();
  site_.last_inside = static_cast<int>(builder_.file_.program.sites.size()) - 1;
  for (sim::SourceOp* branch : branches_) {
    branch->number = site_.number;
    branch->last_inside = site_.last_inside;
  }
  for (const auto& [name, value] : op_.attributes) {
    // By MLIR's convention an attribute named for a dialect is a hint that any consumer may drop.
    if (name.find('.') == std::string::npos && !attributes_read_.contains(name)) {
      fail(value.position, fmt::format("the attribute {} is unknown or not supported", name));
    }
  }
  if (!op_.results.empty() && op_.results.size() != defined_types_.size()) {
    fail(fmt::format("it has {} results, but {} are named", defined_types_.size(), op_.results.size()));
  }
  if (op_.is_generic && !std::ranges::equal(defined_types_, op_.result_types, &Type::matches))
    fail("its results do not have these types");
}

std::vector<Value> Lowering::operands(std::string_view group, Kinds kinds) const {
  std::vector<Value> values;
  for (const Use& use : op_.uses) {
    if (use.group != group) continue;
    const Value& value = values.emplace_back(builder_.scope_.at(use.name.text));
    if (!kinds.contains(value.type.kind)) {
      fail(use.name.position, fmt::format("{} is {}; expected {}", use.name.text, value.type.to_string(),
                                          fmt::join(kinds.names(), " or ")));
    }
  }
  return values;
}

std::optional<Value> Lowering::optional_operand(std::string_view group, Kinds kinds) const {
  std::vector<Value> values = operands(group, kinds);
  return values.empty() ? std::nullopt : std::optional(std::move(values.front()));
}

Value Lowering::operand(std::string_view group, Kinds kinds) const {
  std::optional<Value> value = optional_operand(group, kinds);
  if (!value) fail(fmt::format("the operand {} is missing", group));
  return std::move(*value);
}

sim::ArgumentMask Lowering::integer_buffers() const {
  sim::ArgumentMask mask = 0;
  const std::vector<Type>& types = builder_.syntax_.parameter_types;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (types[i].is_buffer() && !is_float(types[i].dtype)) mask |= sim::argument_bit(i);
  }
  return mask;
}

sim::ArgumentMask Lowering::buffers_holding(isa::DType dtype) const {
  sim::ArgumentMask mask = 0;
  for (std::size_t i = 0; const Type& type : builder_.syntax_.parameter_types) {
    mask |= type.is_buffer() && same_storage(type.dtype, dtype) ? sim::argument_bit(i) : 0;
    ++i;
  }
  return mask;
}

void Lowering::mark_changed(const Value& value) {
  Value& changed = builder_.scope_.at(value.name.text);
  changed.arguments |= site_.arguments;
  changed.may_hold_read = !read_operands_.empty();
  read_results_.push_back(changed.slot);
}

const Attribute* Lowering::optional_attribute(std::string_view name) {
  const auto found = op_.attributes.find(name);
  if (found == op_.attributes.end()) return nullptr;
  attributes_read_.emplace(name);
  return &found->second;
}

const Attribute& Lowering::attribute(std::string_view name) {
  const Attribute* value = optional_attribute(name);
  if (value == nullptr) fail(fmt::format("the attribute {} is missing", name));
  return *value;
}

int64_t Lowering::integer_attribute(std::string_view name, int64_t least, int64_t most,
                                    std::optional<int64_t> fallback) {
  if (fallback && optional_attribute(name) == nullptr) return *fallback;
  const Attribute& given = attribute(name);
  const std::optional<int64_t> value = parse_integer(given.text, 64);
  if (!value || *value < least || *value > most) {
    fail(given.position, fmt::format("{} = {} is not supported; expected {} to {}", name, given.text, least, most));
  }
  return *value;
}

std::size_t Lowering::choice_attribute(std::string_view name, std::span<const std::string_view> choices) {
  const Attribute* given = optional_attribute(name);
  if (given == nullptr) return 0;
  const auto words = choices.subspan(choices.front().empty() ? 1 : 0);
  const auto found = std::ranges::find(words, given->text);
  if (found == words.end()) {
    fail(given->position,
         fmt::format("{} = {} is not supported; expected {}", name, given->text, fmt::join(words, " or ")));
  }
  return &*found - choices.data();
}

bool Lowering::flag_attribute(std::string_view name) {
  constexpr std::array<std::string_view, 2> kBooleans{"false", "true"};
  return choice_attribute(name, kBooleans) == 1;
}

std::vector<int64_t> Lowering::integer_list(std::string_view name) {
  const Attribute& given = attribute(name);
  const std::optional<std::vector<int64_t>> values = parse_integer_list(given.body);
  if (!values) fail(given.position, fmt::format("{} must be a list of integers", name));
  return *values;
}

const Type& Lowering::result_type(Kinds kinds) const {
  if (op_.result_types.empty()) fail("the result's type is missing");
  const Type& type = op_.result_types.front();
  if (!kinds.contains(type.kind)) {
    fail(fmt::format("the result is {}; expected {}", type.to_string(), fmt::join(kinds.names(), " or ")));
  }
  return type;
}

Value Lowering::new_value(const Type& type) {
  if (!read_operands_.empty()) read_results_.push_back(builder_.function_.slot_count);
  const bool may_get_read = builder_.file_.reads_scalars && (op_.form->has_effect || !op_.regions.empty());
  return {.slot = builder_.function_.slot_count++,
          .type = type,
          .arguments = operand_arguments_,
          .buffers = operand_buffers_,
          .may_hold_read = may_get_read || !read_operands_.empty()};
}

int Lowering::define_result(Value value) {
  const int slot = value.slot;
  if (defined_types_.size() < op_.results.size()) {
    value.name = op_.results[defined_types_.size()];
    builder_.define(value);
  }
  defined_types_.push_back(value.type);
  return slot;
}

void Lowering::define_hidden(std::string name, Value value) {
  value.name = {std::move(name), op_.position};
  builder_.define(value);
}

const Value* Lowering::find_hidden(const std::string& name) const {
  const auto found = builder_.scope_.find(name);
  return found == builder_.scope_.end() ? nullptr : &found->second;
}

LoweredRegion Lowering::lower_branch(const Region& region, std::optional<isa::CoreKind> section) {
  const auto outer_kind = std::exchange(builder_.core_kind_, section ? section : builder_.core_kind_);
  const sim::ArgumentMask outer = std::exchange(builder_.conditions_, site_.arguments);
  branches_.push_back(&builder_.new_site(site_));
  branches_.back()->picks_core = section.has_value();
  LoweredRegion result = builder_.lower_region(region, {}, branches_.back(), kYield);
  builder_.conditions_ = outer;
  builder_.core_kind_ = outer_kind;
  return result;
}

LoweredRegion Lowering::lower_body(const Region& region, std::vector<Value> arguments, std::string_view terminator) {
  return builder_.lower_region(region, std::move(arguments), &site_, terminator);
}

LoweredRegion Lowering::lower_call(const FunctionSyntax& callee, std::vector<Value> arguments) {
  if (std::ranges::count(builder_.callers_, &callee) > 0) fail(fmt::format("@{} calls itself", callee.name.text));
  builder_.file_.called.insert(&callee);
  const std::optional<isa::CoreKind> kind = declared_kind(file(), callee);
  const auto outer_kind = std::exchange(builder_.core_kind_, kind ? kind : builder_.core_kind_);
  site_.picks_core = kind && kind != traits().declared_kind;
  builder_.callers_.push_back(&callee);
  auto caller_scope = std::exchange(builder_.scope_, {});
  LoweredRegion result = builder_.lower_region(*callee.body, std::move(arguments), &site_, kReturn);
  builder_.scope_ = std::move(caller_scope);
  builder_.callers_.pop_back();
  builder_.core_kind_ = outer_kind;
  return result;
}

void Lowering::fail(Position at, const std::string& message) const {
  builder_.fail(at, fmt::format("{}: {}", site_.op, message));
}

}  // namespace ptosim::ir
