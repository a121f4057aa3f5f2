#include "sim/sync/buffer_ids.hpp"

#include <utility>

#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {

void BufferIds::report_unpaired(int id, std::string_view fault, const OpInstance& origin, const Holder* holder) {
  Finding finding = Finding::at(
      *origin.site, FindingKind::FlagOverflow,
      fmt::format("the buffer id {} is {}{}; the vendor leaves that undefined", id, fault, origin.in_iteration()));
  if (holder != nullptr) {
    finding.locations.push_back(holder->origin.location());
    finding.notes.push_back({holder->origin.location(), fmt::format("PIPE_{} got it here{}", name_of(holder->pipe),
                                                                    holder->origin.in_iteration())});
  }
  findings_.add(std::move(finding));
}

void BufferIds::get(isa::Pipe pipe, int id, bool waits, const OpInstance& origin) {
  if (const auto [holder, is_free] = held_.try_emplace(id, Holder{pipe, origin}); !is_free)
    report_unpaired(id, "got again before its release", origin, &holder->second);
  if (!waits) return;
  for (SignalPtr& release : pending_[id][index_of(pipe)]) {
    if (release) scalar_unit_.wait(pipe, std::exchange(release, nullptr), origin);
  }
}

void BufferIds::release(isa::Pipe pipe, int id, const OpInstance& origin) {
  if (const auto holder = held_.extract(id); !holder) {
    report_unpaired(id, "released without a get", origin, nullptr);
  } else if (holder.mapped().pipe != pipe) {
    report_unpaired(id, "released by a pipe that did not get it", origin, &holder.mapped());
  }
  const auto signal = isa::make_counted<Signal>();
  for (auto& releases : pending_[id]) releases[index_of(pipe)] = signal;
  // A get does not wait for a release by its own pipe, so the pair does not act as a barrier.
  pending_[id][index_of(pipe)][index_of(pipe)] = nullptr;
  scalar_unit_.signal(pipe, signal, origin);
}

void BufferIds::report_leaks() const {
  for (const auto& [id, holder] : held_) {
    findings_.add(Finding::at(*holder.origin.site, FindingKind::FlagLeak,
                              fmt::format("the buffer id {} is never released{}; the vendor leaves that undefined", id,
                                          holder.origin.in_iteration())));
  }
}

}  // namespace ptosim::sim
