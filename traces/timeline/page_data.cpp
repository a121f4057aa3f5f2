#include "traces/timeline/page_data.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/verdict.hpp"
#include "traces/findings/flood.hpp"
#include "traces/timeline/actions.hpp"
#include "traces/timeline/bandwidth.hpp"
#include "traces/timing/verdict_report.hpp"

namespace ptosim::traces {
namespace {

using models::Cycles;
using models::Timeline;

/// The most spans on a page. Half are for the cluster with the busiest pipe, and half for all the others.
constexpr int64_t kMaxSpans = 200'000;
/// For a run with more records than this, the critical path is summed and not drawn, as drawing it takes memory for
/// every step.
constexpr int64_t kMaxRecordsWithLegs = 2'000'000;

/// A list of stretches of time, in order. Neighbours that together last less than `grain` cycles merge into one span,
/// which is drawn like the longest of them.
class Spans {
 public:
  /// The four numbers that say what a span shows. The first is the number of an action.
  using Look = std::array<int64_t, 4>;

  explicit Spans(Cycles grain) : grain_(grain) {}

  void add(Cycles begin, Cycles end, const Look& look) {
    if (spans_.empty() || end - spans_.back().begin >= grain_)
      return spans_.push_back({begin, end, 1, end - begin, look});
    Span& last = spans_.back();
    last.end = end;
    ++last.count;
    if (end - begin <= last.longest) return;
    last.longest = end - begin;
    last.look = look;
  }

  /// Returns seven numbers for each span: its begin, end and count, and its look as `renumber` changes it.
  template <typename Renumber>
  Json flat(Renumber renumber) const {
    std::vector<int64_t> numbers;
    numbers.reserve(7 * spans_.size());
    for (Span span : spans_) {
      renumber(span.look);
      numbers.insert(numbers.end(), {span.begin, span.end, span.count});
      numbers.insert(numbers.end(), span.look.begin(), span.look.end());
    }
    return numbers;
  }

 private:
  struct Span {
    Cycles begin;
    Cycles end;
    int64_t count;
    Cycles longest;
    Look look;
  };

  Cycles grain_;
  std::vector<Span> spans_;
};

/// One execution of an action, which the page marks for a finding or a hang.
struct PageMark {
  const sim::Action* action = nullptr;
  int core = 0;
  Cycles begin = 0;
  Cycles end = 0;
};

int64_t number_of(const sim::Action* action) { return action != nullptr ? static_cast<int64_t>(action->number) : -1; }

/// Replays the timing model, and gathers the page's data from its events.
class Collector final : public models::Listener {
 public:
  explicit Collector(const Report& report)
      : report_(report),
        listing_(report, kMaxShown),
        replay_(*report.replay),
        timeline_(report.timeline.value()),
        focus_(judge(timeline_, replay_.chip).core),
        bandwidth_(timeline_, replay_.chip),
        first_seen_(replay_.recording.actions().size()) {
    const std::array grains{grain_of(false), grain_of(true)};
    is_thinned_ = grains[0] > 0 || grains[1] > 0;
    for (const Timeline::Core& core : timeline_.cores) {
      const Spans none(grains[is_in_focus(core.info) ? 1 : 0]);
      tracks_.insert(tracks_.end(), isa::kPipeCount, {none, none});
    }
    for (const sim::Finding* finding : listing_.findings) {
      for (const sim::RecordedOp& instance : finding->instances) instances_[{instance.core, instance.record}];
    }
  }

  void on_slice(const models::Slice& slice) override {
    const bool waits = slice.action->kind == sim::Action::Kind::Wait;
    const int64_t set_track = waits ? static_cast<int64_t>(track_of(slice.set.core, slice.set.pipe)) : -1;
    tracks_[track_of(slice.core, slice.action->pipe)].slices.add(
        slice.begin, slice.end,
        {number_of(slice.action), set_track, waits ? slice.set.begin : slice.started, slice.memory_wait});
    const PageMark mark{slice.action, slice.core, slice.begin, slice.end};
    if (first_seen_[slice.action->number].action == nullptr) first_seen_[slice.action->number] = mark;
    if (const auto wanted = instances_.find({slice.core, slice.record}); wanted != instances_.end())
      wanted->second = mark;
  }
  void on_stall(const models::Stall& stall) override {
    tracks_[track_of(stall.core, stall.pipe)].stalls.add(
        stall.begin, stall.end, {number_of(stall.wait), number_of(stall.awaited.action), stall.awaited.core, 0});
  }
  void on_hang(const models::Stall& stall) override {
    hangs_.push_back({stall.wait, stall.core, stall.begin, stall.begin});
  }
  void on_traffic(const models::Traffic& traffic) override { bandwidth_.add(traffic); }

  Json collect() {
    const bool has_legs = replay_.recording.size() <= kMaxRecordsWithLegs;
    const Timeline detailed = simulate(replay_, has_legs ? models::Detail::Legs : models::Detail::None, this);
    Json data{{"result", kernel_json(report_, listing_)},
              {"timing", verdict_json(report_)},
              {"completed", report_.completed},
              {"clock_mhz", replay_.chip.clock_mhz},
              {"is_thinned", is_thinned_},
              {"focus", focus_},
              {"pipes", isa::kNames<isa::Pipe>},
              {"causes", isa::kNames<models::Cause>},
              {"cores", cores_json()},
              {"legs", has_legs ? legs_json(detailed.legs) : Json()},
              {"hangs", Json::array()},
              {"marks", Json::array()},
              {"bandwidth", bandwidth_json()},
              {"capacities", capacities_json()},
              {"sources", report_.sources.files()}};
    data["result"].erase("written");
    data["result"].erase("omitted");
    Omissions omissions;
    for (const sim::Finding* finding : listing_.omitted) omissions.add(finding->severity);
    if (omissions.count() > 0) data["omissions"] = omissions.to_string();
    for (const PageMark& hang : hangs_) data["hangs"].push_back(mark_json(hang));
    index_marks();
    for (const sim::Finding* finding : listing_.findings) data["marks"].push_back(marks_json(*finding));
    data["actions"] = std::move(actions_);
    return data;
  }

 private:
  struct Track {
    Spans slices;
    Spans stalls;
  };

  static std::size_t track_of(int core, isa::Pipe pipe) { return core * isa::kPipeCount + index_of(pipe); }
  bool is_in_focus(const sim::CoreInfo& core) const { return core.cluster == timeline_.cores[focus_].info.cluster; }

  /// Returns the grain that keeps the cores in focus, or the others, within their half of kMaxSpans. Each grain of time
  /// leaves at most two spans, and each track has both slices and stalls.
  Cycles grain_of(bool in_focus) const {
    int64_t records = 0;
    int64_t tracks = 0;
    for (const sim::Recording::Stream& stream : replay_.recording.streams) {
      if (is_in_focus(stream.core) != in_focus) continue;
      records += stream.records.size();
      tracks += std::ssize(pipes_of(stream.core.kind).members());
    }
    const double cycles = static_cast<double>(timeline_.cycles) * static_cast<double>(tracks) * 8 / kMaxSpans;
    return records <= kMaxSpans / 2 ? 0 : static_cast<int64_t>(std::min(std::ceil(cycles), 0x1p62));
  }

  /// Returns an action's index in the page's list of actions, and adds it to that list on first use.
  int64_t listed(int64_t number) {
    if (number < 0) return -1;
    const auto [entry, is_new] = listed_.try_emplace(number, actions_.size());
    if (!is_new) return entry->second;
    const sim::Action& action = replay_.recording.actions()[number];
    Json& json = actions_.emplace_back(Json{{"name", action.name()},
                                            {"pipe", index_of(action.pipe)},
                                            {"is_op", action.kind == sim::Action::Kind::Run},
                                            {"location", json_of(action.site->location)},
                                            {"work", work_json(action)},
                                            {"tiles", Json::array()}});
    for (const isa::Profile::Part& part : action.profile.parts) {
      if (part.space == isa::Space::Gm || part.on_chip.begin == part.on_chip.end) continue;
      const auto& names = action.site->operands;
      json["tiles"].push_back({{"memory", memory_name(part.space)},
                               {"name", part.operand < names.size() ? names[part.operand].name : ""},
                               {"begin", part.on_chip.begin},
                               {"end", part.on_chip.end},
                               {"holder", isa::index_of(part.holder)},
                               {"writes", writes(part.role)}});
    }
    return entry->second;
  }

  Json cores_json() {
    Json cores = Json::array();
    for (const Timeline::Core& core : timeline_.cores) {
      Json tracks = Json::array();
      for (const isa::Pipe pipe : pipes_of(core.info.kind).members()) {
        const Track& track = tracks_[track_of(core.info.index, pipe)];
        tracks.push_back({{"pipe", index_of(pipe)},
                          {"slices", track.slices.flat([&](Spans::Look& look) { look[0] = listed(look[0]); })},
                          {"stalls", track.stalls.flat([&](Spans::Look& look) {
                             look = {listed(look[0]), listed(look[1]), look[2], 0};
                           })}});
      }
      cores.push_back({{"name", core.info.name},
                       {"kind", name_of(core.info.kind)},
                       {"rank", core.info.rank},
                       {"cluster", core.info.cluster},
                       {"tracks", std::move(tracks)}});
    }
    return cores;
  }

  Json legs_json(const std::vector<models::Leg>& legs) {
    constexpr int64_t kMaxLegs = kMaxSpans / 4;
    Spans spans(std::ssize(legs) <= kMaxLegs ? 0 : isa::ceil_div(2 * timeline_.cycles, kMaxLegs));
    for (const models::Leg& leg : legs)
      spans.add(leg.begin, leg.end, {number_of(leg.action), leg.core, static_cast<int64_t>(leg.cause), 0});
    return spans.flat([&](Spans::Look& look) { look[0] = listed(look[0]); });
  }

  Json bandwidth_json() const {
    Json ranks = Json::array();
    for (int rank = 0; rank < bandwidth_.ranks(); ++rank) {
      Json& both = ranks.emplace_back(Json{{"L2", Json::array()}, {"HBM", Json::array()}});
      for (const bool of_hbm : {false, true}) {
        for (const double rate : bandwidth_.gb_per_s(rank, of_hbm))
          both[of_hbm ? "HBM" : "L2"].push_back(std::llround(rate));
      }
    }
    return {{"step", bandwidth_.step()}, {"ranks", std::move(ranks)}};
  }

  Json capacities_json() const {
    Json capacities = Json::object();
    const isa::Capacities bytes = replay_.chip.hardware().capacities;
    for (std::size_t i = 0; i < index_of(isa::Space::Spr); ++i)
      capacities[std::string(memory_name(static_cast<isa::Space>(i)))] = bytes[i];
    return capacities;
  }

  Json mark_json(const PageMark& mark) {
    return {{"action", listed(number_of(mark.action))}, {"core", mark.core}, {"begin", mark.begin}, {"end", mark.end}};
  }

  void index_marks() {
    for (const PageMark& mark : first_seen_) {
      if (mark.action != nullptr) first_at_.try_emplace(mark.action->site->location, mark);
    }
  }

  /// Returns a mark where the op at `location` first ran. If that op never ran, its neighbour in the source is marked
  /// instead.
  Json mark_at(const sim::Finding& finding, const sim::Location& location) {
    for (const PageMark& hang : hangs_) {
      if (finding.kind == sim::FindingKind::Deadlock && hang.action->site->location == location) return mark_json(hang);
    }
    auto nearest = first_at_.upper_bound(location);
    if (nearest != first_at_.begin() && (nearest == first_at_.end() || std::prev(nearest)->first.file == location.file))
      --nearest;
    Json mark = mark_json(nearest != first_at_.end() ? nearest->second : PageMark{});
    // Nothing runs after a hang, so the other locations of a deadlock are marked at the end of the run.
    if (finding.kind == sim::FindingKind::Deadlock) mark["begin"] = mark["end"] = timeline_.cycles;
    mark["is_near"] = nearest == first_at_.end() || nearest->first != location;
    return mark;
  }

  Json marks_json(const sim::Finding& finding) {
    Json marks = Json::array();
    for (std::size_t i = 0; i < finding.locations.size(); ++i) {
      const PageMark exact = i < finding.instances.size()
                                 ? instances_.at({finding.instances[i].core, finding.instances[i].record})
                                 : PageMark{};
      marks.push_back(exact.action != nullptr ? mark_json(exact) : mark_at(finding, finding.locations[i]));
    }
    return marks;
  }

  const Report& report_;
  Listing listing_;
  const models::Replay& replay_;
  const Timeline& timeline_;
  int focus_;
  Bandwidth bandwidth_;
  bool is_thinned_ = false;
  std::vector<Track> tracks_;
  std::vector<PageMark> first_seen_;  // The first execution of each action, by its number.
  std::map<sim::Location, PageMark> first_at_;
  std::map<std::pair<int, int64_t>, PageMark> instances_;
  std::vector<PageMark> hangs_;
  std::map<int64_t, int64_t> listed_;
  Json actions_ = Json::array();
};

}  // namespace

Json page_data(const Report& report) { return Collector(report).collect(); }

}  // namespace ptosim::traces
