#include "sim/buffer_ids.hpp"

#include <utility>

#include "sim/scheduler.hpp"

namespace ptosim::sim {

void BufferIds::get(isa::Pipe pipe, int id, bool waits, const Origin& origin) {
  if (!waits) return;
  if (const auto [holder, is_free] = held_.try_emplace(id, origin); !is_free && unpaired_ != nullptr) {
    Finding finding = Finding::at(*origin.site, FindingKind::FlagOverflow,
                                  fmt::format("the buffer id {} is got again before its release{}; what that does is "
                                              "not known",
                                              id, origin.in_iteration()));
    finding.locations.push_back(holder->second.location());
    finding.notes.push_back({holder->second.location(), "it was got here" + holder->second.in_iteration()});
    unpaired_->add(std::move(finding));
  }
  for (SignalPtr& release : pending_[id][index_of(pipe)]) {
    if (release) issuer_.wait(pipe, std::exchange(release, nullptr), origin);
  }
}

void BufferIds::release(isa::Pipe pipe, int id, const Origin& origin) {
  held_.erase(id);
  const auto signal = isa::Shared<Signal>::make();
  for (auto& releases : pending_[id]) releases[index_of(pipe)] = signal;
  issuer_.signal(pipe, signal, origin);
}

void BufferIds::report_leaks() const {
  if (unpaired_ == nullptr) return;
  for (const auto& [id, origin] : held_) {
    unpaired_->add(Finding::at(*origin.site, FindingKind::FlagLeak,
                               fmt::format("the buffer id {} is never released{}; what that does to a later kernel is "
                                           "not known",
                                           id, origin.in_iteration())));
  }
}

}  // namespace ptosim::sim
