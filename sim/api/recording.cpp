#include "sim/api/recording.hpp"

#include <fmt/format.h>
#include <boost/container_hash/hash.hpp>

namespace ptosim::sim {

std::string Action::name() const {
  if (site->is_step_of_tile_op()) return fmt::format("{} in {}", site->in_library.value().instruction, site->op);
  if (!implicit) return site->op;
  if (kind == Kind::Signal) return "set (implied)";
  return kind == Kind::Wait ? "wait (implied)" : "barrier (implied)";
}

std::size_t Recording::Alike::operator()(const Action* action) const {
  std::size_t hash = std::hash<const SourceOp*>()(action->site) + isa::index_of(action->kind);
  boost::hash_combine(hash, action->function.get());
  for (const isa::Profile::Part& part : action->profile.parts) {
    for (const int64_t number : {part.on_chip.begin, part.rows, part.cols}) boost::hash_combine(hash, number);
  }
  for (const isa::StridedRange& range : action->profile.in_gm) boost::hash_combine(hash, range.stride);
  return hash;
}

bool Recording::Alike::operator()(const Action* a, const Action* b) const {
  return a->site == b->site && a->kind == b->kind && a->pipe == b->pipe && a->implicit == b->implicit &&
         a->function == b->function && a->profile == b->profile;
}

const Action& Recording::keep(const Action& action) {
  auto known = table_->index.find(&action);
  if (known == table_->index.end()) {
    Action& kept = table_->actions.emplace_back(action);
    kept.number = table_->actions.size() - 1;
    known = table_->index.insert(&kept).first;
  }
  return **known;
}

const Action& Recording::look_up(const SourceOp* site, Action::Kind kind, isa::Pipe pipe, bool implicit) {
  return keep({site, kind, pipe, implicit});
}

int64_t Recording::size() const {
  int64_t records = 0;
  for (const Stream& stream : streams) records += stream.records.size();
  return records;
}

}  // namespace ptosim::sim
