#include "frontends/ir/lowering/vector_scope.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::ir {
namespace {

/// The attribute of a loop that is a vector scope by itself, as ptoas writes one after lowering it.
constexpr std::string_view kLoopIsScope = "llvm.loop.aivector_scope";

/// What an op is to the inference of scopes, in rising order: a loop or a branch is the greatest of its ops.
enum class ScopeRole : uint8_t { PureScalar, Vector, Boundary };

bool passes_registers(const Op& op) {
  return std::ranges::any_of(op.uses, [](const Use& use) { return use.type && use.type->is_register(); }) ||
         std::ranges::any_of(op.result_types, &Type::is_register);
}

ScopeRole scope_role_of(const Op& op) {
  const std::string_view name = op.form->name;
  if (op.form->needs_scope || (name == "func.call" && passes_registers(op))) return ScopeRole::Vector;
  if (op.attributes.contains(kLoopIsScope)) return ScopeRole::Boundary;
  if (name == "scf.for" || name == "scf.if" || name == "scf.while") {
    ScopeRole role = ScopeRole::PureScalar;
    for (const Region& region : op.regions) {
      for (const Op& inner : region.front().ops) {
        if (inner.form->name != "scf.yield" && inner.form->name != "scf.condition")
          role = std::max(role, scope_role_of(inner));
        if (role == ScopeRole::Boundary) return role;
      }
    }
    return role;
  }
  const bool is_pure = !op.form->has_effect && op.regions.empty() && !op.results.empty() && name != "func.call" &&
                       name != "pto.get_block_idx" && name != "pto.get_block_num";
  return is_pure ? ScopeRole::PureScalar : ScopeRole::Boundary;
}

bool is_synchronisation(std::string_view name) {
  static const std::vector<std::string_view> stems = words_of(
      "set_flag wait_flag get_buf rls_buf barrier record_event wait_event sync set_intra wait_intra set_cross "
      "wait_cross dsb dcci fence cmo threadfence");
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

Statement statement_of(VectorScope scope, std::vector<Statement> body) {
  body.insert(body.begin(), scope.prologue.begin(), scope.prologue.end());
  return {&scope.site, [site = &scope.site, body = std::move(body)](Frame& frame) {
            frame.core().scopes().begin(frame.origin);
            execute(body, frame);
            frame.origin.site = site;
            frame.core().scopes().end();
          }};
}

}  // namespace

bool VectorScope::bring_in(const RegisterOrigin& origin) {
  if (origin.scope == &site) return true;
  // A chain of registers may be as long as the file, so the search keeps its own stack.
  std::vector<std::pair<const RegisterOrigin*, std::size_t>> path{{&origin, 0}};
  while (!path.empty()) {
    auto& [at, next] = path.back();
    if (at == nullptr || !at->remake) return false;
    if (!brought_in.contains(at) && next < at->sources.size()) {
      const RegisterOrigin* source = at->sources[next++];
      path.emplace_back(source, 0);
      continue;
    }
    if (brought_in.insert(at).second) prologue.push_back(*at->remake);
    path.pop_back();
  }
  return true;
}

std::size_t inferred_scope_length(std::span<const Op> ops) {
  if (ops.front().attributes.contains(kLoopIsScope)) return 1;
  if (scope_role_of(ops.front()) != ScopeRole::Vector) return 0;
  std::size_t length = 1;
  for (std::size_t i = 1; i < ops.size(); ++i) {
    const ScopeRole role = scope_role_of(ops[i]);
    if (role == ScopeRole::Boundary) break;
    if (role == ScopeRole::Vector) length = i + 1;
  }
  return length;
}

void admit_to_scope(Lowering& lowering) {
  const OpForm& form = *lowering.op().form;
  if (form.needs_scope || form.fits_scope) return;
  if (is_synchronisation(lowering.site().op)) lowering.fail("it must stand outside the vector scope that it orders");
  // ptoas lets such an op through its verifier, and nothing says what it would do.
  if (form.has_effect)
    lowering.emit([](Frame& /*frame*/) { throw isa::invalid("it cannot run inside a vector scope"); });
}

void FunctionBuilder::lower_inferred_scope(std::span<const Op> ops, const sim::SourceOp* parent, LoweredRegion& out) {
  VectorScope scope{new_site({.location = file_.syntax.locate(ops.front().position),
                              .op = "inferred vector scope",
                              .parent = parent,
                              .arguments = conditions_})};
  file_.program.ops.back() = {{ops.front().span.begin, ops.back().span.end}, true};
  LoweredRegion body;
  vector_scope_ = &scope;
  for (const Op& op : ops) lower_op(op, &scope.site, body);
  vector_scope_ = nullptr;
  scope.site.last_inside = static_cast<int>(file_.program.sites.size()) - 1;
  out.statements.push_back(statement_of(std::move(scope), std::move(body.statements)));
}

void Lowering::lower_vector_scope(const Region& region, std::vector<Value> arguments, bool is_isolated) {
  if (builder_.vector_scope_ != nullptr) fail("vector scopes cannot nest");
  VectorScope scope{site_};
  std::unordered_map<std::string, Value> hidden;
  if (is_isolated) std::swap(hidden, builder_.scope_);
  builder_.vector_scope_ = &scope;
  LoweredRegion body = lower_body(region, std::move(arguments), "");
  builder_.vector_scope_ = nullptr;
  if (is_isolated) std::swap(hidden, builder_.scope_);
  out_.statements.push_back(statement_of(std::move(scope), std::move(body.statements)));
}

}  // namespace ptosim::ir
