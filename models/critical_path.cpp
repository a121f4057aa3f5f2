#include "models/critical_path.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace ptosim::models {
namespace {

constexpr std::size_t kCauses = isa::kNames<Cause>.size();
constexpr std::size_t kLeastLinksBetweenCompactions = 2048;

}  // namespace

Chains::Chains(const sim::Recording& recording, Detail detail)
    : detail_(detail),
      links_(1),
      room_(links_.size()),
      compact_at_(kLeastLinksBetweenCompactions),
      latest_kept_(detail == Detail::Totals ? recording.actions().size() * kCauses : 0) {}

void Chains::grow() { links_.resize(room_ += room_ / 2 + 64); }

inline void Chains::keep(const Link& link, std::size_t first) {
  if (detail_ == Detail::Totals) {
    std::size_t& place = latest_kept_[link.action->number * kCauses + isa::index_of(link.cause)];
    if (place >= first && place < kept_.size() && kept_[place].action == link.action &&
        kept_[place].cause == link.cause) {
      kept_[place].cycles += link.cycles;
      return;
    }
    place = kept_.size();
  }
  kept_.push_back(link);
}

void Chains::compact(std::span<Moment* const> in_use) {
  // A joint is a link at which a moment stands or two chains meet. Only what lies between joints can be summed up.
  enum class Use : uint8_t { None, Inner, Joint };
  isa::RecycledVector<Use> uses(size_);
  isa::RecycledVector<std::size_t> joints;
  uses[0] = Use::Joint;
  for (const Moment* moment : in_use) {
    std::size_t link = moment->link_;
    for (; uses[link] == Use::None; link = links_[link].before) uses[link] = Use::Inner;
    for (const std::size_t joint : {link, moment->link_}) {
      if (std::exchange(uses[joint], Use::Joint) != Use::Joint) joints.push_back(joint);
    }
  }
  std::ranges::sort(joints);

  // Once a joint has been kept, its old link's `before` holds its new index.
  kept_.assign(1, {});
  for (const std::size_t joint : joints) {
    const std::size_t first = kept_.size();
    std::size_t link = joint;
    do {
      keep(links_[link], first);
      link = links_[link].before;
    } while (uses[link] != Use::Joint);
    std::reverse(kept_.begin() + first, kept_.end());
    for (std::size_t i = first; i < kept_.size(); ++i) kept_[i].before = i == first ? links_[link].before : i - 1;
    links_[joint].before = kept_.size() - 1;
  }
  for (Moment* moment : in_use) moment->link_ = links_[moment->link_].before;
  std::ranges::copy(kept_, links_.begin());
  size_ = kept_.size();
  compact_at_ = size_ + std::max({kLeastLinksBetweenCompactions, size_, 8 * in_use.size()});
}

void Chains::trace_back(Moment end, Timeline& timeline) {
  compact(std::array{&end});
  std::map<std::pair<std::size_t, Cause>, Timeline::Share> shares;
  Cycles time = 0;
  for (const auto& [cycles, before, action, core, cause] : std::span(links_).subspan(1, size_ - 1)) {
    shares.try_emplace({action->number, cause}, Timeline::Share{action, cause}).first->second.cycles += cycles;
    if (detail_ == Detail::Legs) timeline.legs.push_back({action, core, cause, time, time + cycles});
    time += cycles;
  }
  for (const auto& entry : shares) timeline.critical_path.push_back(entry.second);
}

}  // namespace ptosim::models
